#include "collectors/probes/timeline/results.h"
#include "collectors/probes/timeline/retrace.h"
#include "tables/probes/timeline.h"
#include "tests/unit/support/expect.h"
#include "ui/report/timeline/lanes.h"

#include <stdio.h>
#include <stdlib.h>

// Times in these tests are milliseconds. Thread 0 is the idle task of either CPU.
enum { CPUS = 2, THREADS = 6, GROUP = 7, MILLISECOND = 1'000'000, START = 1000 };

typedef struct FakeScheduler {
    EventLog log;
    uint32_t running[CPUS];
    int64_t since[CPUS];
    uint16_t idle_turns[CPUS];
    uint16_t turns[THREADS];
    uint32_t ran_microseconds[THREADS];
    bool loses; // the next events
} FakeScheduler;

static FakeScheduler new_scheduler(void)
{
    FakeScheduler fake = {};
    event_log_init(&fake.log, CPUS);
    fake.log.lists_every_thread = true;
    fake.log.cpus.items[0].is_online = fake.log.cpus.items[1].is_online = true;
    return fake;
}

static uint16_t *turn_of(FakeScheduler *fake, uint16_t cpu, uint32_t thread)
{
    return thread != 0 ? &fake->turns[thread] : &fake->idle_turns[cpu];
}

static void report(FakeScheduler *fake, int64_t time, SchedulerChange change, uint32_t subject,
                   uint32_t other)
{
    change.nanoseconds = (uint64_t)(START + time) * MILLISECOND;
    change.turn = *turn_of(fake, change.cpu, subject);
    change.ran_microseconds = fake->ran_microseconds[subject];
    change.group = subject == 1 || change.kind == CHANGE_THROTTLING ? GROUP : 0;
    change.flags |= CHANGE_IS_TARGET;
    SchedulerEvent event = {change, subject, other, subject, subject};
    snprintf(event.name, sizeof event.name, "t%u", subject);
    CpuLosses *losses = &fake->log.cpus.items[change.cpu].losses;
    if (fake->loses) {
        *losses = (CpuLosses){losses->count + 1, change.nanoseconds};
    } else {
        event_log_add_in_order(&fake->log, event);
    }
}

static void switch_to(FakeScheduler *fake, int64_t time, uint16_t cpu, uint32_t next, uint8_t flags)
{
    const uint32_t previous = fake->running[cpu];
    fake->ran_microseconds[previous] += (uint32_t)(time - fake->since[cpu]) * 1000;
    const SchedulerChange change = {
        .next_turn = *turn_of(fake, cpu, next), .cpu = cpu, .kind = CHANGE_SWITCH, .flags = flags};
    report(fake, time, change, previous, next);
    ++*turn_of(fake, cpu, previous);
    fake->running[cpu] = next;
    fake->since[cpu] = time;
}

static void tell(FakeScheduler *fake, int64_t time, SchedulerChangeKind kind, uint16_t cpu,
                 uint32_t subject)
{
    fake->running[cpu] = kind == CHANGE_FOUND_RUNNING ? subject : fake->running[cpu];
    report(fake, time, (SchedulerChange){.cpu = cpu, .kind = (uint8_t)kind}, subject, 0);
}

static Schedule finish(FakeScheduler *fake, int64_t time)
{
    fake->log.time = (TimeStretch){(int64_t)START * MILLISECOND, (START + time) * MILLISECOND};
    const Schedule schedule = schedule_retrace(&fake->log);
    event_log_free(&fake->log);
    return schedule;
}

// Each CPU's slices, and then each wait with what filled it. It frees the schedule.
static void expect_schedule(Schedule schedule, const char *expected)
{
    Buffer text = {};
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        for (size_t index = 0; index < schedule.cpus.items[cpu].slices.count; index++) {
            const CpuSlice *slice = &schedule.cpus.items[cpu].slices.items[index];
            buffer_printf(&text, "%s %d-%d ", schedule.actors.items[slice->actor].name,
                          (int)(slice->time.start_nanoseconds / MILLISECOND),
                          (int)(slice->time.end_nanoseconds / MILLISECOND));
        }
        buffer_append_string(&text, "| ");
    }
    ProbeResults results = {snapshot_new(&(Moment){})};
    schedule_add_results(&schedule, THREADS, 0, &results);
    const Table *waits = snapshot_table(results.snapshot, &cpu_wait_table);
    for (size_t index = 0; index < waits->rows.count; index++) {
        const Row *wait = waits->rows.items[index];
        buffer_printf(&text, "%s waits", row_text(wait, CPU_WAIT_NAME));
        const Table *shares = row_children(wait, CPU_WAIT_MEANWHILE);
        for (size_t each = 0; each < shares->rows.count; each++) {
            buffer_printf(
                &text, " %s:%d", row_text(shares->rows.items[each], MEANWHILE_NAME),
                (int)(row_signed(shares->rows.items[each], MEANWHILE_TIME) / MILLISECOND));
        }
        buffer_append_string(&text, ". ");
    }
    assert_string_equal(buffer_string(&text), expected);
    buffer_free(&text);
    snapshot_release(results.snapshot);
    schedule_free(&schedule);
}

TEST(threads_that_never_switch_fill_the_timeline)
{
    FakeScheduler fake = new_scheduler();
    for (int64_t time = -1; time <= 101; time += 102) {
        tell(&fake, time, CHANGE_FOUND_RUNNING, 0, 1);
        tell(&fake, time, CHANGE_FOUND_WAITING, 0, 2);
    }
    expect_schedule(finish(&fake, 100), "t1 0-100 | | t2 waits t1:100. ");
}

TEST(a_silent_cpu_is_not_called_idle_in_a_pid_namespace)
{
    FakeScheduler fake = new_scheduler();
    fake.log.lists_every_thread = false;
    switch_to(&fake, 10, 0, 1, 0);
    switch_to(&fake, 20, 0, 0, 0);
    expect_schedule(finish(&fake, 100), "t1 10-20 | [unknown] 0-100 | ");
}

TEST(a_wait_follows_its_thread_to_another_cpu)
{
    FakeScheduler fake = new_scheduler();
    fake.running[0] = 2;
    fake.running[1] = 3;
    tell(&fake, 10, CHANGE_WAKEUP, 0, 1);
    tell(&fake, 40, CHANGE_MIGRATION, 1, 1);
    switch_to(&fake, 50, 1, 1, 0);
    switch_to(&fake, 60, 1, 0, 0);
    switch_to(&fake, 70, 0, 0, 0);
    expect_schedule(finish(&fake, 100), "t2 0-70 | t3 0-50 t1 50-60 | t1 waits t2:30 t3:10. ");
}

TEST(a_neighbour_only_takes_what_the_quota_leaves)
{
    FakeScheduler fake = new_scheduler();
    fake.running[0] = 1;
    switch_to(&fake, 10, 0, 2, CHANGE_IS_RUNNABLE | CHANGE_IS_THROTTLED);
    tell(&fake, 80, CHANGE_THROTTLING, 0, 0);
    switch_to(&fake, 85, 0, 1, 0);
    switch_to(&fake, 90, 0, 0, 0);
    expect_schedule(finish(&fake, 100),
                    "t1 0-10 t2 10-85 t1 85-90 | | t1 waits [cgroup limit]:70 t2:5. ");
}

TEST(a_thread_that_is_woken_as_it_leaves_waits_from_then)
{
    FakeScheduler fake = new_scheduler();
    tell(&fake, -1, CHANGE_FOUND_RUNNING, 0, 1);
    tell(&fake, 10, CHANGE_WAKEUP, 0, 1);
    switch_to(&fake, 10, 0, 2, 0);
    switch_to(&fake, 31, 0, 1, 0);
    // This wake-up finds it running, and it runs on.
    tell(&fake, 40, CHANGE_WAKEUP, 0, 1);
    switch_to(&fake, 50, 0, 0, 0);
    switch_to(&fake, 60, 0, 1, 0);
    switch_to(&fake, 70, 0, 0, 0);
    const Schedule schedule = finish(&fake, 100);
    assert_int_equal(schedule.unreported_events, 1);
    expect_schedule(schedule, "t1 0-10 t2 10-31 t1 31-50 t1 60-70 | | t1 waits t2:20. ");
}

TEST(a_gap_ends_where_the_next_thread_s_cpu_time_begins)
{
    FakeScheduler fake = new_scheduler();
    fake.running[0] = 1;
    switch_to(&fake, 10, 0, 2, CHANGE_IS_RUNNABLE);
    fake.loses = true;
    switch_to(&fake, 30, 0, 1, 0);
    fake.loses = false;
    switch_to(&fake, 45, 0, 0, 0);
    fake.loses = true;
    switch_to(&fake, 90, 0, 3, 0);
    expect_schedule(
        finish(&fake, 100),
        "t1 0-10 [unknown] 10-30 t1 30-45 [unknown] 45-100 | | t1 waits [unknown]:20. ");
}

enum { STEPS = 20'000 };

// For each step, where each thread is.
typedef enum FakePlace { SLEEPING = -2, QUEUED = -1 } FakePlace;
typedef int Places[STEPS][THREADS];

static void take_random_step(FakeScheduler *fake, int64_t time, int now[THREADS], uint64_t *seed)
{
    const uint16_t cpu = (uint16_t)roll(seed, CPUS);
    const uint32_t thread = (uint32_t)roll(seed, THREADS);
    const uint32_t previous = fake->running[cpu];
    if (thread != 0 && now[thread] == SLEEPING) {
        tell(fake, time, CHANGE_WAKEUP, cpu, thread);
        now[thread] = QUEUED;
    } else if (thread == 0 ? previous != 0 : now[thread] == QUEUED) {
        const bool is_preempted = roll(seed, 2) == 0;
        switch_to(fake, time, cpu, thread, is_preempted ? CHANGE_IS_RUNNABLE : 0);
        now[previous] = is_preempted ? QUEUED : SLEEPING;
        now[thread] = cpu;
    }
}

static void expect_place(Places places, int32_t thread, TimeStretch time, int place)
{
    for (int64_t step = time.start_nanoseconds / MILLISECOND;
         step < time.end_nanoseconds / MILLISECOND; step++) {
        assert_int_equal(places[step][thread], place);
    }
}

TEST(nothing_is_invented_however_events_are_lost)
{
    static Places places;
    FakeScheduler fake = new_scheduler();
    int now[THREADS] = {0, SLEEPING, SLEEPING, SLEEPING, SLEEPING, SLEEPING};
    uint64_t seed = 1;
    for (int64_t step = 0; step < STEPS; step++) {
        fake.loses ^= step > 100 && roll(&seed, fake.loses ? 4 : 20) == 0;
        take_random_step(&fake, step, now, &seed);
        memcpy(places[step], now, sizeof now);
    }
    Schedule schedule = finish(&fake, STEPS);
    const Actor *actors = schedule.actors.items;
    int64_t true_nanoseconds = 0;
    for (int cpu = 0; cpu < CPUS; cpu++) {
        for (size_t step = 0; step < (size_t)STEPS * THREADS; step++) {
            const size_t thread = step % THREADS;
            true_nanoseconds +=
                thread != 0 && places[step / THREADS][thread] == cpu ? MILLISECOND : 0;
        }
        const CpuHistory *history = &schedule.cpus.items[cpu];
        for (size_t index = 0; index < history->slices.count; index++) {
            const CpuSlice *slice = &history->slices.items[index];
            true_nanoseconds -= stretch_nanoseconds(slice->time);
            if (slice->actor != ACTOR_UNKNOWN) {
                expect_place(places, actors[slice->actor].tid, slice->time, cpu);
            }
        }
    }
    assert_true(true_nanoseconds <= 0); // No turn is called idle.
    assert_true(actors[ACTOR_UNKNOWN].on_cpu_nanoseconds < schedule.nanoseconds);
    assert_true(schedule.waits.count > STEPS / 10);
    for (size_t index = 0; index < schedule.waits.count; index++) {
        const CpuWait *wait = &schedule.waits.items[index];
        expect_place(places, actors[wait->actor].tid, wait->time, QUEUED);
    }
    schedule_free(&schedule);
}

TEST(a_picture_merges_short_turns_and_keeps_long_ones)
{
    FakeScheduler fake = new_scheduler();
    int64_t time = 0;
    for (uint32_t turn = 0; turn < 4 * MOST_MARKS; turn++) {
        switch_to(&fake, time++, 0, 1 + turn % 2, CHANGE_IS_RUNNABLE);
    }
    switch_to(&fake, time, 0, 3, 0);
    switch_to(&fake, time + 1000, 0, 0, 0);
    Schedule schedule = finish(&fake, time + 2000);
    Lanes lanes = lanes_of(&schedule, 0);
    size_t marks = 0;
    for (size_t index = 0; index < lanes.all.count * MARK_KINDS; index++) {
        marks += lanes.all.items[index / MARK_KINDS].marks[index % MARK_KINDS].count;
    }
    assert_in_range(marks, MOST_MARKS / 4, MOST_MARKS);
    const LaneMarks *on_cpu = &lanes.all.items[0].marks[MARK_RUN];
    const LaneMark *last = &on_cpu->items[on_cpu->count - 1];
    assert_int_equal(on_cpu->items[1].density, DENSITY_STEPS);
    assert_int_equal(last->density, 0);
    assert_int_equal(stretch_nanoseconds(last->time), 1000LL * MILLISECOND);
    lanes_free(&lanes);
    schedule_free(&schedule);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_never_switch_fill_the_timeline),
        cmocka_unit_test(a_silent_cpu_is_not_called_idle_in_a_pid_namespace),
        cmocka_unit_test(a_wait_follows_its_thread_to_another_cpu),
        cmocka_unit_test(a_neighbour_only_takes_what_the_quota_leaves),
        cmocka_unit_test(a_thread_that_is_woken_as_it_leaves_waits_from_then),
        cmocka_unit_test(a_gap_ends_where_the_next_thread_s_cpu_time_begins),
        cmocka_unit_test(nothing_is_invented_however_events_are_lost),
        cmocka_unit_test(a_picture_merges_short_turns_and_keeps_long_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
