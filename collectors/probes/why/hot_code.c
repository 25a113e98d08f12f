#include "collectors/probes/why/hot_code.h"

#include "collectors/probes/profile/records.h"
#include "collectors/probes/why/frames.h"

#include <stdlib.h>

static const ProfileSettings light_profile = {.samples_per_second = 97, .stack_bytes = 4 << 10};

void hot_code_free(HotCode *code)
{
    perf_events_close(&code->events);
    perf_rings_close(code->rings);
    key_map_free(&code->samples, free);
    *code = (HotCode){code->symbolizer};
}

void hot_code_aim(HotCode *code, WatchedTask task)
{
    hot_code_free(code);
    code->task = task;
    struct perf_event_attr attributes = profile_attributes(&light_profile);
    attributes.exclude_callchain_kernel = true;
    PerfScope scope = perf_scope_of(&(ProbeTarget){task.pid, task.tid});
    if (perf_events_open(&code->events, attributes, &scope, true)) {
        code->rings = perf_rings_open(&code->events, &(Error){});
        perf_events_enable(&code->events, &scope);
    }
    free(scope.threads.items);
}

static uint64_t *samples_in(HotCode *code, const Function *function)
{
    uint64_t *count = key_map_get(&code->samples, (Key){(uintptr_t)function});
    if (count == NULL) {
        count = NEW(uint64_t);
        key_map_put(&code->samples, (Key){(uintptr_t)function}, count);
    }
    return count;
}

static void take_record(void *context, const struct perf_event_header *header, Span body)
{
    HotCode *code = context;
    PerfStamp stamp;
    record_take(&(Span){body.bytes, body.length}, &stamp, sizeof stamp);
    if (header->type != PERF_RECORD_SAMPLE || stamp.tid != code->task.tid) {
        return;
    }
    Stack stack;
    stack.count = 0;
    record_read_stack(body, code->symbolizer, &stack);
    const Function *function = telling_frame(&stack);
    const uint64_t count = ++*samples_in(code, function);
    if (count > *samples_in(code, code->hottest)) {
        code->hottest = function;
    }
}

void hot_code_update(HotCode *code)
{
    if (code->rings != NULL) {
        perf_rings_drain(code->rings, take_record, code);
    }
}
