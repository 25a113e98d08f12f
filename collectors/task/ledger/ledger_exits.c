// What exit records add: the last partial interval of known tasks, and tasks that were never seen.
#include "collectors/task/ledger/private.h"

#include <sys/param.h>

void add_exited_row(Ledger *ledger, Row *row)
{
    row_set(row, TASK_EXITED, true);
    row_set(row, TASK_STATE, 'X');
    row_forget(row, TASK_BLOCKED_SINCE);
    row_forget(row, TASK_WAIT_CHANNEL);
    if (row->type == &process_table) {
        static const ColumnId emptied[] = {TASK_THREADS, TASK_RESIDENT, TASK_SHARED,
                                           TASK_VIRTUAL, TASK_SWAP,     TASK_OPEN_FILES};
        for (size_t index = 0; index < LENGTH_OF(emptied); index++) {
            row_set(row, emptied[index], 0);
        }
    }
    ARRAY_PUSH(&ledger->exited_rows, row);
}

void ledger_finish_thread(Ledger *ledger, Thread *thread, const TaskFacts *facts)
{
    // A zombie's files say a little more than its record did.
    TaskFacts last = *facts;
    TaskColumns columns = last.known;
    for (ColumnId column; take_column(&columns, &column);) {
        last.values[column] = MAX(last.values[column], thread_kernel_counter(thread, column));
    }
    last.run_nanoseconds = MAX(last.run_nanoseconds, thread->run_nanoseconds);
    last.has_name = thread->is_gone && !thread->process->is_kernel;
    if (thread->is_gone && !thread->process->is_gone) {
        // The process's clock has already booked this as the time of threads that ended unseen.
        thread->process->times.unseen_nanoseconds -= last.run_nanoseconds - thread->run_nanoseconds;
    }
    ledger_update(ledger, thread, &last);
    thread->has_exit_record = true;
}

void ledger_note_exit_status(Ledger *ledger, Process *process, const uint32_t *status, bool is_last)
{
    if (!process->exits.has_last_record) {
        ledger_edit_process(ledger, process);
        process->exits.status = status != NULL ? *status : process->exits.status;
        process->exits.has_last_record = is_last;
    }
}

// The kernel's totals have its share of a live process, as far as they go.
void ledger_add_unseen_thread(Ledger *ledger, Process *process, const TaskFacts *facts)
{
    const TaskColumns without_totals =
        column_bit(TASK_RUN_WAIT) | column_bit(TASK_SWITCHES) | SWITCH_KIND_COLUMNS | DELAY_COLUMNS;
    Row *row = ledger_edit_process(ledger, process);
    TaskColumns columns = facts->known & thread_counter_columns() & ~column_bit(TASK_RUN_TIME);
    if (!process->is_gone) {
        columns &= without_totals;
    }
    for (ColumnId column; take_column(&columns, &column);) {
        if (row_knows(row, column)) {
            row_add(row, column, facts->values[column]);
        }
    }
    row_add(row, TASK_ENDED_THREADS, 1);
    process->times.unseen_nanoseconds += process->is_gone ? facts->run_nanoseconds : 0;
}

void ledger_note_unseen_io(Process *process, const TaskFacts *facts)
{
    process->exits.unseen_read_kib += facts_get(facts, TASK_READ);
    process->exits.unseen_written_kib += facts_get(facts, TASK_WRITTEN);
}

Row *ledger_add_unseen_task(Ledger *ledger, const TableType *table, const TaskFacts *facts)
{
    const Key key = table == &process_table
                        ? process_key(facts->pid, facts->start_ticks)
                        : thread_key(facts->pid, facts->tid, facts->start_ticks);
    Row *row = row_new(table, key);
    set_identity(row, facts->pid, facts->tid, facts->start_ticks);
    row_set_string(row, TASK_NAME, facts->name);
    TaskColumns columns = facts->known & ~ledger->ignored_columns;
    for (ColumnId column; take_column(&columns, &column);) {
        row_set(row, column, facts->values[column]);
    }
    add_exited_row(ledger, row);
    return row;
}
