// Finds one container's names in its runtime's files. It can hang, so it runs on a worker.
#pragma once

#include "collectors/containers/formats.h"
#include "collectors/containers/state_files.h"
#include "collectors/reading/kernel_files.h"

typedef struct ContainerLookup {
    ContainerRuntime runtime;
    char id[CONTAINER_NAME_BYTES];
    bool had_member;
    int32_t member; // one of its processes, or 0. It becomes their supervisor, or 0 without one.

    bool is_found;
    bool is_virtual_machine;
    ContainerNames names;
    // The file that a renaming would change, from the machine's root. Empty where there is none.
    char source[PATH_MAX];
    FileStamp source_stamp;
} ContainerLookup;

// Finds nothing while the source is as it was.
void container_look_up(ContainerLookup *lookup, KernelFiles *machine);
