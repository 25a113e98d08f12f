#include "collectors/probes/files/elf_file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SEGMENTS = 1024 };

ElfFile elf_file_read(int descriptor)
{
    elf_version(EV_CURRENT);
    // Read, not mapped: a file that is overwritten later must not raise SIGBUS here.
    ElfFile file = {descriptor, elf_begin(descriptor, ELF_C_READ, NULL)};
    gelf_getehdr(file.elf, &file.header);
    GElf_Phdr segment;
    for (int index = 0; index < MOST_SEGMENTS && gelf_getphdr(file.elf, index, &segment) != NULL;
         index++) {
        if (segment.p_type == PT_LOAD) {
            ARRAY_PUSH(&file.segments, segment);
        }
    }
    return file;
}

bool elf_file_open(ElfFile *file, int descriptor, const char *path, Error *error)
{
    *file = elf_file_read(descriptor);
    if (elf_kind(file->elf) != ELF_K_ELF) {
        elf_file_close(file);
        return fail(error, "%s is not an ELF program or library", path);
    }
    // libelf takes a table of sections that lies past the end as none at all.
    size_t sections = 0;
    if (elf_getshdrnum(file->elf, &sections) != 0 || sections < file->header.e_shnum) {
        elf_file_close(file);
        return fail(error, "%s is damaged or cut short: its sections cannot be read", path);
    }
    return true;
}

void elf_file_close(ElfFile *file)
{
    elf_end(file->elf);
    free(file->segments.items);
}

uint64_t elf_file_offset_of(const ElfFile *file, uint64_t address, unsigned flag)
{
    for (size_t index = 0; index < file->segments.count; index++) {
        const GElf_Phdr *segment = &file->segments.items[index];
        if ((segment->p_flags & flag) != 0 && address - segment->p_vaddr < segment->p_filesz) {
            return address - segment->p_vaddr + segment->p_offset;
        }
    }
    return 0;
}

uint64_t elf_file_address_of(const ElfFile *file, uint64_t offset)
{
    for (size_t index = 0; index < file->segments.count; index++) {
        const GElf_Phdr *segment = &file->segments.items[index];
        if (offset - segment->p_offset < segment->p_filesz) {
            return offset - segment->p_offset + segment->p_vaddr;
        }
    }
    return 0;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const char *found =
            gelf_getshdr(section, header) != NULL ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found != NULL && strcmp(found, name) == 0) {
            return section;
        }
    }
    return NULL;
}

bool elf_file_is_go(const ElfFile *file)
{
    return elf_section_named(file->elf, ".note.go.buildid", &(GElf_Shdr){}) != NULL ||
           elf_section_named(file->elf, ".go.buildinfo", &(GElf_Shdr){}) != NULL;
}

void elf_file_dynamic_strings(const ElfFile *file, int64_t tag,
                              void (*take)(const char *string, void *context), void *context)
{
    GElf_Shdr header = {};
    Elf_Data *data = elf_getdata(elf_section_named(file->elf, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(data, index, &entry) != NULL; index++) {
        const char *string = entry.d_tag == tag
                                 ? elf_strptr(file->elf, header.sh_link, (size_t)entry.d_un.d_val)
                                 : NULL;
        if (string != NULL) {
            take(string, context);
        }
    }
}
