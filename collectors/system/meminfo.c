// /proc/meminfo, and ZFS's cache, which meminfo counts as used. "kB" means KiB; the HugePages_
// lines count pages of the default size alone, and Hugetlb (since Linux 4.16) has every size.
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/mounts.h"
#include "collectors/reading/named_values.h"
#include "tables/memory.h"

#include <stdlib.h>

#define HUGE_POOLS "sys/kernel/mm/hugepages"

typedef enum MeminfoScope { SCOPE_UNKNOWN, SCOPE_MACHINE, SCOPE_CONTAINER } MeminfoScope;

typedef struct Meminfo {
    MeminfoScope scope;
} Meminfo;

static const NamedValue meminfo_values[] = {
    {"MemTotal", MEMORY_TOTAL},
    {"MemFree", MEMORY_FREE},
    {"MemAvailable", MEMORY_AVAILABLE},
    {"Buffers", MEMORY_BUFFERS},
    {"Cached", MEMORY_CACHED},
    {"SwapCached", MEMORY_SWAP_CACHED},
    {"Active", MEMORY_ACTIVE},
    {"Inactive", MEMORY_INACTIVE},
    {"Active(file)", MEMORY_FILE_PAGES},
    {"Inactive(file)", MEMORY_FILE_PAGES},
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
    {"Hugetlb", MEMORY_HUGE},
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

// lxcfs and its like mount a container's figures over /proc/meminfo, but ZFS's stay the host's.
static MeminfoScope find_scope(const Collection *collection)
{
    const Mounts *mounts = collection_mounts_if_any(collection);
    for (size_t index = 0; index < mounts->list.count; index++) {
        if (strcmp(mounts->list.items[index].point, "/proc/meminfo") == 0) {
            return SCOPE_CONTAINER;
        }
    }
    return SCOPE_MACHINE;
}

static void read_zfs_cache(Meminfo *state, const Collection *collection, Row *memory)
{
    Span text;
    if (state->scope == SCOPE_CONTAINER ||
        !kernel_read_of_module(collection->files, "proc/spl/kstat/zfs/arcstats", &text)) {
        return;
    }
    read_zfs_value(memory, MEMORY_ZFS_CACHE, text, "size ");
    read_zfs_value(memory, MEMORY_ZFS_CACHE_FLOOR, text, "c_min ");
    if (state->scope == SCOPE_UNKNOWN) {
        state->scope = find_scope(collection);
    }
    if (state->scope == SCOPE_CONTAINER) {
        row_forget(memory, MEMORY_ZFS_CACHE);
        row_forget(memory, MEMORY_ZFS_CACHE_FLOOR);
    }
}

// A folder for each size, named like "hugepages-2048kB".
static void read_huge_pools(KernelFiles *files, Row *memory)
{
    DIR *pools = kernel_open_directory(files, HUGE_POOLS);
    if (pools == NULL) {
        return;
    }
    uint64_t all_kibibytes = 0;
    for (const struct dirent *pool; (pool = readdir(pools)) != NULL;) {
        Span name = span_of(pool->d_name);
        uint64_t page_kibibytes = 0;
        uint64_t pages = 0;
        uint64_t free_pages = 0;
        if (span_take_prefix(&name, "hugepages-") && span_take_unsigned(&name, &page_kibibytes) &&
            kernel_read_number(files, &pages, HUGE_POOLS "/%s/nr_hugepages", pool->d_name) &&
            kernel_read_number(files, &free_pages, HUGE_POOLS "/%s/free_hugepages", pool->d_name)) {
            all_kibibytes += pages * page_kibibytes;
            row_add(memory, MEMORY_HUGE_FREE, free_pages * page_kibibytes);
        }
    }
    closedir(pools);
    if (!row_knows(memory, MEMORY_HUGE)) {
        row_set(memory, MEMORY_HUGE, all_kibibytes);
    }
}

static bool may_have_other_huge_pools(const Row *memory)
{
    return !row_knows(memory, MEMORY_HUGE) ||
           row_number(memory, MEMORY_HUGE) >
               row_number(memory, MEMORY_HUGE_PAGES) * row_number(memory, MEMORY_HUGE_PAGE_SIZE);
}

static void collect(void *state, Collection *collection)
{
    Row *memory = draft_only_row(collection->draft, &memory_table);
    Span text;
    if (collection_read_piece(collection, "proc/meminfo", &text)) {
        read_named_lines(memory, NAMED_VALUES(meminfo_values), text);
    }
    if (may_have_other_huge_pools(memory)) {
        read_huge_pools(collection->files, memory);
    }
    read_zfs_cache(state, collection, memory);
}

static void *open_meminfo(void)
{
    return NEW(Meminfo);
}

const Collector meminfo_collector = {
    .name = "meminfo",
    .tables = {&memory_table},
    .open = open_meminfo,
    .collect = collect,
    .close = free,
};
