// The PSS of processes. smaps_rollup walks a process's page tables under its mmap lock, so workers
// read it, within a budget of CPU time, and never that of a process so large that it would be felt.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/named_values.h"
#include "collectors/reading/workers.h"
#include "tables/task.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    REST_PER_COST = 200,  // of one process
    TIME_PER_CREDIT = 50, // all of them together take 2% of a CPU at most
    MOST_RESIDENT_GIB = 16,
    OPENING_ROUNDS = 2,
};

static const int64_t full_credit_nanoseconds = 500 * NANOSECONDS_PER_MILLISECOND;
static const int64_t patience_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;
// A run of a few samples has no later ones to show the answer in.
static const int64_t opening_patience_nanoseconds = NANOSECONDS_PER_SECOND;
// A process's part of a page changes when others map it, of which its own row shows nothing.
static const int64_t stale_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef struct RollupWork {
    WorkItem work;
    Key key;
    int32_t living_id;
    Row *values; // of its process's columns
    int error_number;
    int64_t expected_nanoseconds;
    int64_t cost_nanoseconds;
} RollupWork;

typedef struct MeasuredProcess {
    Key key;
    int32_t living_id;
    Row *values; // NULL until it has been read
    int error_number;
    bool is_pending;
    uint64_t resident_pages;
    bool has_changed;          // since it was asked about
    int64_t asked_nanoseconds; // 0 for never
    int64_t cost_nanoseconds;
} MeasuredProcess;

typedef ARRAY_OF(MeasuredProcess *) MeasuredProcesses;

// How many processes have no PSS in this round, and why.
typedef struct Unmeasured {
    size_t too_large, forbidden, stuck;
} Unmeasured;

typedef struct Proportional {
    Workers *workers;
    KeyMap processes; // of MeasuredProcess
    size_t pending_count;
    int64_t credit_nanoseconds;
    int64_t now_nanoseconds;
    uint64_t rounds;
    Unmeasured unmeasured;
} Proportional;

// Returns 0, or the errno.
static int read_rollup(KernelFiles *files, int32_t id, Row *values)
{
    static const NamedValue names[] = {
        {"Pss", TASK_PROPORTIONAL},
        {"Pss_File", TASK_PROPORTIONAL_SHARED},
        {"Pss_Shmem", TASK_PROPORTIONAL_SHARED},
        {"SwapPss", TASK_PROPORTIONAL_SWAP},
    };
    Span text;
    if (files == NULL || !kernel_read(files, &text, "proc/%d/smaps_rollup", id)) {
        return errno;
    }
    read_named_lines(values, NAMED_VALUES(names), text);
    return 0;
}

static void run_work(WorkItem *base)
{
    RollupWork *work = (RollupWork *)base;
    const int64_t start = clock_thread_cpu_nanoseconds();
    KernelFiles *files = kernel_files_open("/");
    work->values = row_new(&process_table, work->key);
    work->error_number = read_rollup(files, work->living_id, work->values);
    if (files != NULL) {
        kernel_files_close(files);
    }
    work->cost_nanoseconds = clock_thread_cpu_nanoseconds() - start;
}

static void discard_work(WorkItem *base)
{
    row_release(((RollupWork *)base)->values);
    free(base);
}

static void free_process(void *pointer)
{
    MeasuredProcess *process = pointer;
    row_release(process->values);
    free(process);
}

static void take_answers(Proportional *state)
{
    for (RollupWork *work;
         state->pending_count > 0 && (work = (RollupWork *)workers_take(state->workers)) != NULL;) {
        MeasuredProcess *process = key_map_get(&state->processes, work->key);
        row_release(process->values);
        process->values = work->values;
        process->error_number = work->error_number;
        process->cost_nanoseconds = work->cost_nanoseconds;
        process->is_pending = false;
        state->credit_nanoseconds += work->expected_nanoseconds - work->cost_nanoseconds;
        state->pending_count--;
        free(work);
    }
}

static bool is_asked_about(const Row *row, const Wants *wants)
{
    if (wants_detail(wants, DETAIL_TASK_PSS)) {
        return true;
    }
    for (size_t index = 0; index < wants->watched_count; index++) {
        if ((uint64_t)wants->watched[index].pid == row->key.major) {
            return wants_detail(wants, DETAIL_SHOWN_PSS);
        }
    }
    return false;
}

static bool has_no_memory(const Row *row)
{
    return row_knows(row, TASK_RESIDENT) && row_number(row, TASK_RESIDENT) == 0 &&
           row_number(row, TASK_SWAP) == 0;
}

static bool is_too_large(const Row *row, const Moment *moment)
{
    return row_number(row, TASK_RESIDENT) >
           ((uint64_t)MOST_RESIDENT_GIB << 30) / moment->page_bytes;
}

static MeasuredProcess *carry_over(KeyMap *from, KeyMap *to, const Row *row)
{
    MeasuredProcess *process = key_map_remove(from, row->key);
    process = process != NULL ? process : NEW(MeasuredProcess);
    process->key = row->key;
    process->living_id = living_id_of(row);
    process->has_changed |= process->resident_pages != row_number(row, TASK_RESIDENT);
    process->resident_pages = row_number(row, TASK_RESIDENT);
    key_map_put(to, row->key, process);
    return process;
}

// One with a read under way stays, so that a read that hangs is never made twice.
static void keep_only(Proportional *state, KeyMap kept)
{
    size_t cursor = 0;
    for (MeasuredProcess *process; (process = key_map_next(&state->processes, &cursor)) != NULL;) {
        if (process->is_pending) {
            key_map_put(&kept, process->key, process);
        } else {
            free_process(process);
        }
    }
    key_map_free(&state->processes, NULL);
    state->processes = kept;
}

static void supply_zeros(Row *row)
{
    for (ColumnId column = TASK_PROPORTIONAL; column <= TASK_PROPORTIONAL_SWAP; column++) {
        row_set(row, column, 0);
    }
}

// Those that are asked about and have to be read.
static MeasuredProcesses choose_processes(Proportional *state, Collection *collection)
{
    const Table *table = draft_settle(collection->draft, &process_table);
    MeasuredProcesses chosen = {};
    KeyMap kept = {};
    for (size_t index = 0; index < table_count(table); index++) {
        const Row *row = table->rows.items[index];
        if (row_number(row, TASK_EXITED) != 0 || !is_asked_about(row, collection->wants)) {
            continue;
        }
        if (has_no_memory(row)) {
            supply_zeros(supplement_row(collection->supplement, row->key));
        } else if (is_too_large(row, collection->moment)) {
            state->unmeasured.too_large++;
        } else {
            ARRAY_PUSH(&chosen, carry_over(&state->processes, &kept, row));
        }
    }
    keep_only(state, kept);
    return chosen;
}

static int compare_turns(const void *left, const void *right)
{
    return COMPARE((*(MeasuredProcess *const *)left)->asked_nanoseconds,
                   (*(MeasuredProcess *const *)right)->asked_nanoseconds);
}

// Half of the credit is kept for those that have no value yet.
static bool is_due(const Proportional *state, const MeasuredProcess *process)
{
    if (process->asked_nanoseconds == 0) {
        return state->credit_nanoseconds > 0;
    }
    const int64_t rest_nanoseconds = MAX(REST_PER_COST * process->cost_nanoseconds,
                                         process->has_changed ? 0 : stale_nanoseconds);
    return !process->is_pending && state->credit_nanoseconds > full_credit_nanoseconds / 2 &&
           state->now_nanoseconds - process->asked_nanoseconds >= rest_nanoseconds;
}

static void ask(Proportional *state, MeasuredProcess *process)
{
    enum { NANOSECONDS_PER_FILE = 100'000, NANOSECONDS_PER_PAGE = 30 };
    RollupWork *work = NEW(RollupWork);
    *work = (RollupWork){{run_work, discard_work}, process->key, process->living_id};
    work->expected_nanoseconds =
        NANOSECONDS_PER_FILE + NANOSECONDS_PER_PAGE * (int64_t)process->resident_pages;
    state->credit_nanoseconds -= work->expected_nanoseconds;
    state->pending_count++;
    process->is_pending = true;
    process->has_changed = false;
    process->asked_nanoseconds = state->now_nanoseconds;
    workers_submit(state->workers, &work->work);
}

static void read_those_due(Proportional *state, MeasuredProcesses *chosen, const Wants *wants)
{
    const int64_t now = clock_monotonic_nanoseconds();
    const int64_t earned = (now - state->now_nanoseconds) / TIME_PER_CREDIT;
    state->credit_nanoseconds = MIN(state->credit_nanoseconds + earned, full_credit_nanoseconds);
    state->now_nanoseconds = now;
    state->workers = state->workers != NULL ? state->workers : workers_new();
    ARRAY_SORT(chosen, compare_turns);
    for (size_t index = 0; index < chosen->count; index++) {
        if (is_due(state, chosen->items[index])) {
            ask(state, chosen->items[index]);
        }
    }
    const bool is_opening = state->rounds++ < OPENING_ROUNDS && wants->samples != 0;
    workers_wait(state->workers, is_opening ? opening_patience_nanoseconds : patience_nanoseconds);
    take_answers(state);
}

static void supply(Proportional *state, const MeasuredProcess *process, Collection *collection)
{
    Row *row = supplement_row(collection->supplement, process->key);
    if (!collection->is_live) {
        read_rollup(collection->files, process->living_id, row);
    } else if (process->is_pending &&
               state->now_nanoseconds - process->asked_nanoseconds > stale_nanoseconds) {
        state->unmeasured.stuck++;
    } else if (process->error_number == EACCES || process->error_number == EPERM) {
        state->unmeasured.forbidden++;
    } else if (process->values != NULL) {
        for (ColumnId column = TASK_PROPORTIONAL; column <= TASK_PROPORTIONAL_SWAP; column++) {
            row_copy_cell(row, process->values, column);
        }
    }
}

static void explain(Unmeasured unmeasured, Collection *collection)
{
    if (unmeasured.forbidden > 0) {
        collection_partial(collection, "the PSS of some processes: not permitted");
        collection_advise_root(collection, "run as root", NULL);
    }
    if (unmeasured.too_large > 0) {
        collection_partial(collection,
                           "the PSS of processes above %d GiB: reading would stall them",
                           MOST_RESIDENT_GIB);
    }
    if (unmeasured.stuck > 0) {
        collection_partial(collection, "the PSS of some processes: the kernel does not answer");
    }
}

static void collect(void *pointer, Collection *collection)
{
    Proportional *state = pointer;
    supplement_clear(collection->supplement);
    take_answers(state);
    if (!wants_detail(collection->wants, DETAIL_SHOWN_PSS | DETAIL_TASK_PSS) ||
        !draft_has(collection->draft, &process_table)) {
        keep_only(state, (KeyMap){});
        collection->status = (CollectorStatus){COLLECTOR_IDLE};
        return;
    }
    state->unmeasured = (Unmeasured){};
    MeasuredProcesses chosen = choose_processes(state, collection);
    if (collection->is_live) {
        read_those_due(state, &chosen, collection->wants);
    }
    for (size_t index = 0; index < chosen.count; index++) {
        supply(state, chosen.items[index], collection);
    }
    explain(state->unmeasured, collection);
    free(chosen.items);
}

static void *open_proportional(void)
{
    Proportional *state = NEW(Proportional);
    state->credit_nanoseconds = full_credit_nanoseconds;
    return state;
}

static void close_proportional(void *pointer)
{
    Proportional *state = pointer;
    workers_free(state->workers);
    key_map_free(&state->processes, free_process);
    free(state);
}

const Collector pss_collector = {
    .name = "pss",
    .tables = {&process_table},
    .supplies = {&process_table, TASK_PROPORTIONAL, TASK_PROPORTIONAL_SWAP},
    .is_slow_to_start = true,
    .open = open_proportional,
    .collect = collect,
    .close = close_proportional,
};
