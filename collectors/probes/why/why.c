// It looks at the target's threads at random moments, so that it keeps step with no timer, and less
// often walks to those that they wait for. Both keep to a share of one CPU.
#include "collectors/probes/why/why.h"

#include "base/clock.h"
#include "base/scheduling.h"
#include "collectors/probes/why/answer.h"
#include "collectors/probes/why/results.h"
#include "collectors/reading/pace.h"

#include <linux/sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    LOOK_REST_PER_COST = 8,
    WALK_REST_PER_COST = 20,
    MOST_PROFILES = 3,
};

static const int64_t look_gap_nanoseconds = 300 * NANOSECONDS_PER_MICROSECOND;
static const int64_t still_gap_nanoseconds = 2 * NANOSECONDS_PER_MILLISECOND;
static const int64_t longest_gap_nanoseconds = 40 * NANOSECONDS_PER_MILLISECOND;
static const int64_t walk_gap_nanoseconds = 5 * NANOSECONDS_PER_MILLISECOND;
static const int64_t review_gap_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;
static const int64_t shortest_slice_nanoseconds = 100 * NANOSECONDS_PER_MICROSECOND;

typedef struct Why {
    ProbeTarget target;
    TaskName name;
    char *own_program; // while the target is still usetop, and has yet to run its command
    int timer;
    int64_t start_nanoseconds;
    int64_t usual_cost_nanoseconds; // of a look
    int64_t gap_nanoseconds;        // between two, on average
    int64_t look_due_nanoseconds;
    Pace walk_pace;
    int64_t review_due_nanoseconds;
    int profiles;
    PidList tids;
    Watcher watcher;
    TimeSheet sheet;
    WaitTree tree;
    CpuLimits limits;
    HotCode hot_code;
} Why;

// A look that had to wait for a CPU would come when the target leaves one, and not at random. An
// ordinary user can at least have a short time slice, which is served sooner.
static void get_prompt_wakeups(void)
{
    Scheduling scheduling;
    if (!scheduling_get(0, &scheduling) || scheduling.policy != SCHED_NORMAL) {
        return;
    }
    scheduling.flags = SCHED_FLAG_RESET_ON_FORK;
    const Scheduling real_time = {scheduling.size, SCHED_FIFO, scheduling.flags,
                                  .real_time_priority = 1};
    scheduling.runtime_nanoseconds = (uint64_t)shortest_slice_nanoseconds;
    if (!scheduling_set(&real_time)) {
        scheduling_set(&scheduling);
    }
}

static void wake_at(const Why *why, int64_t nanoseconds)
{
    timerfd_settime(why->timer, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = timespec_from_nanoseconds(nanoseconds)}, NULL);
}

// Looks keep to a timetable of their own. One that began when the last had ended would depend on
// how long that took, and so on what it saw, and would favour some waits of a cycle.
static void plan_next_look(Why *why)
{
    const int64_t now = clock_monotonic_nanoseconds();
    why->look_due_nanoseconds = MAX(why->look_due_nanoseconds, now - longest_gap_nanoseconds);
    do {
        why->look_due_nanoseconds += 1 + random() % (2 * why->gap_nanoseconds);
    } while (why->look_due_nanoseconds < now);
    wake_at(why, why->look_due_nanoseconds);
}

static void *start(const ProbeTarget *target, const void *, Error *error)
{
    if (target->pid == 0) {
        fail(error, "this probe is about one task, so select one first");
        return NULL;
    }
    Why *why = NEW(Why);
    why->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (why->timer < 0 || !watcher_init(&why->watcher)) {
        fail(error, "cannot start watching: %m");
        close(why->timer);
        free(why);
        return NULL;
    }
    why->target = *target;
    why->name = task_name_read(target->pid);
    why->own_program = target->awaits_exec ? process_program_read(getpid()) : NULL;
    why->limits = cpu_limits_find(why->watcher.files, target->pid);
    why->hot_code.interpreted.symbolizer = why->watcher.symbolizer;
    why->start_nanoseconds = clock_monotonic_nanoseconds();
    why->review_due_nanoseconds = why->start_nanoseconds + review_gap_nanoseconds;
    get_prompt_wakeups();
    wake_at(why, why->start_nanoseconds);
    return why;
}

static void stop(void *state)
{
    Why *why = state;
    close(why->timer);
    hot_code_free(&why->hot_code);
    cpu_limits_free(&why->limits);
    wait_tree_free(&why->tree);
    time_sheet_free(&why->sheet);
    watcher_free(&why->watcher);
    free(why->tids.items);
    free(why->own_program);
    free(why);
}

// The command may be usetop too, so this holds for a second at most.
static bool awaits_command(Why *why)
{
    if (why->own_program == NULL) {
        return false;
    }
    char *program = process_program_read(why->target.pid);
    if (strcmp(program, why->own_program) != 0 ||
        clock_monotonic_nanoseconds() - why->start_nanoseconds > NANOSECONDS_PER_SECOND) {
        free(why->own_program);
        why->own_program = NULL;
    }
    free(program);
    return why->own_program != NULL;
}

static void list_threads(Why *why)
{
    why->tids.count = 0;
    if (why->target.tid != 0) {
        ARRAY_PUSH(&why->tids, why->target.tid);
    } else {
        threads_of(why->watcher.files, why->target.pid, &why->tids);
    }
    if (why->tids.count > 0 && !task_is_gone(why->target.pid)) {
        why->name = task_name_read(why->target.pid);
    }
}

static Expenses expenses_so_far(Why *why)
{
    return time_sheet_expenses(&why->sheet,
                               cpu_limits_throttling(&why->limits, why->watcher.files));
}

static WaitChain chain_so_far(const Why *why, const Expenses *expenses)
{
    const Expense *expense = main_expense(expenses);
    return expense != NULL ? chain_from(&why->tree, expense) : (WaitChain){};
}

// Profiles the end of the chain, if that computes.
static void review(Why *why)
{
    hot_code_update(&why->hot_code);
    Expenses expenses = expenses_so_far(why);
    WaitChain chain = chain_so_far(why, &expenses);
    const ChainLink *end = chain.links.count > 0 ? &chain.links.items[chain.links.count - 1] : NULL;
    if (end != NULL && end->branch->wait.kind == ON_CPU && why->profiles < MOST_PROFILES &&
        key_map_get(&end->branch->members, (Key){(uint64_t)why->hot_code.task.tid}) == NULL) {
        why->profiles++;
        hot_code_aim(&why->hot_code, end->member->task);
    }
    chain_free(&chain);
    free(expenses.items);
    watcher_sweep(&why->watcher);
    why->review_due_nanoseconds = clock_monotonic_nanoseconds() + review_gap_nanoseconds;
}

// The first look at a program reads its symbols, and is no measure of the later ones.
static void look(Why *why)
{
    const int64_t began = clock_thread_cpu_nanoseconds();
    time_sheet_look(&why->sheet, &why->watcher, why->target.pid, &why->tids,
                    1 + why->gap_nanoseconds / NANOSECONDS_PER_MICROSECOND);
    const int64_t cost = clock_thread_cpu_nanoseconds() - began;
    const int64_t usual = why->usual_cost_nanoseconds;
    why->usual_cost_nanoseconds += (MIN(cost, 4 * usual + look_gap_nanoseconds) - usual) / 16;
}

static void walk_if_due(Why *why)
{
    if (pace_begin(&why->walk_pace)) {
        wait_tree_walk(&why->tree, &why->watcher, why->target.pid, &why->tids);
        pace_end_within(&why->walk_pace, WALK_REST_PER_COST, walk_gap_nanoseconds,
                        review_gap_nanoseconds / 2);
    }
}

static void pump(void *state)
{
    Why *why = state;
    const int64_t now = clock_monotonic_nanoseconds();
    if (!awaits_command(why)) {
        if (why->sheet.rounds % 16 == 0) {
            list_threads(why);
        }
        look(why);
        walk_if_due(why);
        if (now >= why->review_due_nanoseconds) {
            review(why);
        }
    }
    const bool is_still = now - why->sheet.moved_nanoseconds > review_gap_nanoseconds;
    const int64_t shortest = is_still ? still_gap_nanoseconds : look_gap_nanoseconds;
    const int64_t gap = MAX(LOOK_REST_PER_COST * why->usual_cost_nanoseconds, shortest);
    why->gap_nanoseconds = MIN(gap, longest_gap_nanoseconds);
    plan_next_look(why);
}

static int descriptor(const void *state)
{
    return ((const Why *)state)->timer;
}

static void add_answer(const Why *why, const Expenses *expenses, const WaitChain *chain,
                       ProbeResults *results)
{
    const ProbeTarget *target = &why->target;
    Buffer subject = {};
    member_append(&subject,
                  &(BranchMember){{target->pid, target->tid != 0 ? target->tid : target->pid},
                                  .name = why->name});
    Buffer words = {};
    answer_append(&words, buffer_string(&subject), expenses, chain);
    row_set_text(table_append(probe_results_table(results, &answer_table)), ANSWER_TEXT,
                 buffer_span(&words));
    buffer_free(&words);
    buffer_free(&subject);
}

static void add_results(void *state, ProbeResults *results)
{
    Why *why = state;
    hot_code_update(&why->hot_code);
    Expenses expenses = expenses_so_far(why);
    WaitChain chain = chain_so_far(why, &expenses);
    add_answer(why, &expenses, &chain, results);
    spent_results(&expenses, &why->tree, results);
    chain_results(&chain, &why->hot_code, results);
    const AcceptQueue queue = accept_queue_read(why->watcher.reader, why->target.pid);
    if (queue.length > 0) {
        probe_results_note(results, "At the end, its own accept queue on %s was %u long.",
                           queue.address, queue.length);
    }
    note_hidden(wait_reader_hidden(why->watcher.reader), results);
    chain_free(&chain);
    free(expenses.items);
}

const Probe why_probe = {
    .name = "why",
    .tables = {&answer_table, &spent_table, &chain_table},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .stop = stop,
};
