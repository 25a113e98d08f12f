// What allocators, their wrappers and runtimes with a garbage collector are called.
#pragma once

#include "collectors/probes/waits/sites.h"

// How a function takes its arguments. Each has a BPF program.
typedef enum AllocatorCall {
    LIKE_MALLOC,
    LIKE_CALLOC,
    LIKE_REALLOC,
    LIKE_MEMALIGN,
    LIKE_POSIX_MEMALIGN,
    LIKE_FREE,
    ALLOCATOR_RETURN,    // no function, but the way out of any that allocates
    ALLOCATOR_DEPARTURE, // or its jump to another file
    NO_ALLOCATOR_CALL,
} AllocatorCall;

// By a linker's symbol.
AllocatorCall allocator_call_named(const char *symbol);
// Whether a file with this function is an allocator.
bool is_malloc(const char *symbol);
bool is_glibc(const char *file_name);
bool is_dynamic_linker(const char *file_name);

// The allocator's function among a stack's frames, or NULL.
const Function *site_allocator(const Site *site);
// The number of the first frame that belongs to neither the allocator nor a wrapper of it.
size_t site_caller(const Site *site);
// Whether the same function calls the same allocator or wrapper in both.
bool sites_make_one_call(const Site *left, const Site *right);

typedef struct CollectedHeap {
    const char *runtime;
    const char *files; // glob patterns
    const char *tool;  // that looks inside it
} CollectedHeap;

extern const CollectedHeap go_heap;
// The heap that a program or library of this name brings, or NULL.
const CollectedHeap *collected_heap_of(const char *file_name);
