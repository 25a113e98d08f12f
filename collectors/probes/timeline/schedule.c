#include "collectors/probes/timeline/schedule.h"

#include "base/search.h"

#include <stdlib.h>
#include <sys/param.h>

void schedule_free(Schedule *schedule)
{
    for (size_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
        free(schedule->cpus.items[cpu].slices.items);
    }
    free(schedule->cpus.items);
    free(schedule->actors.items);
    free(schedule->waits.items);
    free(schedule->legs.items);
    key_map_free(&schedule->throttlings, array_free);
    *schedule = (Schedule){};
}

TimeStretch stretch_within(TimeStretch stretch, TimeStretch bounds)
{
    return (TimeStretch){MAX(stretch.start_nanoseconds, bounds.start_nanoseconds),
                         MIN(stretch.end_nanoseconds, bounds.end_nanoseconds)};
}

static bool has_ended_by(const void *stretch, const void *nanoseconds)
{
    return ((const TimeStretch *)stretch)->end_nanoseconds <= *(const int64_t *)nanoseconds;
}

size_t stretch_first_after(const void *items, size_t count, size_t item_bytes, int64_t nanoseconds)
{
    return count_before(items, count, item_bytes, &nanoseconds, has_ended_by);
}

static void visit_leg(const WaitLeg *leg, const TimeStretches *throttled,
                      void (*visit)(const WaitPart *, void *), void *context)
{
    TimeStretch rest = leg->time;
    size_t next = stretch_first_after(throttled->items, throttled->count, sizeof(TimeStretch),
                                      rest.start_nanoseconds);
    while (stretch_nanoseconds(rest) > 0) {
        WaitPart part = {rest, leg->cpu};
        if (next < throttled->count) {
            const TimeStretch held = throttled->items[next];
            part.is_throttled = held.start_nanoseconds <= rest.start_nanoseconds;
            const int64_t change =
                part.is_throttled ? held.end_nanoseconds : held.start_nanoseconds;
            part.time.end_nanoseconds = MIN(change, rest.end_nanoseconds);
            next += part.is_throttled;
        }
        if (stretch_nanoseconds(part.time) > 0) {
            visit(&part, context);
            rest.start_nanoseconds = part.time.end_nanoseconds;
        }
    }
}

void schedule_visit_wait(const Schedule *schedule, const CpuWait *wait,
                         void (*visit)(const WaitPart *part, void *context), void *context)
{
    for (size_t index = 0; index < wait->leg_count; index++) {
        const WaitLeg *leg = &schedule->legs.items[wait->first_leg + index];
        const TimeStretches *throttled =
            key_map_get(&schedule->throttlings, (Key){leg->cpu, leg->group});
        visit_leg(leg, throttled != NULL ? throttled : &(TimeStretches){}, visit, context);
    }
}
