// The machine's memory: one row.
#pragma once

#include "schema/schema.h"

// clang-format off
#define MEMORY_COLUMNS(COLUMN) \
    COLUMN(MEMORY_TOTAL,              "total",              GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_FREE,               "free",               GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_AVAILABLE,          "available",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_BUFFERS,            "buffers",            GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_CACHED,             "cached",             GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SHARED,             "shared",             GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_ACTIVE,             "active",             GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_INACTIVE,           "inactive",           GAUGE,   RAW_KIB) \
    /* The part of those two that files back. */ \
    COLUMN(MEMORY_FILE_PAGES,         "file_pages",         GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_ANONYMOUS,          "anonymous",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_MAPPED,             "mapped",             GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_UNEVICTABLE,        "unevictable",        GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_DIRTY,              "dirty",              GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_WRITEBACK,          "writeback",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SLAB,               "slab",               GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SLAB_RECLAIMABLE,   "slab_reclaimable",   GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_KERNEL_STACKS,      "kernel_stacks",      GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_PAGE_TABLES,        "page_tables",        GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_COMMITTED,          "committed",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_COMMIT_LIMIT,       "commit_limit",       GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_CORRUPTED,          "corrupted",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SWAP_TOTAL,         "swap_total",         GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SWAP_FREE,          "swap_free",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_SWAP_CACHED,        "swap_cached",        GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_ZSWAP_POOL,         "zswap_pool",         GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_ZSWAP_STORED,       "zswap_stored",       GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_TRANSPARENT_HUGE,   "transparent_huge",   GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_HUGE_PAGES,         "huge_pages",         GAUGE,   RAW_PLAIN) \
    COLUMN(MEMORY_HUGE_PAGES_FREE,    "huge_pages_free",    GAUGE,   RAW_PLAIN) \
    COLUMN(MEMORY_HUGE_PAGE_SIZE,     "huge_page_size",     LABEL,   RAW_KIB) \
    /* Those three are of the default size, and these two of every size. */ \
    COLUMN(MEMORY_HUGE,               "huge",               GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_HUGE_FREE,          "huge_free",          GAUGE,   RAW_KIB) \
    COLUMN(MEMORY_ZFS_CACHE,          "zfs_cache",          GAUGE,   RAW_BYTES) \
    COLUMN(MEMORY_ZFS_CACHE_FLOOR,    "zfs_cache_floor",    GAUGE,   RAW_BYTES) \
    COLUMN(MEMORY_PAGED_IN,           "paged_in",           COUNTER, RAW_KIB) \
    COLUMN(MEMORY_PAGED_OUT,          "paged_out",          COUNTER, RAW_KIB) \
    COLUMN(MEMORY_SWAPPED_IN,         "swapped_in",         COUNTER, RAW_PAGES) \
    COLUMN(MEMORY_SWAPPED_OUT,        "swapped_out",        COUNTER, RAW_PAGES) \
    COLUMN(MEMORY_ZSWAPPED_IN,        "zswapped_in",        COUNTER, RAW_PAGES) \
    COLUMN(MEMORY_ZSWAPPED_OUT,       "zswapped_out",       COUNTER, RAW_PAGES) \
    COLUMN(MEMORY_FAULTS,             "faults",             COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_MAJOR_FAULTS,       "major_faults",       COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_FREED,              "freed",              COUNTER, RAW_PLAIN) \
    /* Reclaim by who did it, which leaves out what a cgroup's limit forced... */ \
    COLUMN(MEMORY_BACKGROUND_SCANS,   "background_scans",   COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_DIRECT_SCANS,       "direct_scans",       COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_STOLEN,             "stolen",             COUNTER, RAW_PLAIN) \
    /* ...and all of it, by the kind of page. */ \
    COLUMN(MEMORY_ALL_SCANS,          "all_scans",          COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_ALL_STOLEN,         "all_stolen",         COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_ALLOCATION_STALLS,  "allocation_stalls",  COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_COMPACTION_STALLS,  "compaction_stalls",  COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_REFAULTED,          "refaulted",          COUNTER, RAW_PAGES) \
    COLUMN(MEMORY_OOM_KILLS,          "oom_kills",          COUNTER, RAW_PLAIN) \
    COLUMN(MEMORY_STALL,              "stall",              COUNTER, RAW_MICROSECONDS) \
    COLUMN(MEMORY_FULL_STALL,         "full_stall",         COUNTER, RAW_MICROSECONDS)

#define MEMORY_FIELDS(FIELD) \
    FIELD(memory, total_bytes, "TOTAL", UNIT_BYTES, "The RAM that the kernel manages.", \
          CURRENT(MEMORY_TOTAL), .priority = 1) \
    FIELD(memory, used_bytes, "USED", UNIT_BYTES, "The total less what is available, as free gives it.", \
          FORMULA(used), .priority = 1, .alias = "kbmemused") \
    FIELD(memory, used_pct, "USED%", UNIT_PERCENT, "Used memory as a share of the total.", \
          FORMULA(used_share), .priority = 1, .role = USE_UTILIZATION, .alias = "%memused") \
    FIELD(memory, available_bytes, "AVAIL", UNIT_BYTES, \
          "What programs can still get without swapping: free memory and caches that can shrink, ZFS's too.", \
          FORMULA(available), .priority = 1, .alias = "kbavail") \
    FIELD(memory, free_bytes, "FREE", UNIT_BYTES, "Holding nothing at all, not even cache.", \
          CURRENT(MEMORY_FREE), .priority = 3, .alias = "kbmemfree") \
    FIELD(memory, shared_bytes, "SHARED", UNIT_BYTES, "Shared memory and tmpfs: part of the cache, but not droppable.", \
          CURRENT(MEMORY_SHARED), .priority = 5, .alias = "kbshmem") \
    FIELD(memory, buffers_bytes, "BUFFERS", UNIT_BYTES, "Cached blocks of devices, such as filesystem metadata.", \
          CURRENT(MEMORY_BUFFERS), .priority = 5, .alias = "kbbuffers") \
    FIELD(memory, cache_bytes, "CACHE", UNIT_BYTES, "The page cache and reclaimable kernel caches, as free gives it.", \
          CURRENT(MEMORY_CACHED, MEMORY_SLAB_RECLAIMABLE), .priority = 2) \
    FIELD(memory, page_cache_bytes, "PGCACHE", UNIT_BYTES, "Cached file contents, with shared memory.", \
          CURRENT(MEMORY_CACHED), .alias = "kbcached") \
    FIELD(memory, zfs_cache_bytes, "ARC", UNIT_BYTES, "ZFS's cache; what exceeds its minimum counts as available.", \
          CURRENT(MEMORY_ZFS_CACHE), .source = "/proc/spl/kstat/zfs/arcstats") \
    FIELD(memory, anonymous_bytes, "ANON", UNIT_BYTES, "Programs' heaps and stacks.", \
          CURRENT(MEMORY_ANONYMOUS), .priority = 6, .alias = "kbanonpg") \
    FIELD(memory, mapped_bytes, "MAPPED", UNIT_BYTES, "Cached files that programs have mapped.", \
          CURRENT(MEMORY_MAPPED)) \
    FIELD(memory, active_bytes, "ACTIVE", UNIT_BYTES, "Used lately, so reclaimed last.", \
          CURRENT(MEMORY_ACTIVE), .alias = "kbactive") \
    FIELD(memory, inactive_bytes, "INACTIVE", UNIT_BYTES, "Not used lately, so reclaimed first.", \
          CURRENT(MEMORY_INACTIVE), .alias = "kbinact") \
    FIELD(memory, unevictable_bytes, "LOCKED", UNIT_BYTES, "Locked in RAM.", \
          CURRENT(MEMORY_UNEVICTABLE)) \
    FIELD(memory, dirty_bytes, "DIRTY", UNIT_BYTES, "Changed, and not yet written to storage.", \
          CURRENT(MEMORY_DIRTY), .priority = 4, .alias = "kbdirty") \
    FIELD(memory, writeback_bytes, "WRITEBACK", UNIT_BYTES, "Being written to storage now.", \
          CURRENT(MEMORY_WRITEBACK)) \
    FIELD(memory, slab_bytes, "SLAB", UNIT_BYTES, "The kernel's own objects.", \
          CURRENT(MEMORY_SLAB), .priority = 6, .alias = "kbslab") \
    FIELD(memory, slab_unreclaimable_bytes, "SUNRECLAIM", UNIT_BYTES, "The kernel's objects that are not caches.", \
          CURRENT(MEMORY_SLAB), LESS(MEMORY_SLAB_RECLAIMABLE)) \
    FIELD(memory, kernel_stack_bytes, "KSTACK", UNIT_BYTES, "Threads' kernel stacks.", \
          CURRENT(MEMORY_KERNEL_STACKS), .alias = "kbkstack") \
    FIELD(memory, page_table_bytes, "PGTABLE", UNIT_BYTES, "Page tables.", \
          CURRENT(MEMORY_PAGE_TABLES), .alias = "kbpgtbl") \
    FIELD(memory, committed_bytes, "COMMIT", UNIT_BYTES, "Promised to programs, whether they have touched it or not.", \
          CURRENT(MEMORY_COMMITTED), .alias = "kbcommit") \
    FIELD(memory, committed_pct, "COMMIT%", UNIT_PERCENT, "Promised memory as a share of RAM and swap; it may pass 100.", \
          RATIO(MEMORY_COMMITTED), PER(MEMORY_TOTAL, MEMORY_SWAP_TOTAL), .alias = "%commit") \
    FIELD(memory, commit_limit_bytes, "MAXCOMMIT", UNIT_BYTES, "The most that is promised under strict overcommit.", \
          CURRENT(MEMORY_COMMIT_LIMIT)) \
    FIELD(memory, huge_total_bytes, "HUGE", UNIT_BYTES, "Set aside as huge pages, of every size.", \
          FORMULA(huge_bytes), OF(MEMORY_HUGE, MEMORY_HUGE_PAGES)) \
    FIELD(memory, huge_free_bytes, "HUGEFREE", UNIT_BYTES, "Huge pages that nobody uses; they still count as used memory.", \
          FORMULA(huge_bytes), OF(MEMORY_HUGE_FREE, MEMORY_HUGE_PAGES_FREE), .alias = "kbhugfree") \
    FIELD(memory, transparent_huge_bytes, "THP", UNIT_BYTES, "Anonymous memory in transparent huge pages.", \
          CURRENT(MEMORY_TRANSPARENT_HUGE)) \
    \
    FIELD(memory, swap_total_bytes, "SWAP", UNIT_BYTES, "Swap space.", \
          CURRENT(MEMORY_SWAP_TOTAL), .priority = 5) \
    FIELD(memory, swap_used_bytes, "SWAPUSED", UNIT_BYTES, "Swap space in use, which by itself slows nothing.", \
          CURRENT(MEMORY_SWAP_TOTAL), LESS(MEMORY_SWAP_FREE), .priority = 3, .alias = "kbswpused") \
    FIELD(memory, swap_used_pct, "SWAP%", UNIT_PERCENT, "Swap in use as a share of all swap space.", \
          RATIO(MEMORY_SWAP_TOTAL), LESS(MEMORY_SWAP_FREE), PER(MEMORY_SWAP_TOTAL), .role = USE_UTILIZATION, \
          .alias = "%swpused") \
    FIELD(memory, swap_free_bytes, "SWAPFREE", UNIT_BYTES, "Swap space not in use.", \
          CURRENT(MEMORY_SWAP_FREE), .alias = "kbswpfree") \
    FIELD(memory, swap_cached_bytes, "SWAPCACHE", UNIT_BYTES, "Both in swap and in RAM.", \
          CURRENT(MEMORY_SWAP_CACHED), .alias = "kbswpcad") \
    FIELD(memory, swap_in_bytes_per_s, "SWAPIN/s", UNIT_BYTES_PER_SECOND, "Read back from swap.", \
          RATE(MEMORY_SWAPPED_IN), .priority = 2, .role = USE_SATURATION, .alias = "si", .source = VMSTAT_SOURCE) \
    FIELD(memory, swap_out_bytes_per_s, "SWAPOUT/s", UNIT_BYTES_PER_SECOND, "Written to swap.", \
          RATE(MEMORY_SWAPPED_OUT), .priority = 2, .role = USE_SATURATION, .alias = "so", .source = VMSTAT_SOURCE) \
    FIELD(memory, swap_bytes_per_s, "SWAP/s", UNIT_BYTES_PER_SECOND, "Swap reads and writes together.", \
          RATE(MEMORY_SWAPPED_IN, MEMORY_SWAPPED_OUT), .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, zswap_pool_bytes, "ZSWAP", UNIT_BYTES, "The memory that zswap takes.", \
          CURRENT(MEMORY_ZSWAP_POOL)) \
    FIELD(memory, zswap_stored_bytes, "ZSWAPPED", UNIT_BYTES, "What zswap holds, before compression.", \
          CURRENT(MEMORY_ZSWAP_STORED)) \
    FIELD(memory, zswap_in_bytes_per_s, "ZSWAPIN/s", UNIT_BYTES_PER_SECOND, "Brought back from compressed swap in RAM.", \
          RATE(MEMORY_ZSWAPPED_IN), .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, zswap_out_bytes_per_s, "ZSWAPOUT/s", UNIT_BYTES_PER_SECOND, "Put into compressed swap in RAM.", \
          RATE(MEMORY_ZSWAPPED_OUT), .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    \
    FIELD(memory, page_in_bytes_per_s, "PGIN/s", UNIT_BYTES_PER_SECOND, "All reads from block devices.", \
          RATE(MEMORY_PAGED_IN), .alias = "pgpgin/s", .source = VMSTAT_SOURCE) \
    FIELD(memory, page_out_bytes_per_s, "PGOUT/s", UNIT_BYTES_PER_SECOND, "All writes to block devices.", \
          RATE(MEMORY_PAGED_OUT), .alias = "pgpgout/s", .source = VMSTAT_SOURCE) \
    FIELD(memory, faults_per_s, "FAULT/s", UNIT_PER_SECOND, "Page faults of every kind.", \
          RATE(MEMORY_FAULTS), .priority = 6, .source = VMSTAT_SOURCE) \
    FIELD(memory, major_faults_per_s, "MAJFLT/s", UNIT_PER_SECOND, "Page faults that had to wait for storage.", \
          RATE(MEMORY_MAJOR_FAULTS), .priority = 4, .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, freed_pages_per_s, "PGFREE/s", UNIT_PER_SECOND, "Pages that became free.", \
          RATE(MEMORY_FREED), .source = VMSTAT_SOURCE) \
    FIELD(memory, scans_per_s, "SCAN/s", UNIT_PER_SECOND, "Pages examined for reclaim, also under a cgroup's limit.", \
          FORMULA(scan_rate), .priority = 4, .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, background_scans_per_s, "KSCAN/s", UNIT_PER_SECOND, "Pages that kswapd examined for reclaim.", \
          RATE(MEMORY_BACKGROUND_SCANS), .alias = "pgscank/s", .source = VMSTAT_SOURCE) \
    FIELD(memory, direct_scans_per_s, "DSCAN/s", UNIT_PER_SECOND, "Pages that threads had to examine to get memory.", \
          RATE(MEMORY_DIRECT_SCANS), .role = USE_SATURATION, .alias = "pgscand/s", .source = VMSTAT_SOURCE) \
    FIELD(memory, reclaimed_pages_per_s, "RECLAIM/s", UNIT_PER_SECOND, "Pages taken from the cache or swapped out.", \
          FORMULA(reclaim_rate), .priority = 6, .alias = "pgsteal/s", .source = VMSTAT_SOURCE) \
    FIELD(memory, allocation_stalls_per_s, "STALL/s", UNIT_PER_SECOND, "Times that a thread had to reclaim memory itself.", \
          RATE(MEMORY_ALLOCATION_STALLS), .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, compaction_stalls_per_s, "COMPACT/s", UNIT_PER_SECOND, "Times that a thread had to defragment memory.", \
          RATE(MEMORY_COMPACTION_STALLS), .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, refault_bytes_per_s, "REFAULT/s", UNIT_BYTES_PER_SECOND, \
          "Read again after having been reclaimed: the sign of thrashing.", \
          RATE(MEMORY_REFAULTED), .priority = 3, .role = USE_SATURATION, .source = VMSTAT_SOURCE) \
    FIELD(memory, pressure_pct, "PSI%", UNIT_PERCENT, "Time in which some thread waited for memory.", \
          RATE(MEMORY_STALL), .cap = 100, .priority = 2, .role = USE_SATURATION, .alias = "%smem", \
          .source = "/proc/pressure/memory") \
    FIELD(memory, full_pressure_pct, "FULL%", UNIT_PERCENT, "Time in which every thread with work waited for memory.", \
          RATE(MEMORY_FULL_STALL), .cap = 100, .role = USE_SATURATION, .alias = "%fmem", \
          .source = "/proc/pressure/memory") \
    FIELD(memory, oom_kills, "OOM", UNIT_COUNT, "Processes killed for lack of memory in this interval, also in cgroups.", \
          DELTA(MEMORY_OOM_KILLS), .priority = 2, .role = USE_ERRORS, .source = VMSTAT_SOURCE) \
    FIELD(memory, oom_kills_since_boot, "ALLOOM", UNIT_COUNT, "Processes killed for lack of memory since boot.", \
          CURRENT(MEMORY_OOM_KILLS), .source = VMSTAT_SOURCE) \
    FIELD(memory, corrupted_bytes, "CORRUPT", UNIT_BYTES, "Taken out of use after hardware errors.", \
          CURRENT(MEMORY_CORRUPTED), .role = USE_ERRORS)
// clang-format on

#define VMSTAT_SOURCE "/proc/vmstat"

DECLARE_TABLE(memory, MEMORY_COLUMNS, MEMORY_FIELDS);
