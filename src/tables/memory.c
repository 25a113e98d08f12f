#include "tables/memory.h"

#include "model/evaluate.h"
#include "tables/define.h"

// As the kernel reckons it, but for its small reserves.
static double estimate_available(const Reading *reading)
{
    double file_bytes = reading_current(reading, MEMORY_FILE_PAGES);
    if (isnan(file_bytes)) {
        file_bytes = known_or_zero(reading_current(reading, MEMORY_BUFFERS)) +
                     known_or_zero(reading_current(reading, MEMORY_CACHED)) -
                     known_or_zero(reading_current(reading, MEMORY_SHARED));
    }
    return reading_current(reading, MEMORY_FREE) + at_least_zero(file_bytes) +
           known_or_zero(reading_current(reading, MEMORY_SLAB_RECLAIMABLE));
}

// ZFS's cache shrinks on demand down to a floor. One that does not fit beside the programs and
// the free memory is the host's, seen from a container.
static double zfs_surplus(const Reading *reading)
{
    const double cache = reading_current(reading, MEMORY_ZFS_CACHE);
    const double room = reading_current(reading, MEMORY_TOTAL) -
                        reading_current(reading, MEMORY_FREE) -
                        known_or_zero(reading_current(reading, MEMORY_ANONYMOUS));
    return cache <= room ? fmax(0, cache - reading_current(reading, MEMORY_ZFS_CACHE_FLOOR)) : 0;
}

// The kernel's figure can be missing or impossible, and knows nothing of ZFS.
static double available(const Reading *reading, const Field *)
{
    const double total = reading_current(reading, MEMORY_TOTAL);
    double bytes = reading_current(reading, MEMORY_AVAILABLE);
    if (isnan(bytes) || bytes == 0 || bytes > total) {
        bytes = estimate_available(reading);
    }
    return at_most(bytes + zfs_surplus(reading), total);
}

static double used(const Reading *reading, const Field *field)
{
    return reading_current(reading, MEMORY_TOTAL) - available(reading, field);
}

static double used_share(const Reading *reading, const Field *field)
{
    return divide(used(reading, field), reading_current(reading, MEMORY_TOTAL));
}

// Of every size where that is known, and never less than those of the default size.
static double huge_bytes(const Reading *reading, const Field *field)
{
    return fmax(reading_current(reading, field->of.columns[0]),
                reading_current(reading, field->of.columns[1]) *
                    reading_current(reading, MEMORY_HUGE_PAGE_SIZE));
}

// The count by kind of page is the complete one, but kernels before 5.8 lack it.
static double scan_rate(const Reading *reading, const Field *)
{
    const double by_reclaimer = reading_delta(reading, MEMORY_BACKGROUND_SCANS) +
                                reading_delta(reading, MEMORY_DIRECT_SCANS);
    return divide(fmax(reading_delta(reading, MEMORY_ALL_SCANS), by_reclaimer), reading->seconds);
}

static double reclaim_rate(const Reading *reading, const Field *)
{
    const double by_reclaimer = reading_delta(reading, MEMORY_STOLEN);
    return divide(fmax(reading_delta(reading, MEMORY_ALL_STOLEN), by_reclaimer), reading->seconds);
}

DEFINE_TABLE(memory, MEMORY_COLUMNS, MEMORY_FIELDS, .help = "Memory, swap and reclaim.",
             .source = "/proc/meminfo", .shape = TABLE_OF_ONE);
