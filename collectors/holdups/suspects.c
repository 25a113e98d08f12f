#include "collectors/holdups/suspects.h"

#include "base/search.h"
#include "collectors/task/ledger/queries.h"
#include "collectors/waiting/held_up.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    // The sweep begins quickly, which on most machines is all of it.
    QUICK_LOOKS = 2000,
    QUICK_LOOKS_PER_ROUND = 500,
    MOST_KIN = 512,
};

// Looks in one round.
typedef struct LookBudget {
    size_t at_silent;
    size_t at_busy;
    size_t in_sweep;
} LookBudget;

typedef struct Looking {
    SuspectSearch *search;
    KernelFiles *files;
    const Ledger *tasks;
    const Table *processes;
    const Table *threads;
    TaskList *suspects;
} Looking;

typedef ARRAY_OF(const Row *) ThreadRows;

static LookBudget budget_for(const SuspectSearch *search, const Wants *wants, size_t threads)
{
    if (wants_detail(wants, DETAIL_ALL_WAITS)) {
        return (LookBudget){1000, 100, SIZE_MAX};
    }
    return (LookBudget){8 + threads / 500, 2 + threads / 1000,
                        search->looks < QUICK_LOOKS ? QUICK_LOOKS_PER_ROUND : 4 + threads / 500};
}

static bool is_asleep(const Row *thread)
{
    return row_number(thread, TASK_STATE) == 'S';
}

// Returns whether there was anything to look at.
static bool look_at(const Looking *looking, const Row *thread)
{
    const WatchedTask task = {(int32_t)row_signed(thread, TASK_PID),
                              (int32_t)row_signed(thread, TASK_TID)};
    const Row *process =
        is_asleep(thread) ? table_find_last(looking->processes, (uint64_t)task.pid) : NULL;
    if (process == NULL || row_number(process, TASK_KERNEL) != 0) {
        return false;
    }
    const Thread *known = ledger_thread(looking->tasks, task.tid);
    const CallGlimpse call = known != NULL ? thread_call(known) : (CallGlimpse){};
    if (may_be_held_up(looking->files, task, call, row_text(process, TASK_NAME))) {
        ARRAY_PUSH(looking->suspects, task);
    }
    looking->search->looks++;
    return true;
}

// An even spread of them, which differs from round to round.
static void look_at_some(const Looking *looking, const Row *const rows[], size_t count, size_t most)
{
    const size_t first = (size_t)random();
    for (size_t index = 0; index < MIN(count, most); index++) {
        look_at(looking, rows[(first + index * count / MIN(count, most)) % count]);
    }
}

// Moves `*next` along to the row with that key, and returns whether it is the very same.
static bool has_row(const Row *const rows[], size_t count, size_t *next, const Row *row)
{
    while (*next < count && rows[*next] != row && key_compare(rows[*next]->key, row->key) <= 0) {
        ++*next;
    }
    const bool is_there = *next < count && rows[*next] == row;
    *next += is_there;
    return is_there;
}

// Renews the list of the sleepers that moved, and returns those that have left it and stand still.
static ThreadRows find_silent(SuspectSearch *search, const Table *now, const Table *before)
{
    ThreadRows silent = {};
    typeof(search->moved) moved = {};
    size_t next_before = 0;
    size_t next_moved = 0;
    for (size_t index = 0; before != NULL && index < now->rows.count; index++) {
        const Row *row = now->rows.items[index];
        if (!has_row(before->rows.items, before->rows.count, &next_before, row)) {
            if (is_asleep(row)) {
                ARRAY_PUSH(&moved, row);
            }
        } else if (next_moved < search->moved.count &&
                   has_row(search->moved.items, search->moved.count, &next_moved, row)) {
            ARRAY_PUSH(&silent, row);
        }
    }
    free(search->moved.items);
    search->moved = moved;
    return silent;
}

static bool is_before(const void *row, const void *key)
{
    return key_compare((*(const Row *const *)row)->key, *(const Key *)key) <= 0;
}

static void sweep(const Looking *looking, size_t most)
{
    SuspectSearch *search = looking->search;
    const Table *threads = looking->threads;
    size_t index = count_before(threads->rows.items, threads->rows.count, sizeof(const Row *),
                                &search->swept_up_to, is_before);
    for (; most > 0 && index < threads->rows.count; index++) {
        most -= look_at(looking, threads->rows.items[index]);
        search->swept_up_to = threads->rows.items[index]->key;
    }
    if (index == threads->rows.count) {
        search->swept_up_to = (Key){};
        search->is_swept = true;
    }
}

static void look_at_kin(const Looking *looking, const TaskList *kin)
{
    KeyMap names = {};
    for (size_t index = 0; index < kin->count; index++) {
        const Row *process = table_find_last(looking->processes, (uint64_t)kin->items[index].pid);
        if (row_knows(process, TASK_NAME)) {
            key_map_put(&names, (Key){span_hash(span_of(row_text(process, TASK_NAME)))}, &names);
        }
    }
    size_t most = MOST_KIN;
    for (size_t index = 0; most > 0 && index < looking->threads->rows.count; index++) {
        const Row *thread = looking->threads->rows.items[index];
        const char *name =
            row_text(table_find_last(looking->processes, row_number(thread, TASK_PID)), TASK_NAME);
        if (name != NULL && key_map_get(&names, (Key){span_hash(span_of(name))}) != NULL) {
            most -= look_at(looking, thread);
        }
    }
    key_map_free(&names, NULL);
}

void suspects_find(SuspectSearch *search, Collection *collection, const TaskList *kin,
                   TaskList *suspects)
{
    const Looking looking = {search,
                             collection->files,
                             collection->notes->tasks,
                             draft_settle(collection->draft, &process_table),
                             draft_settle(collection->draft, &thread_table),
                             suspects};
    if (looking.threads == NULL || looking.processes == NULL) {
        search->moved.count = 0;
        return;
    }
    const LookBudget budget = budget_for(search, collection->wants, looking.threads->rows.count);
    ThreadRows silent = find_silent(
        search, looking.threads,
        collection->previous != NULL ? snapshot_table(collection->previous, &thread_table) : NULL);
    look_at_some(&looking, silent.items, silent.count, budget.at_silent);
    look_at_some(&looking, search->moved.items, search->moved.count, budget.at_busy);
    search->is_swept &= silent.count <= budget.at_silent;
    free(silent.items);
    if (!search->is_swept) {
        sweep(&looking, budget.in_sweep);
    }
    if (kin->count > 0) {
        look_at_kin(&looking, kin);
    }
}

void suspect_search_free(SuspectSearch *search)
{
    free(search->moved.items);
    *search = (SuspectSearch){};
}
