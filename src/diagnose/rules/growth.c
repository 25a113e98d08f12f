#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

// Each half of the time must have this part of the growth: one leap is no trend.
static const double LEAST_HALF = 0.2;
// With less than this part of what it could have, a process may well level off in time.
static const double LEAST_FILL = 0.1;
// The same for one that has just started, and is loading what it needs.
static const double LEAST_STARTUP_FILL = 0.8;

// Bytes a second, or 0 unless it grew all through that time and is at its peak.
static double steady_growth(const Inquiry *inquiry, const Reading *process, double seconds)
{
    double rates[WINDOW_MAX_SAMPLES];
    const size_t count = window_count_within(inquiry->window, seconds);
    window_series(inquiry->window, process, &task_res_growth_bytes_per_s, rates, count);
    double halves[2] = {};
    for (size_t index = 0; index < count; index++) {
        halves[2 * index >= count] += known_or_zero(rates[index]);
    }
    const Trend size = window_trend(inquiry->window, process, &task_res_bytes, seconds);
    const double rate = divide(size.last - size.first, size.seconds);
    const bool is_steady = fmin(halves[0], halves[1]) >= LEAST_HALF * (halves[0] + halves[1]) &&
                           size.count == count && size.last >= size.highest;
    return is_steady &&
                   reaches(inquiry, KIND_MEMORY_GROWTH, rate, inquiry->limit->growth_bytes_per_s)
               ? rate
               : 0;
}

// A trend takes three intervals, however long they are.
static double time_to_watch(const Inquiry *inquiry, double seconds)
{
    return fmax(seconds, 3 * sample_seconds(inquiry->latest));
}

// `cgroup` is NULL where the machine's memory ends first.
static void foretell(Finding *finding, const Sample *sample, const Reading *cgroup, double seconds)
{
    const bool can_swap = cgroup == NULL && sample_number(sample, &memory_swap_free_bytes) > 0;
    buffer_printf(&finding->summary, " At this rate %s %s in %s.",
                  cgroup != NULL ? cgroup_called(cgroup).text : machine_called(sample),
                  can_swap ? "has to swap" : "runs out of memory", QUANTITY(UNIT_SECONDS, seconds));
}

static void judge_process(const Inquiry *inquiry, const Reading *process)
{
    const Thresholds *limit = inquiry->limit;
    const double lately =
        steady_growth(inquiry, process, time_to_watch(inquiry, limit->recent_seconds));
    const double long_run =
        steady_growth(inquiry, process, time_to_watch(inquiry, limit->growth_seconds));
    const double rate = long_run > 0 ? long_run : lately;
    if (rate == 0 || is_usetop(process)) {
        return;
    }
    const Reading *cgroup = memory_limit_over(process);
    const double room_in_cgroup =
        at_least_zero(own_memory_limit(cgroup) - reading_number(cgroup, &cgroup_held_bytes));
    const double room =
        fmin(sample_number(inquiry->latest, &memory_available_bytes), room_in_cgroup);
    const double size = reading_number(process, &task_res_bytes);
    const bool is_starting = reading_number(process, &task_age_seconds) < limit->startup_seconds;
    const bool is_urgent = room / rate < limit->exhaustion_seconds &&
                           size >= (is_starting ? LEAST_STARTUP_FILL : LEAST_FILL) * (size + room);
    if (!is_urgent && long_run == 0) {
        return;
    }

    const Blame called = task_called(process);
    Finding finding =
        finding_begin(KIND_MEMORY_GROWTH, is_urgent ? SEVERITY_WARNING : SEVERITY_NOTE, called.who);
    finding.magnitude = rate;
    blame_process(&finding, process);
    buffer_printf(&finding.summary, "%s grows steadily, by %s.", called.who,
                  QUANTITY(UNIT_BYTES_PER_SECOND, rate));
    if (is_starting && !is_urgent) {
        buffer_append_string(&finding.summary, " It has only just started.");
    } else if (!isnan(room)) {
        foretell(&finding, inquiry->latest, room == room_in_cgroup ? cgroup : NULL, room / rate);
    }
    finding_cite(&finding, "resident", process, &task_res_bytes);
    finding_cite_number(&finding, "room left", UNIT_BYTES, room);
    finding_cite(&finding, "running for", process, &task_age_seconds);
    finding_advise(&finding, "A cache that fills levels off, and a leak does not. See what grows: "
                             "pmap -x PID.");
    finding_report(inquiry, &finding);
}

void judge_growth(const Inquiry *inquiry)
{
    const Readings *processes = sample_table(inquiry->latest, &process_table);
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (process->before != NULL &&
            row_number(process->now, TASK_RESIDENT) > row_number(process->before, TASK_RESIDENT) &&
            reaches(inquiry, KIND_MEMORY_GROWTH,
                    reading_number(process, &task_res_growth_bytes_per_s),
                    inquiry->limit->growth_bytes_per_s)) {
            judge_process(inquiry, process);
        }
    }
}
