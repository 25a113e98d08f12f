// Asks the kernel for single names with BPF. Its whole list takes it 50 ms to write.
#pragma once

#include <stdint.h>

typedef struct KernelLookup KernelLookup;

// NULL without the privilege, and before Linux 5.13.
KernelLookup *kernel_lookup_open(void);
// Takes NULL.
void kernel_lookup_close(KernelLookup *lookup);

// "symbol" or "symbol [module]", until the next call. NULL where there is none.
const char *kernel_lookup_name(KernelLookup *lookup, uint64_t address);
