#include "collectors/probes/counters/counters.h"

#include "collectors/probes/counters/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Counter {
    CounterEvent event;
    CounterState state;
    PerfEvents kinds[MAX_CORE_KINDS]; // one set for each kind of core that has the event
    size_t kind_count;
} Counter;

typedef struct Counters {
    ProbeTarget target;
    ARRAY_OF(Counter) all;
    Counter canary; // of a command: every program that is really measured has page faults
    bool is_user_only;
    size_t refused_threads;
} Counters;

static CoreKinds kinds_for(const CounterEvent *event)
{
    const bool is_generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
    return is_generic ? core_kinds_read(EVENT_SOURCES) : (CoreKinds){.count = 1};
}

static bool means_unsupported(int error_number)
{
    return error_number == ENOENT || error_number == EOPNOTSUPP || error_number == EINVAL ||
           error_number == ENODEV || error_number == ENXIO || error_number == EBUSY;
}

// False after a failure that no event would escape; errno says which.
static bool open_counter(Counters *counters, Counter *counter, const PerfScope *scope)
{
    const CoreKinds kinds = kinds_for(&counter->event);
    counter->state = COUNTER_NOT_SUPPORTED;
    for (size_t index = 0; index < kinds.count; index++) {
        struct perf_event_attr attributes = counter_attributes(&counter->event);
        attributes.config |= kinds.config_bits[index];
        PerfEvents *events = &counter->kinds[counter->kind_count];
        if (perf_events_open(events, attributes, scope, false)) {
            const bool is_blind = events->is_user_only && counter_needs_kernel(&counter->event);
            counter->state = is_blind ? COUNTER_NOT_PERMITTED : COUNTER_COUNTED;
            counter->kind_count++;
            counters->is_user_only |= events->is_user_only;
            counters->refused_threads = events->refused_threads;
        } else if (errno == EINVAL && events->is_user_only && attributes.type >= PERF_TYPE_MAX) {
            counter->state = COUNTER_NOT_PERMITTED; // Its source cannot leave the kernel out.
        } else if (!means_unsupported(errno)) {
            return false;
        }
    }
    return true;
}

static void close_counter(Counter *counter)
{
    for (size_t index = 0; index < counter->kind_count; index++) {
        perf_events_close(&counter->kinds[index]);
    }
}

bool counter_is_supported(const CounterEvent *event)
{
    pid_t self = getpid();
    const PerfScope scope = {{self, self}, {&self, 1, 1}};
    Counter counter = {*event};
    const bool is_open = open_counter(&(Counters){}, &counter, &scope);
    close_counter(&counter);
    return is_open && counter.state != COUNTER_NOT_SUPPORTED;
}

static void stop(void *state)
{
    Counters *counters = state;
    for (size_t index = 0; index < counters->all.count; index++) {
        close_counter(&counters->all.items[index]);
    }
    close_counter(&counters->canary);
    free(counters->all.items);
    free(counters);
}

static bool open_all(Counters *counters, const CounterSettings *settings, const PerfScope *scope)
{
    counters->canary.event =
        (CounterEvent){.type = PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS}};
    if (scope->target.awaits_exec && !open_counter(counters, &counters->canary, scope)) {
        return false;
    }
    for (size_t index = 0; index < settings->count; index++) {
        ARRAY_PUSH(&counters->all, (Counter){settings->events[index]});
        if (!open_counter(counters, &counters->all.items[index], scope)) {
            return false;
        }
    }
    for (size_t index = 0; index < settings->count; index++) {
        const Counter *counter = &counters->all.items[index];
        for (size_t kind = 0; kind < counter->kind_count; kind++) {
            perf_events_enable(&counter->kinds[kind], scope);
        }
    }
    return true;
}

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
    if (settings == NULL) {
        fail(error, "no event is given");
        return NULL;
    }
    Counters *counters = NEW(Counters);
    counters->target = *target;
    PerfScope scope = perf_scope_of(target);
    if (!open_all(counters, settings, &scope)) {
        perf_explain_failure(target, error);
        stop(counters);
        counters = NULL;
    }
    free(scope.threads.items);
    return counters;
}

static CounterTotal read_counter(const Counter *counter, bool follows_threads)
{
    CounterTotal total = {&counter->event, counter->state};
    for (size_t kind = 0; kind < counter->kind_count; kind++) {
        const PerfEvents *events = &counter->kinds[kind];
        for (size_t index = 0; index < events->all.count; index++) {
            CounterRead part;
            if (read(events->all.items[index].descriptor, &part, sizeof part) == sizeof part) {
                // A thread's time is in the events of every kind of core, and must count once.
                part.enabled_nanoseconds *= kind == 0 || !follows_threads;
                counter_total_add(&total, part);
            }
        }
    }
    return total;
}

static void add_results(void *state, ProbeResults *results)
{
    const Counters *counters = state;
    CounterTotal *totals = allocate_zeroed(counters->all.count, sizeof *totals);
    const bool was_detached =
        counters->target.awaits_exec && read_counter(&counters->canary, true).sum.value == 0;
    for (size_t index = 0; index < counters->all.count; index++) {
        CounterTotal *total = &totals[index];
        *total = read_counter(&counters->all.items[index], counters->target.pid != 0);
        if (was_detached && total->state == COUNTER_COUNTED) {
            total->state = COUNTER_NOT_PERMITTED;
        }
    }
    counters_summarise(totals, counters->all.count, &counters->target, results);
    free(totals);
    if (was_detached) {
        probe_results_note(results, PERF_DETACHED_NOTE);
    } else if (counters->is_user_only) {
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
