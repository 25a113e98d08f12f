// When a side thread calls exec, the kernel ends all the others and gives it the main thread's id
// and start time. It keeps its own counters, so those under that id seem to leap. This makes them
// go on from where they were.
#include "collectors/task/ledger/private.h"

static bool could_have_become(const Row *earlier, const Row *now)
{
    static const ColumnId always_read[] = {TASK_RUN_TIME, TASK_SWITCHES, TASK_MINOR_FAULTS,
                                           TASK_MAJOR_FAULTS};
    for (size_t index = 0; index < LENGTH_OF(always_read); index++) {
        if (row_number(earlier, always_read[index]) > row_number(now, always_read[index])) {
            return false;
        }
    }
    return true;
}

// The kernel does not say which thread it was. The likeliest is the one that had come nearest to
// the main thread's new counters. NULL if a side thread lives on, since then there was no exec.
static const Thread *find_caller_of_exec(const Process *process)
{
    const Row *now = process->threads.items[0]->edited;
    const Thread *caller = NULL;
    for (size_t index = 0; index < process->threads.count; index++) {
        const Thread *thread = process->threads.items[index];
        if (thread->row == NULL) {
            continue;
        }
        if (index > 0 && !thread->is_gone) {
            return NULL;
        }
        if (could_have_become(thread->row, now) &&
            (caller == NULL ||
             row_number(thread->row, TASK_RUN_TIME) > row_number(caller->row, TASK_RUN_TIME))) {
            caller = thread;
        }
    }
    return caller;
}

// Replaces the rise over the old main thread's counter by that over the heir's own.
static void rebase_counter(Thread *leader, const Row *caller, ColumnId column)
{
    const uint64_t old = row_number(leader->row, column);
    const uint64_t booked = row_number(leader->edited, column);
    const uint64_t own = thread_kernel_counter(leader, column);
    const uint64_t base = row_number(caller, column);
    const bool was_read = booked != old;
    const uint64_t rise = was_read && own > base ? own - base : 0;
    if (column != TASK_RUN_TIME) {
        row_add(leader->process->edit.row, column, rise - (booked > old ? booked - old : 0));
    }
    row_set(leader->edited, column, old + rise);
    leader->offsets[column] = old - base;
}

static void succeed(Thread *leader, const Thread *caller)
{
    if (leader->offsets == NULL) {
        leader->offsets = allocate_zeroed(TASK_PARENT, sizeof *leader->offsets);
    }
    TaskColumns counters = thread_counter_columns();
    for (ColumnId column; take_column(&counters, &column);) {
        if (row_knows(leader->row, column) && row_knows(leader->edited, column)) {
            rebase_counter(leader, caller->row, column);
        }
    }
    Process *process = leader->process;
    if (process->times.clock_nanoseconds > 0) {
        ledger_book_unseen_time(process);
    }
}

void ledger_follow_thread_execs(Ledger *ledger)
{
    for (size_t index = 0; index < ledger->edited_processes.count; index++) {
        const Process *process = ledger->edited_processes.items[index];
        Thread *leader = process->threads.items[0];
        if (process->rounds.program != ledger->round || process->is_gone || leader->row == NULL ||
            leader->edited == NULL) {
            continue;
        }
        const Thread *caller = find_caller_of_exec(process);
        if (caller != NULL && caller != leader) {
            succeed(leader, caller);
        }
    }
}
