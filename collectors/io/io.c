// Reads, writes and syncs by process, disk and file. See docs/contributing/sources.md.
#include "tables/io.h"
#include "collectors/io/tracer.h"

#ifndef HAVE_LIBBPF
const Tracer io_tracer = {&io_table};
#endif

static void *open_tracing(void)
{
    return tracing_open(&io_tracer);
}

const Collector io_collector = {
    .name = "io",
    .tables = {&io_table},
    .owns_tables = true,
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_tracing,
    .collect = tracing_collect,
    .stop = tracing_stop,
    .close = tracing_close,
};
