// Without libbpf, the kernel's names always come from its whole list.
#include "collectors/probes/symbols/kernel_lookup.h"

#ifndef HAVE_LIBBPF

KernelLookup *kernel_lookup_open(void)
{
    return nullptr;
}

void kernel_lookup_close(KernelLookup *)
{
}

const char *kernel_lookup_name(KernelLookup *, uint64_t)
{
    return nullptr;
}

#endif
