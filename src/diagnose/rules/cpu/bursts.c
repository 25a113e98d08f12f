// CPUs that are swamped again and again, each time too briefly for cpu.saturated.
#include "diagnose/culprits/jobs.h"
#include "diagnose/recurrence.h"
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"
#include "tables/task.h"

static const double LOOK_BACK_SECONDS = 60;
// A process that does less over the whole time is not worth a series.
static const double LEAST_NOTABLE_PCT = 0.3;
// The culprits explain this part of the bursts, and are at work in this part of them.
static const double LEAST_EXPLAINED = 0.3;
static const double LEAST_ATTENDANCE = 0.6;
constexpr size_t LEAST_UNEXPLAINED_BURSTS = 5;
static const double LONGEST_SAMPLE_SECONDS = 5;

typedef struct Bursts {
    const Inquiry *inquiry;
    Recurrence recurrence;
    double seconds;       // that each lasts, if it fills the CPUs
    const Sample *period; // from the first on
} Bursts;

static Accompaniment accompaniment_of(const Bursts *bursts, const Reading *row, const Field *field)
{
    Series series =
        window_series(bursts->inquiry->window, row, field, bursts->recurrence.span_buckets);
    const Accompaniment result = recurrence_compare(&bursts->recurrence, &series);
    series_free(&series);
    return result;
}

// What each process adds to a field during a burst, in percent.
static Tally tally_rises(const Bursts *bursts, const Field *field)
{
    const Readings *processes = sample_table(bursts->period, &process_table);
    Tally rises = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (reading_number(process, field) >= LEAST_NOTABLE_PCT) {
            tally_add(&rises, process,
                      accompaniment_of(bursts, process, field).area / bursts->seconds);
        }
    }
    return rises;
}

// Threads that wait during a burst, beyond those that always do.
static double extra_waiting(const Contention *contention, const Tally *waits)
{
    double waiting_pct = 0;
    for (size_t index = 0; index < waits->entries.count; index++) {
        const Leader *waiter = &waits->entries.items[index];
        waiting_pct += has_claim(contention, waiter->reading) ? waiter->score : 0;
    }
    return waiting_pct / 100;
}

// Whether one program is behind most bursts, and not a different one behind each. Long runs that
// begin anew each time are troubles of their own.
static bool has_one_source(const Bursts *bursts, const Tally *users)
{
    Leaders heaviest = {};
    for (size_t index = 0; index < users->entries.count; index++) {
        leaders_offer(&heaviest, users->entries.items[index].reading,
                      users->entries.items[index].score);
    }
    const Reading *first = heaviest.items[0].reading;
    double amount = 0;
    double most_with = 0;
    for (size_t index = 0; first != NULL && index < users->entries.count; index++) {
        const Leader *user = &users->entries.items[index];
        if (row_cell_equals(user->reading->now, first->now, TASK_NAME)) {
            amount += user->score;
            most_with =
                fmax(most_with,
                     (double)accompaniment_of(bursts, user->reading, &task_cpu_pct).with_count);
        }
    }
    const bool is_brief = bursts->seconds < 0.75 * bursts->inquiry->limit->recent_seconds;
    return most_with >= LEAST_ATTENDANCE * (double)bursts->recurrence.bursts.count ||
           (is_brief && bursts->recurrence.is_regular && amount >= LEAST_ATTENDANCE * users->total);
}

// Without exit records, a process that lives for one burst may show only in its parent's total.
static Tally tally_reapers(const Bursts *bursts)
{
    Tally reapers = tally_moved(bursts->period, &task_children_cpu_pct, NULL);
    Tally steady = {.is_inferred = true};
    for (size_t index = 0; index < reapers.entries.count; index++) {
        const Leader *reaper = &reapers.entries.items[index];
        Series reaped = window_series(bursts->inquiry->window, reaper->reading,
                                      &task_children_cpu_pct, bursts->recurrence.span_buckets);
        Recurrence own = recurrence_find(&reaped, bursts->inquiry->limit->cpu_burst_rise_pct);
        if (!adopts_orphans(reaper->reading) &&
            fabs(own.period_seconds / bursts->recurrence.period_seconds - 1) < 0.25) {
            tally_add(&steady, reaper->reading, own.area / bursts->seconds);
        }
        recurrence_free(&own);
        series_free(&reaped);
    }
    tally_free(&reapers);
    return steady;
}

static Finding begin_finding(const Bursts *bursts, double waiting)
{
    const Inquiry *inquiry = bursts->inquiry;
    const Recurrence *recurrence = &bursts->recurrence;
    Finding finding = finding_begin(KIND_CPU_BURSTS, SEVERITY_WARNING, "all CPUs");
    buffer_printf(&finding.summary,
                  "%s are swamped in bursts, for about %s every %s%s: %s threads then wait.",
                  cpus_called(inquiry->latest),
                  QUANTITY(UNIT_SECONDS, round(10 * bursts->seconds) / 10),
                  QUANTITY(UNIT_SECONDS, round(10 * recurrence->period_seconds) / 10),
                  recurrence->is_regular ? "" : " on average", QUANTITY(UNIT_NUMBER, waiting));
    // The more of them are seen, the better the period is known.
    finding.magnitude = waiting * (double)recurrence->bursts.count;
    finding_cite_number(&finding, "period", UNIT_SECONDS, recurrence->period_seconds);
    finding_cite_number(&finding, "bursts", UNIT_COUNT, (double)recurrence->bursts.count);
    finding_cite(&finding, "busy on average", sample_only(bursts->period, &system_table),
                 &system_busy_pct);
    finding.next_step = NEXT_PROFILE;
    finding_advise(&finding, "Spread that work out, renice it, or give it fewer threads.");
    return finding;
}

static void report(const Bursts *bursts, const Contention *contention, Tally *waits, double waiting)
{
    const double cpus = sample_number(bursts->inquiry->latest, &system_cpus);
    Tally users = tally_rises(bursts, &task_cpu_pct);
    bool is_one_trouble = has_one_source(bursts, &users);
    if (users.total < LEAST_EXPLAINED * 100 * cpus) {
        tally_free(&users);
        users = tally_reapers(bursts);
        if (users.total < LEAST_EXPLAINED * 100 * cpus) {
            tally_free(&users);
        }
        is_one_trouble =
            bursts->recurrence.is_regular &&
            (users.total > 0 || bursts->recurrence.bursts.count >= LEAST_UNEXPLAINED_BURSTS);
    }
    if (is_one_trouble) {
        Finding finding = begin_finding(bursts, waiting);
        spare_outnumbered(&users);
        blame_by_name(&finding, &users, "Their source is");
        cite_hottest_function(bursts->inquiry, &finding,
                              fmin(bursts->recurrence.period_seconds, LONGEST_SAMPLE_SECONDS));
        name_waiters(contention, &finding, waits);
        finding_report(bursts->inquiry, &finding);
    }
    tally_free(&users);
}

// Returns whether the field has bursts that make threads wait.
static bool judge_bursts_in(const Inquiry *inquiry, const Field *field)
{
    Series series = window_series(inquiry->window, NULL, field,
                                  window_count_within(inquiry->window, LOOK_BACK_SECONDS));
    Bursts bursts = {inquiry, recurrence_find(&series, inquiry->limit->cpu_burst_rise_pct)};
    series_free(&series);
    // In less time, any unsteady load has a few peaks at even gaps.
    if (bursts.recurrence.bursts.count == 0 ||
        bursts.recurrence.span_seconds < 2 * inquiry->limit->recent_seconds) {
        recurrence_free(&bursts.recurrence);
        return false;
    }
    bursts.seconds = bursts.recurrence.area / (100 - bursts.recurrence.floor);
    bursts.period = last_period(inquiry, bursts.recurrence.span_seconds);
    Contention contention = contention_of(inquiry, NULL);
    Tally waits = tally_rises(&bursts, &task_run_wait_pct);
    const double waiting = extra_waiting(&contention, &waits);
    const bool has_queue =
        reaches(inquiry, KIND_CPU_BURSTS, waiting / sample_number(inquiry->latest, &system_cpus),
                inquiry->limit->cpu_waiting_per_cpu);
    if (has_queue) {
        report(&bursts, &contention, &waits, waiting);
    }
    tally_free(&waits);
    contention_free(&contention);
    recurrence_free(&bursts.recurrence);
    return has_queue;
}

// Where the CPUs are always busy, only the pressure shows the bursts.
void judge_bursts(const Inquiry *inquiry)
{
    const Field *const fields[] = {&system_busy_pct, &system_cpu_pressure_pct};
    const bool stands = episodes_have(inquiry->episodes, KIND_CPU_BURSTS);
    for (size_t index = 0; index < LENGTH_OF(fields); index++) {
        const bool may_burst = stands || sample_number(inquiry->latest, fields[index]) >=
                                             inquiry->limit->cpu_burst_rise_pct;
        if (may_burst && judge_bursts_in(inquiry, fields[index])) {
            return;
        }
    }
}
