#include "collectors/probes/markers/notes.h"

#include "collectors/probes/files/elf_file.h"

static const char note_owner[] = "stapsdt";

enum { NOTE_TYPE = 3 };

static bool take_address(const ElfFile *file, Span *rest, uint64_t *address)
{
    const size_t bytes = file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    if (rest->length < bytes) {
        return false;
    }
    const bool is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    *address = 0;
    for (size_t index = 0; index < bytes; index++) {
        *address = *address << 8 | (uint8_t)rest->bytes[is_big_endian ? index : bytes - 1 - index];
    }
    *rest = (Span){rest->bytes + bytes, rest->length - bytes};
    return true;
}

static bool take_string(Span *rest, const char **string)
{
    *string = rest->bytes;
    return memchr(rest->bytes, '\0', rest->length) != NULL &&
           span_take_until(rest, '\0', &(Span){});
}

// `base` is where .stapsdt.base is now. The note says where it was, and all else moved with it.
static bool parse_site(const ElfFile *file, uint64_t base, Span note, MarkerSite *site)
{
    uint64_t address = 0;
    uint64_t linked_base = 0;
    uint64_t semaphore = 0;
    if (!take_address(file, &note, &address) || !take_address(file, &note, &linked_base) ||
        !take_address(file, &note, &semaphore) || !take_string(&note, &site->provider) ||
        !take_string(&note, &site->name) || !take_string(&note, &site->arguments)) {
        return false;
    }
    const uint64_t shift = base != 0 && linked_base != 0 ? base - linked_base : 0;
    site->offset = elf_file_offset_of(file, address + shift, PF_X);
    site->semaphore_offset = semaphore != 0 ? elf_file_offset_of(file, semaphore + shift, PF_W) : 0;
    return true;
}

static bool read_notes(const ElfFile *file, void (*take)(const MarkerSite *, void *), void *context)
{
    GElf_Shdr header;
    const uint64_t base =
        elf_section_named(file->elf, ".stapsdt.base", &header) != NULL ? header.sh_addr : 0;
    Elf_Scn *section = elf_section_named(file->elf, ".note.stapsdt", &header);
    Elf_Data *data = elf_getdata(section, NULL);
    if (data == NULL) {
        return section == NULL;
    }
    bool is_whole = true;
    for (size_t at = 0; at < data->d_size;) {
        GElf_Nhdr note;
        size_t owner_at = 0;
        size_t body_at = 0;
        at = gelf_getnote(data, at, &note, &owner_at, &body_at);
        if (at == 0) {
            return false;
        }
        const char *bytes = data->d_buf;
        MarkerSite site;
        if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof note_owner &&
            memcmp(bytes + owner_at, note_owner, sizeof note_owner) == 0 &&
            parse_site(file, base, (Span){bytes + body_at, note.n_descsz}, &site)) {
            take(&site, context);
        } else {
            is_whole = false;
        }
    }
    return is_whole;
}

bool marker_sites_read(const ProgramFile *file, void (*take)(const MarkerSite *, void *context),
                       void *context, Error *error)
{
    ElfFile elf;
    if (!elf_file_open(&elf, file->descriptor, file->path, error)) {
        // Runtimes map files of generated code, which have no markers to miss.
        return elf.header.e_ident[EI_MAG0] != ELFMAG0;
    }
    const bool is_whole = read_notes(&elf, take, context);
    elf_file_close(&elf);
    return is_whole || fail(error, "%s is damaged: some of its markers cannot be read", file->path);
}
