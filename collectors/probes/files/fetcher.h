// The helper's side of outside.h.
#pragma once

#include "collectors/probes/files/elf_parts.h"

#include <limits.h>

typedef enum FetchKind { FETCH_HANDLE, FETCH_ELF, FETCH_BYTES, FETCH_WORK } FetchKind;

// All but FETCH_HANDLE come with a handle.
typedef struct FetchRequest {
    FetchKind kind;
    ElfParts parts;
    FileRange range;
    OutsideWork work;
    void *message; // in memory that both sides share
    bool refuses_link;
    char path[PATH_MAX + 32];
} FetchRequest;

// It comes with a descriptor, except after an error or FETCH_WORK. EINPROGRESS is a sign of life
// before it.
typedef struct FetchAnswer {
    int error_number;
    struct stat status; // of the descriptor
} FetchAnswer;

void fetcher_serve(int channel);
