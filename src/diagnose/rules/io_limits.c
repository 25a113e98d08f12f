// A cgroup at its I/O limit waits for a disk that looks idle. The kernel counts no throttling, so
// the sign is a rate that stays at the limit.
#include "diagnose/rules/rules.h"
#include "diagnose/storage/saturation.h"
#include "diagnose/storage/waiters.h"
#include "tables/cgroup.h"
#include "tables/task.h"

// Far above its limit, the I/O is of a kind that is let through, as in v1 that of cgroups below.
static const double most_used_pct = 150;
// This near, it is held even with no task seen to wait, as none is with asynchronous I/O.
static const double sure_used_pct = 97.5;

typedef struct IoLimit {
    const Field *most;
    const Field *used_pct;
    const Field *task_rate;
    const char *what;
} IoLimit;

static const IoLimit io_limits[] = {
    {&cgroup_read_max_bytes_per_s, &cgroup_read_max_pct, &task_read_bytes_per_s, "reading"},
    {&cgroup_write_max_bytes_per_s, &cgroup_write_max_pct, &task_write_bytes_per_s, "writing"},
    {&cgroup_reads_max_per_s, &cgroup_reads_max_pct, &task_read_bytes_per_s, "read requests"},
    {&cgroup_writes_max_per_s, &cgroup_writes_max_pct, &task_write_bytes_per_s, "write requests"},
};

// One that paces itself below its limit does not wait.
static bool is_seen_to_wait(const Inquiry *inquiry, const Reading *cgroup)
{
    const double stall_pct =
        reading_number(recent_reading(inquiry, cgroup), &cgroup_io_pressure_pct);
    const Watched *blocked = &inquiry->watchlist->blocked;
    for (size_t index = 0; index < blocked->readings.count; index++) {
        const Reading *process = process_of(blocked->readings.items[index]);
        if (isnan(stall_pct) && process != NULL && process_is_in(process, cgroup)) {
            return true;
        }
    }
    return stall_pct >= ANY_IO_STALL_PCT;
}

// The kernel lets I/O through in slices of time, so only the mean is steady.
static bool is_held_at(const Inquiry *inquiry, const Reading *cgroup, const IoLimit *limit)
{
    if (!(reading_number(cgroup, limit->used_pct) > 0)) {
        return false;
    }
    const double mean_pct = bucket_mean(recent_values(inquiry, cgroup, limit->used_pct));
    return mean_pct >= inquiry->limit->io_limit_used_pct && mean_pct <= most_used_pct &&
           (mean_pct >= sure_used_pct || is_seen_to_wait(inquiry, cgroup));
}

static void blame_in(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                     const IoLimit *limit)
{
    Tally sources = tally_with_unseen_children(inquiry, limit->task_rate, cgroup);
    if (sources.total > 0) {
        blame_for_share(finding, &sources, "its I/O");
    } else {
        blame_blocked(inquiry, finding, cgroup, 0);
    }
    name_io_waiters(inquiry, finding, cgroup);
}

static void report(const Inquiry *inquiry, const Reading *cgroup, const IoLimit *limit)
{
    Finding finding =
        finding_begin_about(KIND_DISK_SATURATED, SEVERITY_WARNING, cgroup, &cgroup_path);
    buffer_printf(&finding.summary, "An I/O limit holds the %s of %s at %s.", limit->what,
                  cgroup_called(cgroup).text, FIGURE(cgroup, *limit->most));
    blame_in(inquiry, &finding, cgroup, limit);
    finding_cite(&finding, "limit", cgroup, limit->most);
    finding_cite(&finding, "of that used", cgroup, limit->used_pct);
    finding_cite(&finding, "I/O pressure", cgroup, &cgroup_io_pressure_pct);
    finding_advise(&finding, "Raise the limit (io.max, IOReadBandwidthMax= and the like, or the "
                             "container's), unless it is meant to hold this work back.");
    finding_report(inquiry, &finding);
}

void judge_io_limits(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        for (const IoLimit *limit = io_limits; limit < io_limits + LENGTH_OF(io_limits); limit++) {
            if (is_held_at(inquiry, cgroup, limit)) {
                report(inquiry, recent_reading(inquiry, cgroup), limit);
                break;
            }
        }
    }
}
