// The descriptors of one process, all at once, for a look that takes turns with others.
#pragma once

#include "collectors/reading/kernel_files.h"

typedef struct ListedDescriptor {
    KernelFiles *files;
    int pid;
    int directory; // /proc/PID/fd
    const char *link;
} ListedDescriptor;

// It stops after 16,384, which take about 50 ms.
void list_descriptors(KernelFiles *files, int pid,
                      void (*visit)(const ListedDescriptor *descriptor, void *context),
                      void *context);
