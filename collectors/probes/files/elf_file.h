// An ELF file's header, segments and sections. Only with elfutils.
#pragma once

#include "base/allocate.h"
#include "base/error.h"

#include <gelf.h>

typedef struct ElfFile {
    int descriptor;
    Elf *elf;
    GElf_Ehdr header;
    ARRAY_OF(GElf_Phdr) segments; // those that are loaded
} ElfFile;

// As much as can be read: what is not ELF has no segments. The descriptor stays the caller's.
ElfFile elf_file_read(int descriptor);
// The same for a file that has to be whole. After a failure there is nothing to close.
bool elf_file_open(ElfFile *file, int descriptor, const char *path, Error *error);
void elf_file_close(ElfFile *file);

// Where in the file an address lies. 0 unless a segment with the flag (PF_X, PF_W) loads it.
uint64_t elf_file_offset_of(const ElfFile *file, uint64_t address, unsigned flag);

// The reverse, in any segment.
uint64_t elf_file_address_of(const ElfFile *file, uint64_t offset);

// NULL when there is none.
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

bool elf_file_is_go(const ElfFile *file);

// Calls `take` for each string of this kind (DT_NEEDED, DT_RUNPATH) in the dynamic section.
void elf_file_dynamic_strings(const ElfFile *file, int64_t tag,
                              void (*take)(const char *string, void *context), void *context);
