#include "collectors/probes/timers/timers.h"

#include "base/clock.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/ranking.h"
#include "collectors/probes/timers/function_names.h"
#include "collectors/probes/timers/layout.h"
#include "collectors/probes/timers/rhythm.h"
#include "collectors/probes/timers/timers.skel.h"
#include "model/format.h"
#include "tables/probes/timer.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    SWEEP_SECONDS = 2,
    MOST_DEPARTED = 1024,
};

typedef struct KeyedSeries {
    SeriesKey key;
    TimerSeries series;
} KeyedSeries;

typedef struct Timers {
    struct timers_bpf *program;
    bool has_target;
    KernelSymbols symbols; // read only where the kernel does not name its functions
    // The series of processes that have exited leave the kernel's table, and are merged by name.
    KeyMap departed;
    uint64_t forgotten_expiries;
    int64_t sweep_nanoseconds;
    ARRAY_OF(KeyedSeries) leaving;
    RankedRows rows;
    bool has_kernel_timers; // among the rows
} Timers;

static void stop(void *state)
{
    Timers *timers = state;
    timers_bpf__destroy(timers->program);
    kernel_symbols_free(&timers->symbols);
    key_map_free(&timers->departed, free);
    free(timers->leaving.items);
    free(timers);
}

static bool attach(Timers *timers, const ProbeTarget *target, Error *error)
{
    struct timers_bpf *program = timers->program;
    const bool names_functions = bpf_kernel_has_helper(BPF_PROG_TYPE_TRACEPOINT, BPF_FUNC_strncmp);
    program->rodata->kernel_names_functions = names_functions;
    return bpf_probe_start(program->skeleton, target, error) &&
           (names_functions ||
            function_roles_enter(&timers->symbols, bpf_map__fd(program->maps.callbacks), error));
}

static void *start(const ProbeTarget *target, const void *, Error *error)
{
    if (!bpf_check(error)) {
        return NULL;
    }
    Timers *timers = NEW(Timers);
    timers->has_target = target->pid != 0;
    timers->program = allocation_checked(timers_bpf__open());
    if (!attach(timers, target, error)) {
        stop(timers);
        return NULL;
    }
    timers->program->bss->is_armed = true;
    return timers;
}

static Key key_of(const SeriesKey *key)
{
    return (Key){span_hash((Span){(const char *)key, sizeof *key})};
}

static void find_leaving(const void *key, const void *value, void *context)
{
    const SeriesKey *series = key;
    Timers *timers = context;
    if (series->owner.pid != 0 && task_is_gone((pid_t)series->owner.pid)) {
        ARRAY_PUSH(&timers->leaving, (KeyedSeries){*series, *(const TimerSeries *)value});
    }
}

static int by_first_expiry(const void *left, const void *right)
{
    return COMPARE(((const KeyedSeries *)left)->series.first,
                   ((const KeyedSeries *)right)->series.first);
}

// A script's `sleep 300` is a new process each time, so the gap between two is an interval too.
static void merge_series(TimerSeries *sum, const TimerSeries *part)
{
    if (part->count == 1 && part->first > sum->last) {
        histogram_add(&sum->intervals, (part->first - sum->last) / INTERVAL_SCALE);
    }
    histogram_merge(&sum->intervals, &part->intervals);
    sum->count += part->count;
    sum->last = MAX(sum->last, part->last);
    sum->run_nanoseconds += part->run_nanoseconds;
    sum->longest_run_nanoseconds = MAX(sum->longest_run_nanoseconds, part->longest_run_nanoseconds);
}

static void keep_departed(Timers *timers, const KeyedSeries *leaving)
{
    SeriesKey by_name = leaving->key;
    by_name.owner.pid = 0;
    KeyedSeries *kept = key_map_get(&timers->departed, key_of(&by_name));
    if (kept != NULL) {
        kept->key = by_name;
        merge_series(&kept->series, &leaving->series);
    } else if (timers->departed.count < MOST_DEPARTED) {
        kept = NEW(KeyedSeries);
        *kept = *leaving;
        key_map_put(&timers->departed, key_of(&by_name), kept);
    } else {
        timers->forgotten_expiries += leaving->series.count;
    }
}

static void sweep(Timers *timers)
{
    const struct bpf_map *all_series = timers->program->maps.all_series;
    timers->leaving.count = 0;
    bpf_map_visit(all_series, find_leaving, timers);
    ARRAY_SORT(&timers->leaving, by_first_expiry);
    for (size_t index = 0; index < timers->leaving.count; index++) {
        keep_departed(timers, &timers->leaving.items[index]);
        bpf_map_delete_elem(bpf_map__fd(all_series), &timers->leaving.items[index].key);
    }
    timers->sweep_nanoseconds =
        clock_monotonic_nanoseconds() + SWEEP_SECONDS * NANOSECONDS_PER_SECOND;
}

static void pump(void *state)
{
    Timers *timers = state;
    if (clock_monotonic_nanoseconds() >= timers->sweep_nanoseconds) {
        sweep(timers);
    }
}

static void name_series(Timers *timers, const SeriesKey *key, Row *row)
{
    static const char *const kinds[] = {
        [ROLE_HRTIMER] = "hrtimer", [ROLE_TIMER] = "timer",   [ROLE_WORK] = "work",
        [ROLE_SLEEP] = "sleep",     [ROLE_TIMEOUT] = "sleep", [ROLE_TIMERFD] = "timerfd",
        [ROLE_POSIX] = "posix",     [ROLE_ITIMER] = "itimer",
    };
    Callback callback;
    if (bpf_map_lookup_elem(bpf_map__fd(timers->program->maps.callbacks), &key->function,
                            &callback) == 0) {
        if (callback.name[0] == '\0') {
            function_name_write(&timers->symbols, key->function, callback.name,
                                sizeof callback.name);
        }
        timers->has_kernel_timers |= !role_is_started_by_task(callback.role);
        row_set_string(row, TIMER_KIND, kinds[callback.role]);
        row_set_text(row, TIMER_FUNCTION, (Span){callback.name, sizeof callback.name});
    }
    if (key->owner.pid != 0) {
        row_set(row, TIMER_PID, key->owner.pid);
    }
    if (key->owner.name[0] != '\0') {
        row_set_text(row, TIMER_OWNER, (Span){key->owner.name, sizeof key->owner.name});
    }
}

static void gather_series(const void *key, const void *value, void *context)
{
    const TimerSeries *series = value;
    Timers *timers = context;
    if (series->count == 0) {
        return;
    }
    Row *row = row_new(&timer_table, (Key){key_of(key).major, series->first});
    name_series(timers, key, row);
    row_set(row, TIMER_COUNT, series->count);
    row_set(row, TIMER_AGO, (uint64_t)clock_monotonic_nanoseconds() - series->last);
    if (series->run_nanoseconds > 0) {
        row_set(row, TIMER_RUN, series->run_nanoseconds);
        row_set(row, TIMER_LONGEST_RUN, series->longest_run_nanoseconds);
    }
    if (histogram_count(&series->intervals) > 0) {
        const Rhythm rhythm = rhythm_of(&series->intervals);
        row_set(row, TIMER_PERIOD, rhythm.period * INTERVAL_SCALE);
        row_set_real(row, TIMER_REGULAR_SHARE, rhythm.regular_share);
        row_set(row, TIMER_SHORTEST, ~series->intervals.shortest_inverted * INTERVAL_SCALE);
        row_set(row, TIMER_LONGEST, series->intervals.longest_nanoseconds * INTERVAL_SCALE);
    }
    ARRAY_PUSH(&timers->rows, row);
}

// These were set before the probe began, and nobody has read them since.
static void gather_unowned_timerfds(Timers *timers)
{
    const int64_t count = timers->program->bss->unowned_timerfds;
    if (count > 0 && !timers->has_target) {
        Row *row = row_new(&timer_table, (Key){});
        row_set_string(row, TIMER_KIND, "timerfd");
        row_set_string(row, TIMER_FUNCTION, "timerfd_tmrproc");
        row_set_signed(row, TIMER_COUNT, count);
        ARRAY_PUSH(&timers->rows, row);
    }
}

static void note_unreported_turns(const Timers *timers, ProbeResults *results)
{
    const uint64_t turns = timers->program->bss->unreported_turns;
    if (turns > 0 && timers->has_kernel_timers) {
        probe_results_note(results,
                           "The kernel reported nothing during %s %s on a CPU. Any of its own "
                           "timers that expired then are missing.",
                           format_quantity(UNIT_COUNT, (double)turns).text,
                           turns == 1 ? "turn of a task" : "turns of tasks");
    }
}

static void add_results(void *state, ProbeResults *results)
{
    Timers *timers = state;
    sweep(timers);
    timers->rows = (RankedRows){};
    bpf_map_visit(timers->program->maps.all_series, gather_series, timers);
    size_t cursor = 0;
    for (const KeyedSeries *kept; (kept = key_map_next(&timers->departed, &cursor)) != NULL;) {
        gather_series(&kept->key, &kept->series, timers);
    }
    gather_unowned_timerfds(timers);
    if (timers->rows.count == 0) {
        probe_results_note(results, "No timer expired.");
    }
    ranking_results(&timers->rows, &timer_table, TIMER_PERIOD, results);
    note_lost_events(results, timers->program->bss->crowded_out + timers->forgotten_expiries,
                     "the table of timers was full");
    note_missed_events(results, timers->program->obj);
    note_unreported_turns(timers, results);
}

const Probe timers_probe = {
    .name = "timers",
    .tables = {&timer_table},
    .start = start,
    .pump = pump,
    .results = add_results,
    .stop = stop,
};
