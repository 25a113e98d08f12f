// TCP and UDP traffic by process, interface and peer. See docs/contributing/sources.md.
#include "tables/flow.h"
#include "collectors/flow/tracer.h"

#ifndef HAVE_LIBBPF
const Tracer flow_tracer = {&flow_table};
#endif

static void *open_flow(void)
{
    return tracing_open(&flow_tracer);
}

const Collector flow_collector = {
    .name = "flow",
    .tables = {&flow_table},
    .owns_tables = true,
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_flow,
    .collect = tracing_collect,
    .stop = tracing_stop,
    .close = tracing_close,
};
