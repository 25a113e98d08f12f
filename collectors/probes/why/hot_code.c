#include "collectors/probes/why/hot_code.h"

#include "collectors/probes/profile/records.h"
#include "collectors/probes/why/frames.h"

#include <stdlib.h>

static const ProfileSettings light_profile = {.samples_per_second = 97, .stack_bytes = 4 << 10};

static void stop_sampling(HotCode *code)
{
    perf_events_close(&code->events);
    perf_rings_close(code->rings);
    key_map_free(&code->samples, free);
    line_tally_free(&code->lines);
    *code = (HotCode){code->interpreted};
}

void hot_code_free(HotCode *code)
{
    stop_sampling(code);
    interpreted_free(&code->interpreted);
}

void hot_code_aim(HotCode *code, WatchedTask task)
{
    stop_sampling(code);
    code->task = task;
    struct perf_event_attr attributes = profile_attributes(&light_profile);
    attributes.exclude_callchain_kernel = true;
    PerfScope scope = perf_scope_of(&(ProbeTarget){task.pid, task.tid});
    if (perf_events_open(&code->events, attributes, &scope, true)) {
        code->interpreted.period_nanoseconds = (int64_t)attributes.sample_period;
        interpreted_follow(&code->interpreted, &code->events, &scope.target, false);
        code->rings = perf_rings_open(&code->events, &(Error){});
        perf_events_enable(&code->events, &scope);
    }
    free(scope.threads.items);
}

static uint64_t *samples_in(HotCode *code, const Function *function)
{
    const Key key = {(uintptr_t)(function != NULL ? function->whole : NULL)};
    return key_map_get_or_add(&code->samples, key, sizeof(uint64_t));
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
    record_read_stack(body, &code->interpreted, &stack);
    const Function *function = telling_frame(&stack);
    const uint64_t count = ++*samples_in(code, function);
    if (function == NULL) {
        return;
    }
    const Key key = {(uintptr_t)function->whole};
    line_tally_add(&code->lines, key, function->line, 1);
    if (count >= *samples_in(code, code->hottest)) {
        code->hottest = function_at_line(symbolizer_functions(code->interpreted.symbolizer),
                                         function, line_tally_heaviest(&code->lines, key));
    }
}

void hot_code_update(HotCode *code)
{
    if (code->rings != NULL) {
        interpreted_pump(&code->interpreted);
        perf_rings_drain(code->rings, take_record, code);
    }
}
