// User-space markers (USDT). Each place where one stands is a NOP, and a note that describes it.
#pragma once

#include "base/error.h"
#include "collectors/probes/markers/files.h"

typedef struct MarkerSite {
    const char *provider;
    const char *name;
    const char *arguments;     // as the assembler saw them: "8@%rdi -4@12(%rsp)"
    uint64_t offset;           // in the file; 0 where the linker has dropped the code
    uint64_t semaphore_offset; // of the counter that switches the marker on; 0 without one
} MarkerSite;

// Calls `take` for each site; its texts last for that call. In a damaged file it goes as far as it
// can, and then fails.
bool marker_sites_read(const ProgramFile *file, void (*take)(const MarkerSite *, void *context),
                       void *context, Error *error);
