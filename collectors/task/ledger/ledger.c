// Taking facts in. ledger_commit.c writes the rows out.
#include "collectors/task/ledger/private.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/param.h>

Row *ledger_edit_thread(Ledger *ledger, Thread *thread)
{
    if (thread->edited == NULL) {
        thread->edited = row_copy(thread->row);
        ARRAY_PUSH(&ledger->edited_threads, thread);
    }
    return thread->edited;
}

Row *ledger_edit_process(Ledger *ledger, Process *process)
{
    if (process->edit.row == NULL) {
        process->edit.row = draft_row(ledger->draft, &process_table,
                                      process_key(process->pid, process->start_ticks));
        ARRAY_PUSH(&ledger->edited_processes, process);
    }
    return process->edit.row;
}

void ledger_add_due_reads(Ledger *ledger, Process *process, unsigned due_reads)
{
    ledger_edit_process(ledger, process);
    process->edit.due_reads |= due_reads;
}

static bool is_waiting(char state)
{
    return state == 'R' || state == 'D';
}

static void set_state(Thread *thread, char state)
{
    thread->process->waiting_threads -= is_waiting(thread->state);
    thread->process->waiting_threads += is_waiting(state);
    thread->state = state;
}

void ledger_thread_ended(Ledger *ledger, Thread *thread)
{
    if (thread->is_gone) {
        return;
    }
    thread->is_gone = true;
    set_state(thread, 'X');
    key_map_remove(&ledger->threads_by_tid, task_id_key(thread->tid));
    key_map_put(&ledger->gone_by_tid, task_id_key(thread->tid), thread);
    ARRAY_PUSH(&ledger->gone_threads, thread);
    ledger_add_due_reads(ledger, thread->process, DUE_READ_TOTALS);
    row_add(thread->process->edit.row, TASK_ENDED_THREADS, 1);
    // A main thread stays as a zombie for as long as any other lives.
    if (thread->tid == thread->process->pid) {
        ledger_process_ended(ledger, thread->process);
    }
}

void ledger_process_ended(Ledger *ledger, Process *process)
{
    if (process->is_gone) {
        return;
    }
    process->is_gone = true;
    for (size_t index = 0; index < process->threads.count; index++) {
        ledger_thread_ended(ledger, process->threads.items[index]);
    }
}

void set_identity(Row *row, int32_t pid, int32_t tid, uint64_t start_ticks)
{
    row_set_signed(row, TASK_PID, pid);
    row_set_signed(row, TASK_TID, tid);
    row_set(row, TASK_START_TIME, start_ticks);
    row_set(row, TASK_EXITED, false);
}

static Process *add_process(Ledger *ledger, const TaskFacts *facts)
{
    Process *process = allocate_zeroed(1, ledger->process_bytes);
    process->pid = facts->pid;
    process->start_ticks = facts->start_ticks;
    process->rounds.born = ledger->round;
    process->user.is_stale = true;
    ARRAY_PUSH(&ledger->processes, process);
    ledger_add_due_reads(ledger, process, DUE_READ_MEMORY | DUE_READ_PROGRAM | DUE_READ_CGROUP);
    set_identity(process->edit.row, facts->pid, facts->pid, facts->start_ticks);
    row_set(process->edit.row, TASK_ENDED_THREADS, 0);
    return process;
}

static Thread *add_thread(Ledger *ledger, Process *process, const TaskFacts *facts)
{
    Thread *thread = allocate_zeroed(1, ledger->thread_bytes);
    thread->process = process;
    thread->tid = facts->tid;
    thread->edited = row_new(&thread_table, thread_key(facts->pid, facts->tid, facts->start_ticks));
    set_identity(thread->edited, facts->pid, facts->tid, facts->start_ticks);
    ARRAY_PUSH(&ledger->edited_threads, thread);
    key_map_put(&ledger->threads_by_tid, task_id_key(facts->tid), thread);
    ARRAY_PUSH(&process->threads, thread);
    return thread;
}

Thread *ledger_report(Ledger *ledger, const TaskFacts *facts)
{
    Thread *thread = ledger_thread(ledger, facts->tid);
    if (thread != NULL && !key_equals(thread_row(thread)->key,
                                      thread_key(facts->pid, facts->tid, facts->start_ticks))) {
        ledger_thread_ended(ledger, thread);
        thread = NULL;
    }
    if (thread == NULL) {
        Process *process = facts->tid == facts->pid ? add_process(ledger, facts)
                                                    : ledger_process(ledger, facts->pid);
        if (process == NULL) {
            return NULL;
        }
        thread = add_thread(ledger, process, facts);
    }
    ledger_update(ledger, thread, facts);
    return thread;
}

static void note_run_time(Ledger *ledger, Thread *thread, uint64_t nanoseconds)
{
    Process *process = thread->process;
    const uint64_t ran = nanoseconds - thread->run_nanoseconds;
    if (ran == 0) {
        return;
    }
    process->times.threads_nanoseconds += ran;
    thread->run_nanoseconds = nanoseconds;
    // At first sight that is its whole life, which says nothing about now.
    if (ledger->round > 1 && thread->active_round != ledger->round) {
        thread->runs_often = is_lately(thread->active_round, ledger->round);
        thread->active_round = ledger->round;
        process->rounds.active = ledger->round;
    }
    if (ran > process->edit.busiest_nanoseconds) {
        process->edit.busiest = thread;
        process->edit.busiest_nanoseconds = ran;
    }
}

static void update_counter(Thread *thread, ColumnId column, uint64_t value)
{
    Row *row = thread->edited;
    const uint64_t old = row_number(row, column);
    // What an old thread counted before it could be read did not happen in this interval.
    const bool is_comparable = row_knows(row, column) || thread->row == NULL;
    const uint64_t rise = is_comparable && value > old ? value - old : 0;
    if (column != TASK_RUN_TIME) {
        row_add(thread->process->edit.row, column, rise);
    }
    if (rise > 0 && (column == TASK_MINOR_FAULTS || column == TASK_MAJOR_FAULTS)) {
        thread->process->edit.due_reads |= DUE_READ_MEMORY;
    }
    // The split of the run time is an estimate, which /proc too keeps from falling.
    const bool is_estimate = column == TASK_USER_TIME || column == TASK_SYSTEM_TIME;
    row_set(row, column, is_estimate ? MAX(old, value) : value);
}

static void update_state(const Ledger *ledger, Thread *thread, char state)
{
    const bool ran = thread->active_round == ledger->round;
    if (state != 'D' || ran || thread->state != 'D') {
        row_forget(thread->edited, TASK_WAIT_CHANNEL);
        row_forget(thread->edited, TASK_BLOCKED_SINCE);
    }
    if (state == 'D' && !row_knows(thread->edited, TASK_BLOCKED_SINCE)) {
        row_set_signed(thread->edited, TASK_BLOCKED_SINCE,
                       ledger->now_nanoseconds / NANOSECONDS_PER_MILLISECOND);
    }
    set_state(thread, state);
}

static void update_name(const Ledger *ledger, Thread *thread, const char *name)
{
    Process *process = thread->process;
    const char *process_name = row_text(process->edit.row, TASK_NAME);
    const bool is_process_name = process_name != NULL && strcmp(process_name, name) == 0;
    if (thread->tid == process->pid && !is_process_name) {
        row_set_string(process->edit.row, TASK_NAME, name);
        process->edit.due_reads |= process->is_kernel ? 0 : DUE_READ_PROGRAM;
        process->rounds.program = ledger->round;
        process->user.is_stale = true;
    }
    if (thread->tid == process->pid || is_process_name) {
        row_copy_cell(thread->edited, process->edit.row, TASK_NAME);
    } else {
        row_set_string(thread->edited, TASK_NAME, name);
    }
}

// True if it changed.
static bool compare_signature(Process *process, uint64_t *kept, uint64_t fresh, unsigned due_reads)
{
    if (fresh == 0 || fresh == *kept) {
        return false;
    }
    process->edit.due_reads |= due_reads;
    *kept = fresh;
    return true;
}

static void update_process_columns(const Ledger *ledger, Process *process, const TaskFacts *facts)
{
    Row *row = process->edit.row;
    if (facts_get(facts, TASK_CHILDREN_FAULTS) > row_number(row, TASK_CHILDREN_FAULTS)) {
        process->reaped_round = ledger->round;
    }
    TaskColumns columns = facts->known & ~(column_bit(TASK_PARENT) - 1);
    if (row_knows(row, TASK_SHARED) && !facts_know(facts, TASK_SHARED)) {
        // Those of stat are rough, and serve only where there is no statm.
        columns &= ~(column_bit(TASK_RESIDENT) | column_bit(TASK_VIRTUAL));
    }
    for (ColumnId column; take_column(&columns, &column);) {
        row_set(row, column, facts->values[column]);
    }
    process->is_kernel = row_number(row, TASK_KERNEL) != 0;
    Signatures *kept = &process->signatures;
    compare_signature(process, &kept->memory, facts->signatures.memory, DUE_READ_MEMORY);
    compare_signature(process, &kept->departed, facts->signatures.departed, DUE_READ_TOTALS);
    if (compare_signature(process, &kept->program, facts->signatures.program,
                          DUE_READ_PROGRAM | DUE_READ_CGROUP)) {
        process->rounds.program = ledger->round;
    }
}

void ledger_update(Ledger *ledger, Thread *thread, const TaskFacts *facts)
{
    Row *row = ledger_edit_thread(ledger, thread);
    Row *sums = ledger_edit_process(ledger, thread->process);
    if (facts_know(facts, TASK_RUN_TIME)) {
        note_run_time(ledger, thread, facts->run_nanoseconds);
    }
    const TaskColumns counters = thread_counter_columns();
    TaskColumns columns = facts->known & ~ledger->ignored_columns & (column_bit(TASK_PARENT) - 1);
    for (ColumnId column; take_column(&columns, &column);) {
        if (counters & column_bit(column)) {
            update_counter(thread, column, facts->values[column] + offset_of(thread, column));
        } else {
            row_set(row, column, facts->values[column]);
        }
    }
    columns = facts->forbidden;
    for (ColumnId column; take_column(&columns, &column);) {
        row_forget(row, column);
        row_forget(sums, column);
    }
    if (facts_know(facts, TASK_STATE) && !thread->is_gone) {
        update_state(ledger, thread, (char)facts->values[TASK_STATE]);
        thread->stat_hash = facts->stat_hash;
        thread->call = facts->call;
    }
    if (facts_know(facts, TASK_PARENT)) {
        update_process_columns(ledger, thread->process, facts);
    }
    if (facts->has_name) {
        update_name(ledger, thread, facts->name);
    }
}

void ledger_update_process(Ledger *ledger, Process *process, const TaskFacts *facts)
{
    ledger_edit_process(ledger, process);
    update_process_columns(ledger, process, facts);
    TaskColumns totals = facts->known & thread_counter_columns() & ~DELAY_COLUMNS;
    if (totals != 0 && process->edit.totals == NULL) {
        process->edit.totals = NEW(TaskFacts);
    }
    for (ColumnId column; take_column(&totals, &column);) {
        facts_set(process->edit.totals, column, facts->values[column]);
    }
}

void ledger_note_real_user(Ledger *ledger, const Thread *thread, uint32_t uid)
{
    Process *process = thread->process;
    if (thread->tid != process->pid) {
        return;
    }
    if (process->user.has_real_uid && process->user.real_uid != uid) {
        process->user.is_stale = true;
        ledger_add_due_reads(ledger, process, DUE_READ_PROGRAM);
    }
    process->user.has_real_uid = true;
    process->user.real_uid = uid;
}

void ledger_set_user(Ledger *ledger, Process *process, uint32_t uid, const char *name)
{
    Row *row = ledger_edit_process(ledger, process);
    row_set(row, TASK_UID, uid);
    row_set_string(row, TASK_USER, name);
    process->user.is_stale = false;
}

static bool belongs_to(const Row *row, uint32_t uid)
{
    return row->type == &process_table && row_knows(row, TASK_UID) &&
           row_number(row, TASK_UID) == uid;
}

void ledger_name_user(Ledger *ledger, uint32_t uid, const char *name)
{
    for (size_t index = 0; index < ledger->processes.count; index++) {
        Process *process = ledger->processes.items[index];
        if (belongs_to(process_row(ledger, process), uid)) {
            row_set_string(ledger_edit_process(ledger, process), TASK_USER, name);
        }
    }
    for (size_t index = 0; index < ledger->exited_rows.count; index++) {
        if (belongs_to(ledger->exited_rows.items[index], uid)) {
            row_set_string(ledger->exited_rows.items[index], TASK_USER, name);
        }
    }
}

void ledger_set_clock(Process *process, uint64_t nanoseconds)
{
    process->times.clock_nanoseconds = nanoseconds;
}

void ledger_book_unseen_time(Process *process)
{
    ProcessTimes *times = &process->times;
    times->unseen_nanoseconds = times->clock_nanoseconds - times->threads_nanoseconds;
}

// A column that is no longer read would stand still, and pass for 0.
bool ledger_ignore_columns(Ledger *ledger, TaskColumns columns)
{
    const TaskColumns before = ledger->ignored_columns;
    ledger->ignored_columns = columns;
    if ((columns & ~before) != 0) {
        const TaskFacts facts = {.forbidden = columns};
        size_t cursor = 0;
        for (Thread *thread; (thread = key_map_next(&ledger->threads_by_tid, &cursor)) != NULL;) {
            ledger_update(ledger, thread, &facts);
        }
    }
    return (before & ~columns) != 0;
}
