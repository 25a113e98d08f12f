// Gathers the names of an ELF file's functions from wherever they are on this machine.
#pragma once

#include "collectors/probes/files/elf_file.h"
#include "collectors/probes/symbols/image.h"
#include "collectors/probes/symbols/symbol_table.h"

#include <elfutils/libdwfl.h>

// What stands for all the stubs through which a file calls other files.
#define LINKAGE_STUBS_NAME "[plt]"

typedef struct ImageVariable {
    uint64_t name_hash;
    uint64_t address;
} ImageVariable;

typedef struct ImageSymbols {
    SymbolTable functions; // sorted
    ARRAY_OF(ImageVariable) variables;
} ImageSymbols;

void image_symbols_read(ImageSymbols *symbols, const ElfFile *file, const ImagePlace *place);

typedef struct ImageFunction {
    const char *symbol;
    uint64_t address;
    uint64_t bytes;
    bool is_indirect; // it only picks the function that will bear its name
} ImageFunction;

typedef void (*VisitFunction)(const ImageFunction *function, void *context);

// Once for every name of every function.
void image_functions_visit(int descriptor, const ImagePlace *place, VisitFunction visit,
                           void *context);
