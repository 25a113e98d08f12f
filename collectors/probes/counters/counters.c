#include "collectors/probes/counters/counters.h"

#include "base/clock.h"
#include "collectors/probes/counters/batch.h"
#include "collectors/probes/perf/spare_table.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct PlacedBatch {
    CounterBatch batch;
    SpareTable *spare; // NULL where usetop's own descriptors serve
} PlacedBatch;

typedef struct Counters {
    const CounterSettings *settings;
    PerfScope scope;
    ARRAY_OF(PlacedBatch) batches;
    size_t refused_threads;
    int64_t enabling_nanoseconds;
} Counters;

// Returns how long it took.
static int64_t run_on_each(Counters *counters, void (*job)(void *batch))
{
    const int64_t start = clock_monotonic_nanoseconds();
    for (size_t index = 0; index < counters->batches.count; index++) {
        PlacedBatch *placed = &counters->batches.items[index];
        spare_table_run(placed->spare, job, &placed->batch);
    }
    return clock_monotonic_nanoseconds() - start;
}

static void close_batch(PlacedBatch *placed)
{
    const int error_number = errno;
    spare_table_run(placed->spare, counter_batch_close, &placed->batch);
    spare_table_close(placed->spare);
    errno = error_number;
}

static void stop(void *state)
{
    Counters *counters = state;
    for (size_t index = 0; index < counters->batches.count; index++) {
        close_batch(&counters->batches.items[index]);
    }
    free(counters->batches.items);
    free(counters->scope.threads.items);
    free(counters);
}

// It is no failure if all of these threads have exited, or are descendants of other users.
static bool add_batch(Counters *counters, PidList threads, bool needs_spare)
{
    PlacedBatch placed = {{counters->settings, {counters->scope.target, threads}}};
    if (needs_spare && (placed.spare = spare_table_open()) == NULL) {
        return false;
    }
    spare_table_run(placed.spare, counter_batch_open, &placed.batch);
    if (placed.batch.is_open) {
        counters->refused_threads += placed.batch.refused_threads;
        ARRAY_PUSH(&counters->batches, placed);
        return true;
    }
    close_batch(&placed);
    if (perf_is_refusal(errno) && counters->batches.count > 0) {
        counters->refused_threads += threads.count;
        return true;
    }
    return errno == ESRCH;
}

static bool open_all(Counters *counters)
{
    const PidList *threads = &counters->scope.threads;
    const size_t most_threads =
        MAX(spare_table_room() / MAX(counters_descriptors(counters->settings), 1), 1);
    const bool needs_spare = threads->count > MAX(most_threads / 2, 1);
    size_t placed = 0;
    do {
        const size_t count = MIN(threads->count - placed, most_threads);
        if (!add_batch(counters, (PidList){count > 0 ? threads->items + placed : NULL, count},
                       needs_spare)) {
            return false;
        }
        placed += count;
    } while (placed < threads->count);
    return counters->batches.count > 0;
}

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
    if (settings == NULL) {
        fail(error, "no event is given");
        return NULL;
    }
    Counters *counters = NEW(Counters);
    *counters = (Counters){settings, perf_scope_of(target)};
    if (!open_all(counters)) {
        perf_explain_failure(target, error);
        stop(counters);
        return NULL;
    }
    counters->enabling_nanoseconds = run_on_each(counters, counter_batch_enable);
    return counters;
}

static CounterTotal total_of(const Counters *counters, size_t event, bool was_detached)
{
    const Counter *first = &counters->batches.items[0].batch.all.items[event];
    CounterTotal total = {&first->event, first->state};
    for (size_t index = 0; index < counters->batches.count; index++) {
        counter_total_add(&total, counters->batches.items[index].batch.all.items[event].sum);
    }
    if (was_detached && total.state == COUNTER_COUNTED) {
        total.state = COUNTER_NOT_PERMITTED;
    }
    return total;
}

static void add_results(void *state, ProbeResults *results)
{
    Counters *counters = state;
    const ProbeTarget *target = &counters->scope.target;
    const CounterBatch *first = &counters->batches.items[0].batch;
    // Thousands of counters take a while to switch on and to read, and count meanwhile.
    const int64_t reading_nanoseconds = run_on_each(counters, counter_batch_read);
    results->seconds +=
        seconds_from_nanoseconds(counters->enabling_nanoseconds + reading_nanoseconds) / 2;

    const bool was_detached = target->awaits_exec && first->canary.sum.value == 0;
    CounterTotal *totals = allocate_zeroed(first->all.count, sizeof *totals);
    for (size_t index = 0; index < first->all.count; index++) {
        totals[index] = total_of(counters, index, was_detached);
    }
    counters_summarise(totals, first->all.count, target, results);
    free(totals);
    if (was_detached) {
        probe_results_note(results, PERF_DETACHED_NOTE);
    } else if (first->is_user_only) {
        probe_results_note(results,
                           "Events in the kernel are left out: they need " PERF_KERNEL_NEEDS ".");
    }
    perf_note_refused_threads(results, counters->refused_threads);
}

const Probe counters_probe = {
    .name = "counters",
    .tables = {&counter_table, &efficiency_table},
    .start = start,
    .results = add_results,
    .stop = stop,
};
