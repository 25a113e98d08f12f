// Without libbpf, frames are always read after their sample.
#include "collectors/probes/runtimes/captures/captures.h"

#ifndef HAVE_LIBBPF

Captures *captures_load(void)
{
    return NULL;
}

bool captures_attach(const Captures *, const PerfEvents *)
{
    return false;
}

void captures_free(Captures *)
{
}

int captures_descriptor(const Captures *)
{
    return -1;
}

void captures_announce(Captures *, Symbolizer *, pid_t)
{
}

void captures_pump(Captures *)
{
}

Span captures_take(Captures *, PerfStamp, int64_t)
{
    return (Span){};
}

#endif
