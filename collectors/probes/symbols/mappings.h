// The executable mappings of one process. The list starts zeroed.
#pragma once

#include "collectors/probes/files/outside.h"

#include <sys/types.h>

typedef struct Object Object;

typedef struct Mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; // of `start` in the file
    uint64_t device;
    uint64_t inode; // 0 for memory that no file backs
    char *path;     // in the process's own mount namespace, or a name such as "[vdso]"
    Object *object; // NULL until an address in it is looked up
} Mapping;

typedef ARRAY_OF(Mapping) Mappings;

void mappings_free(Mappings *mappings);

// Copies the path. What the new mapping covers is cut out of older ones.
void mappings_add(Mappings *mappings, const Mapping *mapping);
// Adds the executable lines of a /proc/PID/maps.
void mappings_parse(Mappings *mappings, Span text);
// Reads and adds them. On failure errno says why.
bool mappings_read(Mappings *mappings, pid_t pid);

// NULL when nothing executable is mapped there.
Mapping *mappings_find(const Mappings *mappings, uint64_t address);

// Finds the very file that is mapped, wherever it can still be reached. `id` is a living thread's.
bool mapping_find_file(const Mapping *mapping, pid_t id, OutsideFile *file);
