// TCP and UDP traffic by process, interface and peer.
#include "tables/flow.h"
#include "collectors/collector.h"

#include <errno.h>

static void collect(void *, Collection *collection)
{
    collection_fail(collection, ENOSYS, "tracing of flows");
}

const Collector flow_collector = {
    .name = "flow",
    .tables = {&flow_table},
    .owns_tables = true,
    .is_live_only = true,
    .collect = collect,
};
