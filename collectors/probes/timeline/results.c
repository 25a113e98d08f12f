#include "collectors/probes/timeline/results.h"

#include "tables/probes/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_MEANWHILE_ROWS = 20 };

typedef struct WaitShare {
    const Actor *actor;
    int64_t nanoseconds;
} WaitShare;

typedef ARRAY_OF(WaitShare) WaitShares;

// What filled one wait.
typedef struct WaitAccount {
    const Schedule *schedule;
    int64_t *by_actor; // 0 but for those in `actors`
    ARRAY_OF(ActorId) actors;
    int64_t by_cause[CPU_WAIT_CAUSES];
} WaitAccount;

static void credit(WaitAccount *account, ActorId actor, int64_t nanoseconds)
{
    if (nanoseconds <= 0) {
        return;
    }
    if (account->by_actor[actor] == 0) {
        ARRAY_PUSH(&account->actors, actor);
    }
    account->by_actor[actor] += nanoseconds;
    const CpuWaitCause cause = actor == ACTOR_IDLE      ? CPU_WAIT_ON_IDLE_CPU
                               : actor == ACTOR_UNKNOWN ? CPU_WAIT_UNEXPLAINED
                                                        : CPU_WAIT_FOR_TASKS;
    account->by_cause[cause] += nanoseconds;
}

// Whatever runs while a limit holds a thread back takes nothing from it.
static void account_for_part(const WaitPart *part, void *context)
{
    WaitAccount *account = context;
    int64_t rest = stretch_nanoseconds(part->time);
    if (part->is_throttled) {
        account->by_cause[CPU_WAIT_FOR_QUOTA] += rest;
        return;
    }
    const CpuHistory *cpu = &account->schedule->cpus.items[part->cpu];
    for (size_t index = stretch_first_after(cpu->slices.items, cpu->slices.count, sizeof(CpuSlice),
                                            part->time.start_nanoseconds);
         index < cpu->slices.count; index++) {
        const CpuSlice *slice = &cpu->slices.items[index];
        const int64_t overlap = stretch_nanoseconds(stretch_within(slice->time, part->time));
        if (overlap <= 0) {
            break;
        }
        credit(account, slice->actor, overlap);
        rest -= overlap;
    }
    credit(account, ACTOR_IDLE, rest);
}

// Fills three neighbouring columns: pid, tid and name.
static void set_actor(Row *row, ColumnId pid, const Actor *actor)
{
    if (actor->tid != 0) {
        row_set_signed(row, pid, actor->pid);
        row_set_signed(row, pid + 1, actor->tid);
    }
    row_set_string(row, pid + 2, actor->name);
}

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const WaitShare *)right)->nanoseconds, ((const WaitShare *)left)->nanoseconds);
}

// It leaves `by_actor` clear for the next wait.
static Table *take_meanwhile(WaitAccount *account)
{
    static const Actor limit = {"[cgroup limit]"};
    static const Actor others = {"[others]"};
    WaitShares shares = {};
    for (size_t index = 0; index < account->actors.count; index++) {
        const ActorId id = account->actors.items[index];
        ARRAY_PUSH(&shares,
                   (WaitShare){&account->schedule->actors.items[id], account->by_actor[id]});
        account->by_actor[id] = 0;
    }
    if (account->by_cause[CPU_WAIT_FOR_QUOTA] > 0) {
        ARRAY_PUSH(&shares, (WaitShare){&limit, account->by_cause[CPU_WAIT_FOR_QUOTA]});
    }
    ARRAY_SORT(&shares, largest_first);
    Table *table = table_new(&meanwhile_table);
    Row *row = NULL;
    for (size_t index = 0; index < shares.count; index++) {
        if (index <= MOST_MEANWHILE_ROWS) {
            row = table_append(table);
            set_actor(row, MEANWHILE_PID,
                      index < MOST_MEANWHILE_ROWS ? shares.items[index].actor : &others);
        }
        row_add(row, MEANWHILE_TIME, (uint64_t)shares.items[index].nanoseconds);
    }
    free(shares.items);
    return table;
}

static CpuWaitCause main_cause(const WaitAccount *account)
{
    CpuWaitCause largest = CPU_WAIT_FOR_TASKS;
    for (CpuWaitCause cause = 0; cause < CPU_WAIT_CAUSES; cause++) {
        largest = account->by_cause[cause] > account->by_cause[largest] ? cause : largest;
    }
    return largest;
}

static uint32_t main_cpu(const Schedule *schedule, const CpuWait *wait)
{
    const WaitLeg *legs = &schedule->legs.items[wait->first_leg];
    const WaitLeg *longest = legs;
    for (const WaitLeg *leg = legs; leg < legs + wait->leg_count; leg++) {
        if (stretch_nanoseconds(leg->time) > stretch_nanoseconds(longest->time)) {
            longest = leg;
        }
    }
    return longest->cpu;
}

static void describe_wait(Row *row, const Schedule *schedule, const CpuWait *wait)
{
    static const char *const origins[] = {
        [WAIT_BEGAN_EARLIER] = NULL,
        [WAIT_AFTER_WAKEUP] = "wakeup",
        [WAIT_AFTER_FORK] = "fork",
        [WAIT_AFTER_PREEMPTION] = "preemption",
    };
    row_set_signed(row, CPU_WAIT_WAITED, stretch_nanoseconds(wait->time));
    row_set_signed(row, CPU_WAIT_START, wait->time.start_nanoseconds);
    row_set(row, CPU_WAIT_CPU, main_cpu(schedule, wait));
    set_actor(row, CPU_WAIT_PID, &schedule->actors.items[wait->actor]);
    row_set_string(row, CPU_WAIT_AFTER, origins[wait->origin]);
    row_set(row, CPU_WAIT_UNFINISHED, wait->is_unfinished);
    if (cpu_wait_has_waker(wait)) {
        const Actor *waker = &schedule->actors.items[wait->waker];
        row_set_string(row, CPU_WAIT_WAKER, waker->name);
        if (waker->tid != 0) {
            row_set_signed(row, CPU_WAIT_WAKER_TID, waker->tid);
        }
    }
}

static void add_longest_waits(const Schedule *schedule, size_t count, Table *table)
{
    int64_t *by_actor = allocate_zeroed(schedule->actors.count, sizeof *by_actor);
    for (size_t index = 0; index < MIN(count, schedule->waits.count); index++) {
        const CpuWait *wait = &schedule->waits.items[index];
        WaitAccount account = {schedule, by_actor};
        schedule_visit_wait(schedule, wait, account_for_part, &account);
        Row *row = table_append(table);
        describe_wait(row, schedule, wait);
        row_set(row, CPU_WAIT_CAUSE, main_cause(&account));
        row_set_children(row, CPU_WAIT_MEANWHILE, take_meanwhile(&account));
        free(account.actors.items);
    }
    free(by_actor);
}

static void add_throttled_time(const WaitPart *part, void *totals)
{
    row_add(totals, TIMELINE_THROTTLED,
            part->is_throttled ? (uint64_t)stretch_nanoseconds(part->time) : 0);
}

static void add_totals(const Schedule *schedule, Row *totals)
{
    row_set_signed(totals, TIMELINE_RECORDED, schedule->nanoseconds);
    row_set(totals, TIMELINE_SWITCHES, schedule->switches);
    row_set(totals, TIMELINE_WAITS, schedule->waits.count);
    row_set_signed(totals, TIMELINE_UNKNOWN,
                   schedule->actors.items[ACTOR_UNKNOWN].on_cpu_nanoseconds);
    for (size_t index = 0; index < schedule->actors.count; index++) {
        const Actor *actor = &schedule->actors.items[index];
        const int64_t on_cpu = actor->is_target ? actor->on_cpu_nanoseconds : 0;
        row_add(totals, TIMELINE_THREADS, on_cpu + actor->waited_nanoseconds > 0);
        row_add(totals, TIMELINE_ON_CPU, (uint64_t)on_cpu);
        row_add(totals, TIMELINE_WAITED, (uint64_t)actor->waited_nanoseconds);
    }
    row_set(totals, TIMELINE_THROTTLED, 0);
    for (size_t index = 0; index < schedule->waits.count; index++) {
        schedule_visit_wait(schedule, &schedule->waits.items[index], add_throttled_time, totals);
    }
}

void schedule_add_results(const Schedule *schedule, size_t listed_waits, uint64_t lost_events,
                          ProbeResults *results)
{
    Row *totals = table_append(probe_results_table(results, &timeline_table));
    add_totals(schedule, totals);
    row_set(totals, TIMELINE_LOST, lost_events);
    add_longest_waits(schedule, listed_waits, probe_results_table(results, &cpu_wait_table));
}
