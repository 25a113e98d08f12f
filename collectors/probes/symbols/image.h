// What an ELF file says about its code: where it lies, its names, and how to leave each function.
// Addresses are those of the file, before it is moved to its place in a process.
#pragma once

#include "collectors/probes/unwind/frame_rule.h"

#include <sys/types.h>

typedef struct Image Image;

// Where a file was found, which is where its separate debug file is looked for.
typedef struct ImagePlace {
    pid_t id; // a thread whose root directory the path is in; 0 for usetop's own
    const char *path;
} ImagePlace;

// Reads all that it needs, so the file can be closed. NULL if it is not ELF or is damaged.
Image *image_read(int descriptor, const ImagePlace *place);
// Takes NULL.
void image_free(Image *image);

typedef struct ImageSite {
    const char *symbol; // empty without one
    uint64_t start;     // of the function or, where that is unknown, the instruction
    FrameRule *rule;    // NULL without unwinding information; release with free()
} ImageSite;

// The instruction at an offset in the file. Takes NULL.
ImageSite image_site(const Image *image, uint64_t offset);

// The address of a symbol, or 0. Both take NULL, and search all symbols one by one.
uint64_t image_variable(const Image *image, const char *name);
uint64_t image_function(const Image *image, const char *name);

typedef struct ImageExtent {
    uint64_t mapped_address; // of the first byte of the mapping
    uint64_t data_start;     // of the last writable segment
    uint64_t data_end;
    bool is_64_bit;
} ImageExtent;

// For an executable mapping of that part of the file. Takes NULL.
ImageExtent image_extent(const Image *image, uint64_t mapped_offset, uint64_t mapped_bytes);
