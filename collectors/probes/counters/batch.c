#include "collectors/probes/counters/batch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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
static bool open_counter(CounterBatch *batch, Counter *counter)
{
    const CoreKinds kinds = kinds_for(&counter->event);
    counter->state = COUNTER_NOT_SUPPORTED;
    for (size_t index = 0; index < kinds.count; index++) {
        struct perf_event_attr attributes = counter_attributes(&counter->event);
        attributes.config |= kinds.config_bits[index];
        PerfEvents *events = &counter->kinds[counter->kind_count];
        if (perf_events_open(events, attributes, &batch->scope, false)) {
            const bool is_blind = events->is_user_only && counter_needs_kernel(&counter->event);
            counter->state = is_blind ? COUNTER_NOT_PERMITTED : COUNTER_COUNTED;
            counter->kind_count++;
            batch->is_user_only |= events->is_user_only;
            batch->refused_threads = events->refused_threads;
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
    CounterBatch batch = {.scope = {{self, self}, {&self, 1, 1}}};
    Counter counter = {*event};
    const bool is_open = open_counter(&batch, &counter);
    close_counter(&counter);
    return is_open && counter.state != COUNTER_NOT_SUPPORTED;
}

size_t counters_descriptors(const CounterSettings *settings)
{
    size_t count = 0;
    for (size_t index = 0; index < settings->count; index++) {
        count += kinds_for(&settings->events[index]).count;
    }
    return count;
}

void counter_batch_open(void *argument)
{
    CounterBatch *batch = argument;
    batch->canary.event = (CounterEvent){.type = PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS}};
    batch->is_open = !batch->scope.target.awaits_exec || open_counter(batch, &batch->canary);
    for (size_t index = 0; batch->is_open && index < batch->settings->count; index++) {
        ARRAY_PUSH(&batch->all, (Counter){batch->settings->events[index]});
        batch->is_open = open_counter(batch, &batch->all.items[index]);
    }
}

void counter_batch_enable(void *argument)
{
    const CounterBatch *batch = argument;
    for (size_t index = 0; index < batch->all.count; index++) {
        const Counter *counter = &batch->all.items[index];
        for (size_t kind = 0; kind < counter->kind_count; kind++) {
            perf_events_enable(&counter->kinds[kind], &batch->scope);
        }
    }
}

static void read_counter(Counter *counter, bool follows_threads)
{
    CounterTotal total = {};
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
    counter->sum = total.sum;
}

void counter_batch_read(void *argument)
{
    CounterBatch *batch = argument;
    read_counter(&batch->canary, true);
    for (size_t index = 0; index < batch->all.count; index++) {
        read_counter(&batch->all.items[index], batch->scope.target.pid != 0);
    }
}

void counter_batch_close(void *argument)
{
    CounterBatch *batch = argument;
    for (size_t index = 0; index < batch->all.count; index++) {
        close_counter(&batch->all.items[index]);
    }
    close_counter(&batch->canary);
    free(batch->all.items);
}
