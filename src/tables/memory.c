#include "tables/memory.h"

#include "model/evaluate.h"
#include "tables/define.h"

// Free memory stands in where the kernel's estimate is missing or impossible, as in free(1).
// That estimate knows nothing of ZFS, whose cache shrinks on demand down to a floor.
static double available(const Reading *reading, const Field *)
{
    const double total = reading_current(reading, MEMORY_TOTAL);
    double bytes = reading_current(reading, MEMORY_AVAILABLE);
    if (isnan(bytes) || bytes == 0 || bytes > total) {
        bytes = reading_current(reading, MEMORY_FREE);
    }
    const double zfs_surplus = reading_current(reading, MEMORY_ZFS_CACHE) -
                               reading_current(reading, MEMORY_ZFS_CACHE_FLOOR);
    return at_most(bytes + at_least_zero(known_or_zero(zfs_surplus)), total);
}

static double used(const Reading *reading, const Field *field)
{
    return reading_current(reading, MEMORY_TOTAL) - available(reading, field);
}

static double used_share(const Reading *reading, const Field *field)
{
    return divide(used(reading, field), reading_current(reading, MEMORY_TOTAL));
}

static double huge_bytes(const Reading *reading, const Field *field)
{
    return reading_current(reading, field->of.columns[0]) *
           reading_current(reading, MEMORY_HUGE_PAGE_SIZE);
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
