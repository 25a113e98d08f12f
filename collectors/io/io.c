// Reads, writes and syncs by process, disk and file.
#include "tables/io.h"
#include "collectors/collector.h"

#include <errno.h>

static void collect(void *, Collection *collection)
{
    collection_fail(collection, ENOSYS, "tracing of I/O");
}

const Collector io_collector = {
    .name = "io",
    .tables = {&io_table},
    .owns_tables = true,
    .is_live_only = true,
    .collect = collect,
};
