// A libFuzzer target for the reader of markers: the ELF file, its notes and their arguments.
// Reaches: marker_sites_read argument_locate
#include "collectors/probes/files/elf_file.h"
#include "collectors/probes/markers/arguments.h"
#include "collectors/probes/markers/notes.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>

static void read_string(const char *string, void *texts)
{
    buffer_append_string(texts, string);
}

static void read_site(const MarkerSite *site, void *texts)
{
    read_string(site->provider, texts);
    read_string(site->name, texts);
    for (Span rest = span_of(site->arguments), argument; argument_take(&rest, &argument);) {
        argument_append_type(texts, argument);
        argument_locate(argument, &(Operand){});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ProgramFile file = {memfd_create("input", 0), "input"};
    span_write((Span){(const char *)data, size}, file.descriptor);
    Buffer texts = {};
    marker_sites_read(&file, read_site, &texts, &(Error){});
    ElfFile elf;
    if (elf_file_open(&elf, file.descriptor, file.path, &(Error){})) {
        elf_file_dynamic_strings(&elf, DT_NEEDED, read_string, &texts);
        elf_file_close(&elf);
    }
    buffer_free(&texts);
    close(file.descriptor);
    return 0;
}
