#include "collectors/probes/files/elf_parts.h"

enum { SMALL_BYTES = 16 << 10 };

#ifdef HAVE_ELFUTILS

#include <gelf.h>

static bool is_read(const GElf_Shdr *section, const char *name, ElfParts parts)
{
    if (section->sh_type != SHT_PROGBITS || section->sh_size <= SMALL_BYTES) {
        return section->sh_type != SHT_NOBITS;
    }
    if ((section->sh_flags & SHF_EXECINSTR) != 0) {
        return parts == ELF_TABLES_AND_CODE;
    }
    const Span whole = span_of(name != NULL ? name : "");
    return span_starts_with(whole, ".eh_frame") || span_equals(whole, ".debug_frame") ||
           span_equals(whole, ".gnu_debugdata");
}

static void list_sections(Elf *elf, const GElf_Ehdr *header, ElfParts parts, FileRanges *ranges)
{
    size_t count = 0;
    size_t names = 0;
    elf_getshdrnum(elf, &count);
    elf_getshdrstrndx(elf, &names);
    ARRAY_PUSH(ranges, (FileRange){header->e_shoff, (uint64_t)count * header->e_shentsize});
    GElf_Shdr section;
    for (Elf_Scn *next = NULL; gelf_getshdr(next = elf_nextscn(elf, next), &section) != NULL;) {
        if (is_read(&section, elf_strptr(elf, names, section.sh_name), parts)) {
            ARRAY_PUSH(ranges, (FileRange){section.sh_offset, section.sh_size});
        }
    }
}

static void list_tables(int descriptor, ElfParts parts, FileRanges *ranges)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header) != NULL) {
        ARRAY_PUSH(ranges,
                   (FileRange){header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize});
        list_sections(elf, &header, parts, ranges);
        // Without sections, the tables are found by way of the segments.
        GElf_Phdr segment;
        for (int index = 0; header.e_shoff == 0 && gelf_getphdr(elf, index, &segment) != NULL;
             index++) {
            ARRAY_PUSH(ranges, (FileRange){segment.p_offset, segment.p_filesz});
        }
    }
    elf_end(elf);
}

#else

static void list_tables(int, ElfParts, FileRanges *)
{
}

#endif

void elf_parts_list(int descriptor, ElfParts parts, FileRanges *ranges)
{
    ARRAY_PUSH(ranges, (FileRange){0, SMALL_BYTES});
    list_tables(descriptor, parts, ranges);
}
