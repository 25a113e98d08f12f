// What an ELF file says about its code: where it lies, its names, and how to leave each function.
// Addresses are those of the file, before it is moved to its place in a process.
#pragma once

#include "collectors/probes/stacks/frame_rule.h"
#include "collectors/probes/symbols/symbol_table.h"

typedef struct Image Image;

// Where a file was found, which is where its separate debug file is looked for.
typedef struct ImagePlace {
    const char *root; // the process's root directory, as a prefix
    const char *path;
} ImagePlace;

// Reads all that it needs, so the file can be closed. NULL if it is not ELF or is damaged.
Image *image_read(int descriptor, const ImagePlace *place);
// Takes NULL.
void image_free(Image *image);

// False for an offset in the file that no segment loads.
bool image_address_of(const Image *image, uint64_t offset, uint64_t *address);
const SymbolTable *image_symbols(const Image *image);
// NULL when the file has no unwinding information for the address. Release with free().
FrameRule *image_frame_rule(const Image *image, uint64_t address);
