// A slice or a wait is only made where both its ends belong to one turn of one thread. So a lost
// event leaves a gap, and never stretches its neighbours.
#include "collectors/probes/timeline/retrace.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// Events that are closer than this can be parts of one pass through the scheduler.
static const int64_t racing_nanoseconds = 100 * NANOSECONDS_PER_MICROSECOND;
static const int64_t still_open = INT64_MAX;

typedef enum TracedState { THREAD_UNSEEN, THREAD_ASLEEP, THREAD_QUEUED, THREAD_ON_CPU } TracedState;

typedef struct TracedThread {
    TracedState state;
    uint16_t turn;
    bool is_followed;          // its wake-ups are reported
    bool is_woken_early;       // on its way off the CPU, by the waker in `wait`
    uint32_t ran_microseconds; // as it came off the CPU, or was first seen
    int64_t since_nanoseconds;
    int64_t confirmed_nanoseconds; // by a listing of threads
    CpuWait wait;
    ARRAY_OF(WaitLeg) legs; // of that wait; only their starts are set
} TracedThread;

typedef struct TracedCpu {
    bool is_seen;
    ActorId actor;
    uint16_t turn;
    int64_t since_nanoseconds;
} TracedCpu;

typedef struct Retracing {
    Schedule schedule;
    const EventLog *log;
    bool has_losses;
    TracedThread *threads; // by ActorId
    TracedCpu *cpus;
    int64_t now_nanoseconds;
} Retracing;

static TimeStretch within_timeline(const Retracing *tracing, int64_t start, int64_t end)
{
    return stretch_within((TimeStretch){start, end},
                          (TimeStretch){0, tracing->schedule.nanoseconds});
}

static bool is_now_in_timeline(const Retracing *tracing)
{
    return tracing->now_nanoseconds > 0 && tracing->now_nanoseconds < tracing->schedule.nanoseconds;
}

static void add_slice(Retracing *tracing, size_t cpu, ActorId actor, int64_t start, int64_t end)
{
    const TimeStretch time = within_timeline(tracing, start, end);
    if (actor != ACTOR_IDLE && stretch_nanoseconds(time) > 0) {
        ARRAY_PUSH(&tracing->schedule.cpus.items[cpu].slices, (CpuSlice){time, actor});
        tracing->schedule.actors.items[actor].on_cpu_nanoseconds += stretch_nanoseconds(time);
    }
}

static void set_throttled(Retracing *tracing, const SchedulerChange *change)
{
    KeyMap *all = &tracing->schedule.throttlings;
    const Key key = {change->cpu, change->group};
    const bool is_throttled = (change->flags & CHANGE_IS_THROTTLED) != 0;
    TimeStretches *stretches =
        is_throttled ? key_map_get_or_add(all, key, sizeof *stretches) : key_map_get(all, key);
    if (stretches == NULL) {
        return;
    }
    TimeStretch *last = stretches->count > 0 ? &stretches->items[stretches->count - 1] : NULL;
    const bool is_open = last != NULL && last->end_nanoseconds == still_open;
    if (is_throttled && !is_open) {
        ARRAY_PUSH(stretches, (TimeStretch){tracing->now_nanoseconds, still_open});
    } else if (!is_throttled && is_open) {
        last->end_nanoseconds = tracing->now_nanoseconds;
    }
}

// A CPU is chosen for a thread just after it is woken, which makes no leg of its own.
static void join_queue(const Retracing *tracing, TracedThread *thread,
                       const SchedulerChange *change)
{
    int64_t start = tracing->now_nanoseconds;
    if (thread->legs.count == 1 && start - thread->since_nanoseconds < racing_nanoseconds) {
        start = thread->since_nanoseconds;
        thread->legs.count = 0;
    }
    ARRAY_PUSH(&thread->legs, (WaitLeg){{start}, change->cpu, change->group});
}

static void come_off_cpu(const Retracing *tracing, TracedThread *thread, TracedState state,
                         const SchedulerChange *change)
{
    thread->state = state;
    thread->turn = (uint16_t)(change->turn + (change->kind == CHANGE_SWITCH));
    thread->ran_microseconds = change->ran_microseconds;
    thread->since_nanoseconds = tracing->now_nanoseconds;
    thread->legs.count = 0;
    join_queue(tracing, thread, change);
}

static void end_wait(Retracing *tracing, ActorId actor, int64_t end)
{
    Schedule *schedule = &tracing->schedule;
    const TracedThread *thread = &tracing->threads[actor];
    CpuWait wait = thread->wait;
    wait.time = within_timeline(tracing, thread->since_nanoseconds, end);
    if (!thread->is_followed || stretch_nanoseconds(wait.time) <= 0) {
        return;
    }
    wait.actor = actor;
    wait.origin = thread->since_nanoseconds < 0 ? WAIT_BEGAN_EARLIER : wait.origin;
    wait.is_unfinished = end > schedule->nanoseconds;
    wait.first_leg = (uint32_t)schedule->legs.count;
    wait.leg_count = (uint32_t)thread->legs.count;
    for (size_t index = 0; index < thread->legs.count; index++) {
        WaitLeg leg = thread->legs.items[index];
        const bool is_last = index + 1 == thread->legs.count;
        leg.time.end_nanoseconds =
            is_last ? end : thread->legs.items[index + 1].time.start_nanoseconds;
        leg.time = stretch_within(leg.time, wait.time);
        ARRAY_PUSH(&schedule->legs, leg);
    }
    ARRAY_PUSH(&schedule->waits, wait);
    schedule->actors.items[actor].waited_nanoseconds += stretch_nanoseconds(wait.time);
}

static bool is_off_cpu_before(const TracedThread *thread, uint16_t turn)
{
    return (thread->state == THREAD_ASLEEP || thread->state == THREAD_QUEUED) &&
           thread->turn == turn;
}

static void hand_over(Retracing *tracing, uint16_t cpu, ActorId actor, uint16_t turn, int64_t time)
{
    tracing->cpus[cpu] = (TracedCpu){true, actor, turn, time};
    if (actor != ACTOR_IDLE) {
        TracedThread *thread = &tracing->threads[actor];
        thread->state = THREAD_ON_CPU;
        thread->turn = turn;
        thread->since_nanoseconds = time;
        thread->is_woken_early = false;
    }
}

static void take_cpu(Retracing *tracing, uint16_t cpu, ActorId actor, uint16_t turn, int64_t time)
{
    TracedThread *thread = &tracing->threads[actor];
    if (is_off_cpu_before(thread, turn)) {
        if (thread->state == THREAD_QUEUED || (thread->is_woken_early && !tracing->has_losses)) {
            thread->legs.items[thread->legs.count - 1].cpu = cpu;
            end_wait(tracing, actor, time);
        } else if (thread->is_followed && !thread->is_woken_early && is_now_in_timeline(tracing)) {
            tracing->schedule.unreported_events++;
        }
    }
    hand_over(tracing, cpu, actor, turn, time);
}

// The subject is on the CPU now. If its arrival is missing, its own CPU time tells when that was.
static void catch_up(Retracing *tracing, const TimelineChange *logged)
{
    const SchedulerChange *change = &logged->change;
    const TracedCpu *cpu = &tracing->cpus[change->cpu];
    const TracedThread *thread = &tracing->threads[logged->subject];
    if (!cpu->is_seen) {
        hand_over(tracing, change->cpu, logged->subject, change->turn, 0);
    }
    if (cpu->actor == logged->subject && cpu->turn == change->turn) {
        return;
    }
    int64_t arrival = tracing->now_nanoseconds;
    if (is_off_cpu_before(thread, change->turn)) {
        const uint32_t ran_microseconds = change->ran_microseconds - thread->ran_microseconds;
        arrival -= ran_microseconds * NANOSECONDS_PER_MICROSECOND;
        arrival = MAX(arrival, MAX(cpu->since_nanoseconds, thread->since_nanoseconds));
    }
    tracing->schedule.unreported_events += is_now_in_timeline(tracing);
    add_slice(tracing, change->cpu, ACTOR_UNKNOWN, cpu->since_nanoseconds, arrival);
    // The CPU time is only up to date at a switch, so no other event can end a wait.
    (change->kind == CHANGE_SWITCH ? take_cpu : hand_over)(tracing, change->cpu, logged->subject,
                                                           change->turn, arrival);
}

static void switch_threads(Retracing *tracing, const TimelineChange *logged)
{
    const SchedulerChange *change = &logged->change;
    const int64_t now = tracing->now_nanoseconds;
    tracing->schedule.switches += is_now_in_timeline(tracing);
    catch_up(tracing, logged);
    add_slice(tracing, change->cpu, logged->subject, tracing->cpus[change->cpu].since_nanoseconds,
              now);
    if (logged->subject != ACTOR_IDLE) {
        TracedThread *thread = &tracing->threads[logged->subject];
        const bool is_runnable = (change->flags & CHANGE_IS_RUNNABLE) != 0;
        thread->is_woken_early &= now - thread->wait.time.start_nanoseconds < racing_nanoseconds;
        if (is_runnable) {
            thread->wait = (CpuWait){.origin = WAIT_AFTER_PREEMPTION};
        }
        come_off_cpu(tracing, thread, is_runnable ? THREAD_QUEUED : THREAD_ASLEEP, change);
        set_throttled(tracing, change);
    }
    take_cpu(tracing, change->cpu, logged->other, change->next_turn, now);
}

// A thread can be woken before it has left its CPU, and after it was preempted on its way to sleep.
static void wake_thread(Retracing *tracing, const TimelineChange *logged)
{
    const SchedulerChange *change = &logged->change;
    TracedThread *thread = &tracing->threads[logged->subject];
    if (thread->state == THREAD_QUEUED && thread->turn == change->turn) {
        return;
    }
    thread->wait = (CpuWait){
        {tracing->now_nanoseconds},
        .waker = logged->other,
        .origin = change->kind == CHANGE_FORK ? WAIT_AFTER_FORK : WAIT_AFTER_WAKEUP,
        .waker_cpu = change->from_cpu,
    };
    thread->is_woken_early =
        thread->state == THREAD_ON_CPU && (uint16_t)(change->turn - thread->turn) <= 1;
    if (!thread->is_woken_early) {
        come_off_cpu(tracing, thread, THREAD_QUEUED, change);
    }
}

static void take_listed(Retracing *tracing, const TimelineChange *logged)
{
    const SchedulerChange *change = &logged->change;
    TracedThread *thread = &tracing->threads[logged->subject];
    const bool is_unseen = thread->state == THREAD_UNSEEN;
    const bool may_be_switching =
        !is_unseen && tracing->now_nanoseconds - thread->since_nanoseconds < racing_nanoseconds;
    if (change->kind == CHANGE_FOUND_WAITING && is_unseen) {
        come_off_cpu(tracing, thread, THREAD_QUEUED, change);
    } else if (change->kind == CHANGE_FOUND_RUNNING && !may_be_switching &&
               (is_unseen || thread->turn == change->turn || tracing->has_losses)) {
        catch_up(tracing, logged);
    }
    if (thread->turn == change->turn) {
        thread->confirmed_nanoseconds = tracing->now_nanoseconds;
    }
    set_throttled(tracing, change);
}

static void apply(Retracing *tracing, const TimelineChange *logged)
{
    const SchedulerChange *change = &logged->change;
    TracedThread *thread = &tracing->threads[logged->subject];
    tracing->now_nanoseconds = (int64_t)change->nanoseconds - tracing->log->time.start_nanoseconds;
    thread->is_followed |= (change->flags & CHANGE_IS_TARGET) != 0;
    switch ((SchedulerChangeKind)change->kind) {
    case CHANGE_SWITCH:
        switch_threads(tracing, logged);
        break;
    case CHANGE_WAKEUP:
    case CHANGE_FORK:
        wake_thread(tracing, logged);
        break;
    case CHANGE_MIGRATION:
        if (thread->state == THREAD_QUEUED) {
            join_queue(tracing, thread, change);
        }
        break;
    case CHANGE_THROTTLING:
        set_throttled(tracing, change);
        break;
    case CHANGE_FOUND_RUNNING:
    case CHANGE_FOUND_WAITING:
        take_listed(tracing, logged);
        break;
    }
}

static bool is_confirmed_at_end(const Retracing *tracing, ActorId actor, TracedState state)
{
    const TracedThread *thread = &tracing->threads[actor];
    return thread->state == state && thread->confirmed_nanoseconds >= tracing->schedule.nanoseconds;
}

// The idle task is in no listing, but the switch away from it can only be lost in a buffer.
static bool is_last_turn_certain(const Retracing *tracing, size_t number)
{
    const EventLog *log = tracing->log;
    const TracedCpu *cpu = &tracing->cpus[number];
    if (cpu->actor != ACTOR_IDLE) {
        return is_confirmed_at_end(tracing, cpu->actor, THREAD_ON_CPU) &&
               tracing->threads[cpu->actor].turn == cpu->turn;
    }
    const int64_t last_loss = (int64_t)log->cpus.items[number].losses.last_nanoseconds;
    return (cpu->is_seen || log->lists_every_thread) &&
           last_loss - log->time.start_nanoseconds < cpu->since_nanoseconds;
}

static void close_all(Retracing *tracing)
{
    Schedule *schedule = &tracing->schedule;
    for (size_t number = 0; number < schedule->cpus.count; number++) {
        const TracedCpu *cpu = &tracing->cpus[number];
        CpuHistory *history = &schedule->cpus.items[number];
        history->is_online = tracing->log->cpus.items[number].is_online || cpu->is_seen;
        if (history->is_online) {
            add_slice(tracing, number,
                      is_last_turn_certain(tracing, number) ? cpu->actor : ACTOR_UNKNOWN,
                      cpu->since_nanoseconds, still_open);
        }
    }
    for (ActorId actor = FIRST_REAL_ACTOR; actor < schedule->actors.count; actor++) {
        if (is_confirmed_at_end(tracing, actor, THREAD_QUEUED)) {
            end_wait(tracing, actor, still_open);
        }
        free(tracing->threads[actor].legs.items);
    }
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(((const TimelineChange *)left)->change.nanoseconds,
                   ((const TimelineChange *)right)->change.nanoseconds);
}

static int longest_first(const void *left_item, const void *right_item)
{
    const CpuWait *left = left_item;
    const CpuWait *right = right_item;
    const int order = COMPARE(stretch_nanoseconds(right->time), stretch_nanoseconds(left->time));
    return order != 0 ? order : COMPARE(left->first_leg, right->first_leg);
}

static Schedule blank_schedule(const EventLog *log)
{
    const size_t actors = log->actors.count;
    const size_t cpus = log->cpus.count;
    const Schedule schedule = {
        stretch_nanoseconds(log->time),
        {allocate_zeroed(actors, sizeof(Actor)), actors, actors},
        {allocate_zeroed(cpus, sizeof(CpuHistory)), cpus, cpus},
    };
    memcpy(schedule.actors.items, log->actors.items, actors * sizeof(Actor));
    return schedule;
}

Schedule schedule_retrace(EventLog *log)
{
    Retracing tracing = {
        .schedule = blank_schedule(log),
        .log = log,
        .has_losses = event_log_losses(log) > 0,
        .threads = allocate_zeroed(log->actors.count, sizeof(TracedThread)),
        .cpus = allocate_zeroed(log->cpus.count, sizeof(TracedCpu)),
    };
    Schedule *schedule = &tracing.schedule;
    ARRAY_SORT(&log->changes, compare_times);
    for (size_t index = 0; index < log->changes.count; index++) {
        apply(&tracing, &log->changes.items[index]);
    }
    close_all(&tracing);
    ARRAY_SORT(&schedule->waits, longest_first);
    free(tracing.threads);
    free(tracing.cpus);
    return *schedule;
}
