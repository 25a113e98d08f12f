// The WAITS FOR column of the tasks on screen. A worker reads it, since that can hang, and only for
// tasks that have run since, or that have been waiting for somebody for a while.
#include "collectors/reading/pace.h"
#include "collectors/reading/workers.h"
#include "collectors/waiting/first_link.h"
#include "tables/task.h"

#include <stdlib.h>
#include <unistd.h>

enum { REST_PER_COST = 100 };

static const int64_t patience_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;
// A run of a few samples has no later ones to show the answer in.
static const int64_t opening_patience_nanoseconds = 500 * NANOSECONDS_PER_MILLISECOND;
static const int64_t stale_nanoseconds = 5 * NANOSECONDS_PER_SECOND;
static const WaitEffort effort = {.rest_per_cost = 300,
                                  .stale_nanoseconds = 60 * NANOSECONDS_PER_SECOND};

typedef struct ShownTask {
    Key key; // of its row
    WatchedTask task;
    uint64_t run_time;
    int64_t read_nanoseconds; // 0 while it is to be read
    FirstLink link;
} ShownTask;

// It goes to the worker and comes back, with all that the worker touches.
typedef struct LinkWork {
    WorkItem work;
    KernelFiles *files;
    WaitReader *reader;
    Pace pace;
    ShownTask tasks[MAX_WATCHED_TASKS];
    size_t count;
} LinkWork;

typedef struct WaitsFor {
    Workers *workers;
    LinkWork *work; // NULL before the first, and while the worker has it
    bool is_pending;
    int64_t asked_nanoseconds;
} WaitsFor;

static void run_work(WorkItem *base)
{
    LinkWork *work = (LinkWork *)base;
    pace_begin(&work->pace);
    for (size_t index = 0; work->files != NULL && index < work->count; index++) {
        ShownTask *shown = &work->tasks[index];
        if (shown->read_nanoseconds == 0) {
            shown->link = first_link_read(work->reader, shown->task);
            shown->read_nanoseconds = clock_monotonic_nanoseconds();
        }
    }
    pace_end_within(&work->pace, REST_PER_COST, 0, stale_nanoseconds);
}

static void discard_work(WorkItem *base)
{
    LinkWork *work = (LinkWork *)base;
    wait_reader_free(work->reader);
    kernel_files_close(work->files);
    free(work);
}

static const ShownTask *find_shown(const LinkWork *work, Key key)
{
    for (size_t index = 0; index < work->count; index++) {
        if (key_equals(work->tasks[index].key, key)) {
            return &work->tasks[index];
        }
    }
    return NULL;
}

static ShownTask renewed(const LinkWork *work, WatchedTask task, const Row *row)
{
    const ShownTask *known = find_shown(work, row->key);
    const uint64_t run_time = row_number(row, TASK_RUN_TIME);
    const bool holds =
        known != NULL && known->run_time == run_time &&
        (known->link.text[0] == '\0' ||
         clock_monotonic_nanoseconds() - known->read_nanoseconds < stale_nanoseconds);
    return holds ? *known : (ShownTask){row->key, task, run_time};
}

// Its key comes from the snapshot that showed it, since to settle the draft means to copy the
// table.
static const Row *row_of(const Collection *collection, const TableType *type, WatchedTask task)
{
    const uint64_t major =
        type == &thread_table ? thread_key(task.pid, task.tid, 0).major : (uint64_t)task.pid;
    const Row *shown = table_find_last(snapshot_table(collection->previous, type), major);
    return shown != NULL ? draft_peek(collection->draft, type, shown->key) : NULL;
}

// Returns whether any is to be read.
static bool list_shown(LinkWork *work, const Collection *collection, const TableType *type)
{
    const bool of_threads = type == &thread_table;
    const pid_t own_pid = getpid();
    ShownTask tasks[MAX_WATCHED_TASKS];
    size_t count = 0;
    bool has_unread = false;
    for (size_t index = 0; index < collection->wants->watched_count; index++) {
        const WatchedTask task = collection->wants->watched[index];
        const Row *row = row_of(collection, type, task);
        if (row != NULL && (task.tid != 0) == of_threads && task.pid != own_pid &&
            row_number(row, TASK_EXITED) == 0) {
            tasks[count] = renewed(work, task, row);
            has_unread |= tasks[count++].read_nanoseconds == 0;
        }
    }
    memcpy(work->tasks, tasks, count * sizeof tasks[0]);
    work->count = count;
    return has_unread;
}

static LinkWork *new_work(void)
{
    LinkWork *work = NEW(LinkWork);
    work->work = (WorkItem){run_work, discard_work};
    work->files = kernel_files_open("/");
    work->reader = wait_reader_new(work->files, effort);
    return work;
}

static void take_back(WaitsFor *state)
{
    if (state->is_pending) {
        state->work = (LinkWork *)workers_take(state->workers);
        state->is_pending = state->work == NULL;
    }
}

static void supply(const LinkWork *work, Supplement *supplement)
{
    supplement_clear(supplement);
    for (size_t index = 0; index < work->count; index++) {
        const ShownTask *shown = &work->tasks[index];
        if (shown->link.is_known) {
            row_set_string(supplement_row(supplement, shown->key), TASK_WAITS_FOR,
                           shown->link.text);
        }
    }
}

static void ask(WaitsFor *state, Collection *collection)
{
    state->workers = state->workers != NULL ? state->workers : workers_new();
    state->work = state->work != NULL ? state->work : new_work();
    const bool is_short_run = collection->wants->samples != 0;
    if (is_short_run) {
        state->work->pace = (Pace){};
    }
    if (pace_age_nanoseconds(&state->work->pace) >= state->work->pace.rest_nanoseconds &&
        list_shown(state->work, collection, collection->supplement->columns.table)) {
        workers_submit(state->workers, &state->work->work);
        *state = (WaitsFor){state->workers, NULL, true, clock_monotonic_nanoseconds()};
        workers_wait(state->workers,
                     is_short_run ? opening_patience_nanoseconds : patience_nanoseconds);
    }
}

static void collect(void *pointer, Collection *collection)
{
    WaitsFor *state = pointer;
    Supplement *supplement = collection->supplement;
    if (!collection->is_live || !wants_detail(collection->wants, DETAIL_WAITS_FOR) ||
        !draft_has(collection->draft, supplement->columns.table)) {
        supplement_clear(supplement);
        collection->status = (CollectorStatus){COLLECTOR_IDLE};
        return;
    }
    take_back(state);
    if (state->work != NULL) {
        supply(state->work, supplement);
    }
    if (!state->is_pending) {
        ask(state, collection);
        take_back(state);
    }
    if (state->work != NULL) {
        supply(state->work, supplement);
    } else if (clock_monotonic_nanoseconds() - state->asked_nanoseconds > stale_nanoseconds) {
        supplement_clear(supplement);
        collection_partial(collection, "what tasks wait for: the kernel does not answer");
    }
}

static void *open_waits_for(void)
{
    return NEW(WaitsFor);
}

static void close_waits_for(void *pointer)
{
    WaitsFor *state = pointer;
    if (state->work != NULL) {
        discard_work(&state->work->work);
    }
    workers_free(state->workers);
    free(state);
}

const Collector process_waits_collector = {
    .name = "process_waits",
    .tables = {&process_table},
    .supplies = {&process_table, TASK_WAITS_FOR, TASK_WAITS_FOR},
    .is_slow_to_start = true,
    .open = open_waits_for,
    .collect = collect,
    .close = close_waits_for,
};

const Collector thread_waits_collector = {
    .name = "thread_waits",
    .tables = {&thread_table},
    .supplies = {&thread_table, TASK_WAITS_FOR, TASK_WAITS_FOR},
    .is_slow_to_start = true,
    .open = open_waits_for,
    .collect = collect,
    .close = close_waits_for,
};
