#include "diagnose/storage/saturation.h"

#include "diagnose/storage/arrays.h"
#include "tables/system.h"

#include <stdlib.h>

// Some kernels count a disk as busy only when a request starts or ends.
static bool hangs_unseen(const Inquiry *inquiry, const Reading *disk)
{
    return completes_nothing(disk) &&
           sample_seconds(recent_period(inquiry)) >= inquiry->limit->blocked_seconds &&
           completes_nothing(recent_reading(inquiry, disk)) &&
           bucket_lowest(recent_values(inquiry, disk, &disk_in_flight)) > 0;
}

bool disk_can_saturate(const Reading *disk)
{
    const int64_t kind = row_signed(disk->now, DISK_KIND);
    return kind != DISK_KIND_PARTITION && kind != DISK_KIND_MEMORY &&
           !row_knows(disk->now, DISK_IS_EMPTY);
}

bool disk_is_busy(const Inquiry *inquiry, const Reading *disk)
{
    const Thresholds *limit = inquiry->limit;
    if (!disk_can_saturate(disk)) {
        return false;
    }
    if (disk->now == disk->before) {
        return hangs_unseen(inquiry, disk);
    }
    return persists(inquiry, KIND_DISK_SATURATED, disk, &disk_busy_pct, limit->disk_busy_pct) ||
           (persists(inquiry, KIND_DISK_SATURATED, disk, &disk_busy_pct, limit->disk_burst_pct) &&
            persists(inquiry, KIND_DISK_SATURATED, disk, &disk_queue_length,
                     limit->disk_queue_length)) ||
           hangs_unseen(inquiry, disk);
}

static bool is_quick(const Inquiry *inquiry, const Reading *disk)
{
    return !completes_nothing(disk) &&
           !(reading_number(disk, &disk_await_seconds) >= inquiry->limit->disk_quick_await_seconds);
}

// Pressure is the whole machine's, and is not held against a quick disk while a slow one is busy.
static double stall_pct_for(const Inquiry *inquiry, const DiskList *busy, const Reading *disk)
{
    for (size_t index = 0; is_quick(inquiry, disk) && index < busy->count; index++) {
        if (!is_quick(inquiry, busy->items[index])) {
            return 0;
        }
    }
    return sample_number(recent_period(inquiry), &system_io_pressure_pct);
}

// Nobody waits for an array's own reads and writes, only for the requests that they hold up.
static bool syncs_unfelt(const Inquiry *inquiry, const Reading *disk, double stall_pct)
{
    return !(stall_pct >= ANY_IO_STALL_PCT) && is_mostly_syncing(disk) &&
           !(reading_number(syncing_array_around(disk), &disk_await_seconds) >=
             inquiry->limit->disk_await_seconds);
}

// An SSD that is never idle and has a queue can be far from its limit. It takes slow requests, or
// tasks that stall.
Severity saturation_severity(const Inquiry *inquiry, const DiskList *busy, const Reading *disk)
{
    const Thresholds *limit = inquiry->limit;
    const double queue = reading_number(disk, &disk_queue_length);
    const double await = reading_number(disk, &disk_await_seconds);
    if (completes_nothing(disk) || await >= limit->disk_critical_await_seconds) {
        return SEVERITY_CRITICAL;
    }
    const double stall_pct = stall_pct_for(inquiry, busy, disk);
    const double queued_await = stall_pct < ANY_IO_STALL_PCT ? limit->disk_unfelt_await_seconds
                                                             : limit->disk_quick_await_seconds;
    const bool is_saturated =
        (reaches_for(inquiry, KIND_DISK_SATURATED, disk, queue, limit->disk_queue_length) &&
         reaches_for(inquiry, KIND_DISK_SATURATED, disk, await, queued_await)) ||
        reaches_for(inquiry, KIND_DISK_SATURATED, disk, await, limit->disk_await_seconds) ||
        (queue >= ANY_QUEUE &&
         reaches_for(inquiry, KIND_DISK_SATURATED, disk, stall_pct, limit->disk_stall_pct));
    return is_saturated && !syncs_unfelt(inquiry, disk, stall_pct) ? SEVERITY_WARNING
                                                                   : SEVERITY_NOTE;
}

Strain strain_from(const Inquiry *inquiry, Transfers transfers)
{
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    DiskList busy = {};
    for (size_t index = 0; index < disks->moved_count; index++) {
        if (disk_is_busy(inquiry, moved_reading(disks, index))) {
            ARRAY_PUSH(&busy, recent_reading(inquiry, moved_reading(disks, index)));
        }
    }
    Strain worst = STRAIN_NONE;
    for (size_t index = 0; worst < STRAIN_SATURATED && index < busy.count; index++) {
        const Reading *disk = busy.items[index];
        if (is_most_of_load(transfers, disk)) {
            worst = saturation_severity(inquiry, &busy, disk) > SEVERITY_NOTE ? STRAIN_SATURATED
                                                                              : STRAIN_BUSY;
        }
    }
    free(busy.items);
    return worst;
}
