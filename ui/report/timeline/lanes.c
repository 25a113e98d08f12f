#include "ui/report/timeline/lanes.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FINEST_GRAIN_NANOSECONDS = 1000 };

typedef ARRAY_OF(const Actor *) ActorList;

static int64_t runnable_nanoseconds(const Actor *actor)
{
    return actor->on_cpu_nanoseconds + actor->waited_nanoseconds;
}

static int busiest_first(const void *left, const void *right)
{
    return COMPARE(runnable_nanoseconds(*(const Actor *const *)right),
                   runnable_nanoseconds(*(const Actor *const *)left));
}

static int by_ids(const void *left_item, const void *right_item)
{
    const Actor *left = *(const Actor *const *)left_item;
    const Actor *right = *(const Actor *const *)right_item;
    return left->pid != right->pid ? COMPARE(left->pid, right->pid)
                                   : COMPARE(left->tid, right->tid);
}

static void choose(ActorList *chosen, const Actor *actor)
{
    for (size_t index = 0; index < chosen->count; index++) {
        if (chosen->items[index] == actor) {
            return;
        }
    }
    if (chosen->count < MOST_THREAD_LANES) {
        ARRAY_PUSH(chosen, actor);
    }
}

static void add_thread_lanes(Lanes *lanes, const Schedule *schedule, size_t listed_waits)
{
    const Actor *actors = schedule->actors.items;
    ActorList active = {};
    for (const Actor *actor = actors; actor < actors + schedule->actors.count; actor++) {
        if (actor->is_target && runnable_nanoseconds(actor) > 0) {
            ARRAY_PUSH(&active, actor);
        }
    }
    ARRAY_SORT(&active, busiest_first);
    ActorList chosen = {};
    for (size_t index = 0; index < MIN(listed_waits, schedule->waits.count); index++) {
        choose(&chosen, &actors[schedule->waits.items[index].actor]);
    }
    for (size_t index = 0; index < active.count; index++) {
        choose(&chosen, active.items[index]);
    }
    ARRAY_SORT(&chosen, by_ids);
    for (size_t index = 0; index < chosen.count; index++) {
        ARRAY_PUSH(&lanes->all, (Lane){(ActorId)(chosen.items[index] - actors)});
    }
    lanes->hidden_threads = active.count - chosen.count;
    free(active.items);
    free(chosen.items);
}

static void mark_wait_part(const WaitPart *part, void *context)
{
    Lane *lane = context;
    ARRAY_PUSH(&lane->marks[part->is_throttled ? MARK_THROTTLED : MARK_WAIT],
               (LaneMark){part->time, lane->thread});
}

static void mark_spells(Lanes *lanes, const Schedule *schedule)
{
    Lane **lane_of = allocate_zeroed(schedule->actors.count, sizeof *lane_of);
    for (size_t index = lanes->cpu_count; index < lanes->all.count; index++) {
        lane_of[lanes->all.items[index].thread] = &lanes->all.items[index];
    }
    for (Lane *lane = lanes->all.items; lane < lanes->all.items + lanes->cpu_count; lane++) {
        const CpuHistory *history = &schedule->cpus.items[lane->cpu];
        for (size_t index = 0; index < history->slices.count; index++) {
            const LaneMark mark = {history->slices.items[index].time,
                                   history->slices.items[index].actor};
            ARRAY_PUSH(&lane->marks[mark.actor == ACTOR_UNKNOWN ? MARK_GAP : MARK_RUN], mark);
            if (lane_of[mark.actor] != NULL) {
                ARRAY_PUSH(&lane_of[mark.actor]->marks[MARK_RUN], mark);
            }
        }
    }
    for (size_t index = 0; index < schedule->waits.count; index++) {
        const CpuWait *wait = &schedule->waits.items[index];
        if (lane_of[wait->actor] != NULL) {
            schedule_visit_wait(schedule, wait, mark_wait_part, lane_of[wait->actor]);
        }
    }
    free(lane_of);
}

// The marks from `*next` on that fit into one grain, as one. It moves `*next` past them.
static LaneMark merge_next(const LaneMarks *marks, size_t *next, int64_t grain_nanoseconds)
{
    LaneMark merged = marks->items[(*next)++];
    const int64_t limit = merged.time.start_nanoseconds + grain_nanoseconds;
    int64_t longest = stretch_nanoseconds(merged.time);
    int64_t filled = longest;
    for (; *next < marks->count && marks->items[*next].time.end_nanoseconds <= limit; (*next)++) {
        const LaneMark *mark = &marks->items[*next];
        const int64_t length = stretch_nanoseconds(mark->time);
        merged.actor = length > longest ? mark->actor : merged.actor;
        longest = MAX(longest, length);
        filled += length;
        merged.time.end_nanoseconds = MAX(merged.time.end_nanoseconds, mark->time.end_nanoseconds);
        merged.density = (uint8_t)MIN(1 + filled * DENSITY_STEPS / stretch_nanoseconds(merged.time),
                                      DENSITY_STEPS);
    }
    return merged;
}

// How many marks this grain leaves. With `is_final`, they replace the lanes' own.
static size_t merge_all(Lanes *lanes, int64_t grain_nanoseconds, bool is_final)
{
    size_t total = 0;
    for (size_t index = 0; index < lanes->all.count * MARK_KINDS; index++) {
        LaneMarks *marks = &lanes->all.items[index / MARK_KINDS].marks[index % MARK_KINDS];
        size_t kept = 0;
        for (size_t next = 0; next < marks->count; kept++) {
            const LaneMark merged = merge_next(marks, &next, grain_nanoseconds);
            if (is_final) {
                marks->items[kept] = merged;
            }
        }
        marks->count = is_final ? kept : marks->count;
        total += kept;
    }
    return total;
}

static int earliest_first(const void *left, const void *right)
{
    return COMPARE(((const LaneMark *)left)->time.start_nanoseconds,
                   ((const LaneMark *)right)->time.start_nanoseconds);
}

Lanes lanes_of(const Schedule *schedule, size_t listed_waits)
{
    Lanes lanes = {};
    for (uint32_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
        if (schedule->cpus.items[cpu].is_online) {
            ARRAY_PUSH(&lanes.all, (Lane){ACTOR_IDLE, cpu});
        }
    }
    lanes.cpu_count = lanes.all.count;
    add_thread_lanes(&lanes, schedule, listed_waits);
    mark_spells(&lanes, schedule);
    for (size_t index = lanes.cpu_count; index < lanes.all.count; index++) {
        for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
            ARRAY_SORT(&lanes.all.items[index].marks[kind], earliest_first);
        }
    }
    while (lanes.grain_nanoseconds < schedule->nanoseconds &&
           merge_all(&lanes, lanes.grain_nanoseconds, false) > MOST_MARKS) {
        lanes.grain_nanoseconds = MAX(2 * lanes.grain_nanoseconds, FINEST_GRAIN_NANOSECONDS);
    }
    merge_all(&lanes, lanes.grain_nanoseconds, true);
    return lanes;
}

void lanes_free(Lanes *lanes)
{
    for (size_t index = 0; index < lanes->all.count; index++) {
        for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
            free(lanes->all.items[index].marks[kind].items);
        }
    }
    free(lanes->all.items);
}
