// Which bytes of an ELF file the probes read. Most of a large one is data and debug information.
#pragma once

#include "collectors/probes/files/outside.h"

typedef struct FileRange {
    uint64_t offset;
    uint64_t bytes;
} FileRange;

typedef ARRAY_OF(FileRange) FileRanges;

// They may overlap, or lie past the end. Of any other file it lists the beginning.
void elf_parts_list(int descriptor, ElfParts parts, FileRanges *ranges);
