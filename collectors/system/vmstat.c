// /proc/vmstat. Over the years its counters have been split by zone, joined, and split by the kind
// of page, hence the patterns. Reclaim is listed twice, by who did it and by the kind of page.
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/named_values.h"
#include "tables/memory.h"

static const NamedValue vmstat_values[] = {
    {"pgpgin", MEMORY_PAGED_IN},
    {"pgpgout", MEMORY_PAGED_OUT},
    {"pswpin", MEMORY_SWAPPED_IN},
    {"pswpout", MEMORY_SWAPPED_OUT},
    {"zswpin", MEMORY_ZSWAPPED_IN},
    {"zswpout", MEMORY_ZSWAPPED_OUT},
    {"pgfault", MEMORY_FAULTS},
    {"pgmajfault", MEMORY_MAJOR_FAULTS},
    {"pgfree", MEMORY_FREED},
    {"pgscan_anon", MEMORY_ALL_SCANS},
    {"pgscan_file", MEMORY_ALL_SCANS},
    {"pgscan_kswapd*", MEMORY_BACKGROUND_SCANS},
    {"pgscan_direct_throttle", IGNORED_VALUE},
    {"pgscan_direct*", MEMORY_DIRECT_SCANS},
    {"pgsteal_anon", MEMORY_ALL_STOLEN},
    {"pgsteal_file", MEMORY_ALL_STOLEN},
    {"pgsteal_*", MEMORY_STOLEN},
    {"allocstall*", MEMORY_ALLOCATION_STALLS},
    {"compact_stall", MEMORY_COMPACTION_STALLS},
    {"workingset_refault*", MEMORY_REFAULTED},
    {"oom_kill", MEMORY_OOM_KILLS},
};

static void collect(void *, Collection *collection)
{
    Row *memory = draft_only_row(collection->draft, &memory_table);
    Span text;
    if (collection_read(collection, "proc/vmstat", &text)) {
        read_named_lines(memory, NAMED_VALUES(vmstat_values), text);
    }
}

const Collector vmstat_collector = {
    .name = "vmstat",
    .tables = {&memory_table},
    .collect = collect,
};
