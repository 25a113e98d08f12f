// A cgroup at its I/O limit waits for a disk that looks idle. The kernel counts no throttling, so
// the sign is a rate that stays at the limit.
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/task.h"

// The rates cover all devices. One far above a limit goes to a device that has none.
static const double MOST_OVERSHOOT = 1.5;

typedef struct IoLimit {
    const Field *most;
    const Field *rate;
    const Field *task_rate;
    const char *what;
} IoLimit;

static const IoLimit io_limits[] = {
    {&cgroup_read_max_bytes_per_s, &cgroup_read_bytes_per_s, &task_read_bytes_per_s, "reading"},
    {&cgroup_write_max_bytes_per_s, &cgroup_write_bytes_per_s, &task_write_bytes_per_s, "writing"},
    {&cgroup_reads_max_per_s, &cgroup_reads_per_s, &task_read_bytes_per_s, "read requests"},
    {&cgroup_writes_max_per_s, &cgroup_writes_per_s, &task_write_bytes_per_s, "write requests"},
};

static bool is_held_at(const Inquiry *inquiry, const Reading *cgroup, const IoLimit *limit)
{
    const double most = reading_number(cgroup, limit->most);
    return most > 0 &&
           persists(inquiry, KIND_DISK_SATURATED, cgroup, limit->rate,
                    most * inquiry->limit->io_limit_used_pct / 100) &&
           recent_trend(inquiry, cgroup, limit->rate).mean <= most * MOST_OVERSHOOT;
}

static void blame_in(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                     const IoLimit *limit)
{
    Tally sources = tally_with_unseen_children(inquiry, limit->task_rate, cgroup);
    if (sources.total > 0) {
        blame_for_share(finding, &sources, "its I/O");
    } else {
        blame_blocked(inquiry, finding, cgroup);
    }
}

static void report(const Inquiry *inquiry, const Reading *cgroup, const IoLimit *limit)
{
    Finding finding =
        finding_begin(KIND_DISK_SATURATED, SEVERITY_WARNING, reading_text(cgroup, &cgroup_path));
    buffer_printf(&finding.summary, "An I/O limit holds the %s of %s at %s.", limit->what,
                  cgroup_called(cgroup).text, FIGURE(cgroup, *limit->most));
    blame_in(inquiry, &finding, cgroup, limit);
    finding_cite(&finding, limit->what, cgroup, limit->rate);
    finding_cite(&finding, "limit", cgroup, limit->most);
    finding_cite(&finding, "I/O pressure", cgroup, &cgroup_io_pressure_pct);
    finding_advise(&finding, "Raise the limit (io.max, IOReadBandwidthMax= and its kin, or the "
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
