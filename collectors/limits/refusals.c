// Who is refused. It hooks the end of every system call, so rules ask for it only briefly.
#include "collectors/limits/refusals.h"

#include "tables/limit.h"

#ifndef HAVE_LIBBPF
const Tracer refusal_tracer = {&refusal_table};
#endif

static void *open_tracing(void)
{
    return tracing_open(&refusal_tracer);
}

const Collector refusals_collector = {
    .name = "refusals",
    .tables = {&refusal_table},
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_tracing,
    .collect = tracing_collect,
    .stop = tracing_stop,
    .close = tracing_close,
};
