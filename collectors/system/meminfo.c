// /proc/meminfo, and ZFS's cache, which meminfo counts as used. "kB" means KiB; the HugePages_
// lines are counts.
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/named_values.h"
#include "tables/memory.h"

static const NamedValue meminfo_values[] = {
    {"MemTotal", MEMORY_TOTAL},
    {"MemFree", MEMORY_FREE},
    {"MemAvailable", MEMORY_AVAILABLE},
    {"Buffers", MEMORY_BUFFERS},
    {"Cached", MEMORY_CACHED},
    {"SwapCached", MEMORY_SWAP_CACHED},
    {"Active", MEMORY_ACTIVE},
    {"Inactive", MEMORY_INACTIVE},
    {"Unevictable", MEMORY_UNEVICTABLE},
    {"SwapTotal", MEMORY_SWAP_TOTAL},
    {"SwapFree", MEMORY_SWAP_FREE},
    {"Zswap", MEMORY_ZSWAP_POOL},
    {"Zswapped", MEMORY_ZSWAP_STORED},
    {"Dirty", MEMORY_DIRTY},
    {"Writeback", MEMORY_WRITEBACK},
    {"AnonPages", MEMORY_ANONYMOUS},
    {"Mapped", MEMORY_MAPPED},
    {"Shmem", MEMORY_SHARED},
    {"Slab", MEMORY_SLAB},
    {"SReclaimable", MEMORY_SLAB_RECLAIMABLE},
    {"KernelStack", MEMORY_KERNEL_STACKS},
    {"PageTables", MEMORY_PAGE_TABLES},
    {"CommitLimit", MEMORY_COMMIT_LIMIT},
    {"Committed_AS", MEMORY_COMMITTED},
    {"HardwareCorrupted", MEMORY_CORRUPTED},
    {"AnonHugePages", MEMORY_TRANSPARENT_HUGE},
    {"HugePages_Total", MEMORY_HUGE_PAGES},
    {"HugePages_Free", MEMORY_HUGE_PAGES_FREE},
    {"Hugepagesize", MEMORY_HUGE_PAGE_SIZE},
};

// A line is a name, a type and a value.
static void read_zfs_value(Row *memory, ColumnId column, Span text, const char *name)
{
    Span line;
    uint64_t numbers[2];
    if (span_find_line(text, name, &line) && span_take_numbers(&line, numbers, 2) == 2) {
        row_set(memory, column, numbers[1]);
    }
}

static void collect(void *, Collection *collection)
{
    Row *memory = draft_only_row(collection->draft, &memory_table);
    Span text;
    if (collection_read_piece(collection, "proc/meminfo", &text)) {
        read_named_lines(memory, NAMED_VALUES(meminfo_values), text);
    }
    if (kernel_read_of_module(collection->files, "proc/spl/kstat/zfs/arcstats", &text)) {
        read_zfs_value(memory, MEMORY_ZFS_CACHE, text, "size ");
        read_zfs_value(memory, MEMORY_ZFS_CACHE_FLOOR, text, "c_min ");
    }
}

const Collector meminfo_collector = {
    .name = "meminfo",
    .tables = {&memory_table},
    .collect = collect,
};
