#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

// With less than this part of what it could have, a process may well level off in time.
static const double LEAST_FILL = 0.1;
// The same for one that has just started, and is loading what it needs.
static const double LEAST_STARTUP_FILL = 0.8;

// Growth counts from a process's first change, which can come a little after the watch began.
static const double LEAST_PART_OF_WATCH = 0.7;
// Growth that ends by itself within this time was a cache filling, or the first tooth of a saw.
static const double TENTATIVE_SECONDS = 60;

// `cgroup` is NULL where the machine's memory ends first.
static void foretell(Finding *finding, const Sample *sample, const Reading *cgroup, double seconds)
{
    const bool can_swap = cgroup == NULL && sample_number(sample, &memory_swap_free_bytes) > 0;
    buffer_printf(&finding->summary, " At this rate %s %s in %s.",
                  cgroup != NULL ? cgroup_called(cgroup).text : machine_called(sample),
                  can_swap ? "has to swap" : "runs out of memory", QUANTITY(UNIT_SECONDS, seconds));
}

// A watch that ends sooner than growth_seconds goes by what it has seen, if that is as much growth.
static bool has_lasted(const Inquiry *inquiry, const GrowingProcess *growing)
{
    const Thresholds *limit = inquiry->limit;
    if (growing->seconds + sample_seconds(inquiry->latest) / 2 >= limit->growth_seconds) {
        return true;
    }
    const double watched_seconds = window_seconds_within(inquiry->window, limit->growth_seconds);
    return inquiry->may_end_soon && growing->seconds >= LEAST_PART_OF_WATCH * watched_seconds &&
           growing->bytes_per_s * watched_seconds >=
               limit->growth_bytes_per_s * limit->growth_seconds;
}

static void judge_process(const Inquiry *inquiry, const Reading *process,
                          const GrowingProcess *growing)
{
    const Thresholds *limit = inquiry->limit;
    const double rate = growing->bytes_per_s;
    const Reading *cgroup = memory_limit_over(process);
    const double room_in_cgroup =
        at_least_zero(own_memory_limit(cgroup) - reading_number(cgroup, &cgroup_held_bytes));
    const double room =
        fmin(sample_number(inquiry->latest, &memory_available_bytes), room_in_cgroup);
    const double size = reading_number(process, &task_own_bytes);
    const bool is_starting = reading_number(process, &task_age_seconds) < limit->startup_seconds;
    const bool is_urgent = room / rate < limit->exhaustion_seconds &&
                           size >= (is_starting ? LEAST_STARTUP_FILL : LEAST_FILL) * (size + room);
    if (!is_urgent && !has_lasted(inquiry, growing)) {
        return;
    }

    const Blame called = task_called(process);
    Finding finding =
        finding_begin(KIND_MEMORY_GROWTH, is_urgent ? SEVERITY_WARNING : SEVERITY_NOTE, called.who);
    finding.magnitude = rate;
    finding.is_tentative = !is_urgent && growing->seconds < TENTATIVE_SECONDS;
    blame_process(&finding, process);
    buffer_printf(&finding.summary, "%s grows steadily, by %s.", called.who,
                  QUANTITY(UNIT_BYTES_PER_SECOND, rate));
    if (is_starting && !is_urgent) {
        buffer_append_string(&finding.summary, " It has only just started.");
    } else if (!isnan(room)) {
        foretell(&finding, inquiry->latest, room == room_in_cgroup ? cgroup : NULL, room / rate);
    }
    finding_cite(&finding, "resident", process, &task_res_bytes);
    finding_cite(&finding, "its own", process, &task_own_bytes);
    finding_cite_number(&finding, "growing for", UNIT_SECONDS, growing->seconds);
    finding_cite_number(&finding, "room left", UNIT_BYTES, room);
    finding_cite(&finding, "running for", process, &task_age_seconds);
    finding_suggest(&finding, "See what grows: pmap -x PID.");
    finding_advise(&finding, "A cache that fills levels off, and a leak does not.");
    finding_report(inquiry, &finding);
}

void judge_growth(const Inquiry *inquiry)
{
    for (size_t index = 0; index < inquiry->growth->growing.count; index++) {
        const GrowingProcess *growing = &inquiry->growth->growing.items[index];
        const Reading *process = sample_find(inquiry->latest, &process_table, growing->process);
        if (process != NULL && !has_ended(process) && !is_usetop(process)) {
            judge_process(inquiry, process, growing);
        }
    }
}
