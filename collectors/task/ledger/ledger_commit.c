// The start and end of the ledger and of its round: finishing process rows, and publishing what
// changed.
#include "collectors/task/ledger/private.h"

#include "base/clock.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

Ledger *ledger_new(void)
{
    Ledger *ledger = NEW(Ledger);
    ledger->process_bytes = sizeof(Process);
    ledger->thread_bytes = sizeof(Thread);
    return ledger;
}

Slot ledger_reserve(Ledger *ledger, const SlotType *type)
{
    assert(ledger->round == 0);
    const Slot slot = {roundup(ledger->process_bytes, alignof(uint64_t)),
                       roundup(ledger->thread_bytes, alignof(uint64_t))};
    ledger->process_bytes = slot.process_offset + type->process_bytes;
    ledger->thread_bytes = slot.thread_offset + type->thread_bytes;
    ARRAY_PUSH(&ledger->reservations, (Reservation){type, slot});
    return slot;
}

void ledger_begin(Ledger *ledger, Draft *draft, int64_t now_nanoseconds)
{
    ledger->draft = draft;
    ledger->round++;
    ledger->now_nanoseconds = now_nanoseconds;
    void (*const begin)(Draft *, const TableType *) = ledger->round > 1 ? draft_amend : draft_begin;
    begin(draft, &process_table);
    begin(draft, &thread_table);
    while (ledger->exited_rows.count > 0) {
        const Row *row = ledger->exited_rows.items[--ledger->exited_rows.count];
        draft_remove(draft, row->type, row->key);
        row_release(row);
    }
}

static void raise_to(Row *row, ColumnId column, uint64_t floor)
{
    row_set(row, column, MAX(row_number(row, column), floor));
}

// /proc/PID/io also holds the I/O of ended threads and of reaped children. The excess over the
// threads' sum is the process's own as far as exit records say so. The rest is the children's if
// one was reaped lately, and otherwise its own too.
static void settle_io(const Ledger *ledger, Process *process, ColumnId own, ColumnId children,
                      uint64_t *unseen_kib)
{
    Row *row = process->edit.row;
    if (!facts_know(process->edit.totals, own)) {
        return;
    }
    const uint64_t total = process->edit.totals->values[own];
    const uint64_t excess = total - MIN(total, row_number(row, own) + row_number(row, children));
    row_add(row, own, MIN(*unseen_kib, excess));
    *unseen_kib = 0;
    const bool has_reaped = process->reaped_round > 0 && ledger->round - process->reaped_round <= 1;
    const bool is_first = !row_knows(row, children) && row_number(row, TASK_CHILDREN_FAULTS) > 0;
    const ColumnId gains = has_reaped || is_first ? children : own;
    const ColumnId other = gains == own ? children : own;
    raise_to(row, other, 0);
    raise_to(row, gains, total - MIN(total, row_number(row, other)));
}

static void settle_totals(const Ledger *ledger, Process *process)
{
    TaskColumns columns = process->edit.totals->known & ~IO_COLUMNS;
    for (ColumnId column; take_column(&columns, &column);) {
        raise_to(process->edit.row, column, process->edit.totals->values[column]);
    }
    settle_io(ledger, process, TASK_READ, TASK_CHILDREN_READ, &process->exits.unseen_read_kib);
    settle_io(ledger, process, TASK_WRITTEN, TASK_CHILDREN_WRITTEN,
              &process->exits.unseen_written_kib);
    free(process->edit.totals);
}

static int64_t blocked_since(const Thread *thread)
{
    return row_signed(thread_row(thread), TASK_BLOCKED_SINCE);
}

// A process is running if any of its threads is, and else blocked if any is, since the longest.
static bool tells_more(const Thread *thread, const Thread *other)
{
    if (thread->state == 'D' && other->state == 'D') {
        return blocked_since(thread) < blocked_since(other);
    }
    return thread->state == 'R' || thread->state == 'D' ||
           (other->state == 'Z' && !thread->is_gone);
}

static const Thread *most_telling_thread(const Process *process)
{
    const Thread *chosen = process->threads.items[0];
    if (process->waiting_threads == 0 && chosen->state != 'Z') {
        return chosen;
    }
    for (size_t index = 1; index < process->threads.count && chosen->state != 'R'; index++) {
        if (tells_more(process->threads.items[index], chosen)) {
            chosen = process->threads.items[index];
        }
    }
    return chosen;
}

static void copy_cells(Row *row, const Row *source, const ColumnId columns[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        row_copy_cell(row, source, columns[index]);
    }
}

static void note_living_id(Row *row, const Process *process)
{
    const int32_t id = process_living_tid(process);
    if (id != process->pid) {
        row_set_signed(row, TASK_LIVING_ID, id);
    } else if (row_knows(row, TASK_LIVING_ID)) {
        row_forget(row, TASK_LIVING_ID);
    }
}

static void finish_process(const Ledger *ledger, Process *process)
{
    static const ColumnId of_leader[] = {TASK_PRIORITY, TASK_NICE, TASK_POLICY};
    static const ColumnId of_most_telling[] = {TASK_STATE, TASK_BLOCKED_SINCE, TASK_WAIT_CHANNEL};
    static const ColumnId of_busiest[] = {TASK_LAST_CPU, TASK_ALLOWED_CPUS};
    Row *row = process->edit.row;
    const Row *leader = thread_row(process->threads.items[0]);
    copy_cells(row, leader, of_leader, LENGTH_OF(of_leader));
    copy_cells(row, thread_row(most_telling_thread(process)), of_most_telling,
               LENGTH_OF(of_most_telling));
    note_living_id(row, process);
    if (process->edit.busiest != NULL || process->rounds.born == ledger->round) {
        copy_cells(row, process->edit.busiest != NULL ? thread_row(process->edit.busiest) : leader,
                   of_busiest, LENGTH_OF(of_busiest));
    }
    const uint64_t nanoseconds =
        MAX(process->times.clock_nanoseconds,
            process->times.threads_nanoseconds + process->times.unseen_nanoseconds);
    if (process->edit.totals == NULL || !facts_know(process->edit.totals, TASK_RUN_TIME)) {
        raise_to(row, TASK_RUN_TIME, nanoseconds / NANOSECONDS_PER_MICROSECOND);
    }
    if (process->edit.totals != NULL) {
        settle_totals(ledger, process);
    }
}

// A task that ended is shown once more if its exit record gave its final counters.
static void retire_row(Ledger *ledger, const Row *row, bool has_exit_record)
{
    if (has_exit_record) {
        add_exited_row(ledger, row_copy(row));
    } else {
        draft_remove(ledger->draft, row->type, row->key);
    }
}

static void publish_thread(Ledger *ledger, Thread *thread)
{
    const bool has_run = thread->active_round == ledger->round;
    if (!has_run && thread->row != NULL && row_equals(thread->row, thread->edited)) {
        row_release(thread->edited);
    } else {
        row_release(thread->row);
        thread->row = thread->edited;
        draft_put(ledger->draft, thread->row);
    }
    thread->edited = NULL;
}

static void free_thread(const Ledger *ledger, Thread *thread)
{
    for (size_t index = 0; index < ledger->reservations.count; index++) {
        const Reservation *reservation = &ledger->reservations.items[index];
        if (reservation->type->close_thread != NULL) {
            reservation->type->close_thread(thread_slot(thread, reservation->slot));
        }
    }
    row_release(thread->row);
    free(thread->offsets);
    free(thread);
}

static void free_process(const Ledger *ledger, Process *process)
{
    for (size_t index = 0; index < ledger->reservations.count; index++) {
        const Reservation *reservation = &ledger->reservations.items[index];
        if (reservation->type->close_process != NULL) {
            reservation->type->close_process(process_slot(process, reservation->slot));
        }
    }
    free(process->threads.items);
    free(process);
}

static void drop_gone_threads(Process *process)
{
    size_t kept = 0;
    for (size_t index = 0; index < process->threads.count; index++) {
        if (!process->threads.items[index]->is_gone) {
            process->threads.items[kept++] = process->threads.items[index];
        }
    }
    process->threads.count = kept;
}

static void drop_gone_processes(Ledger *ledger)
{
    size_t kept = 0;
    for (size_t index = 0; index < ledger->processes.count; index++) {
        Process *process = ledger->processes.items[index];
        if (process->is_gone) {
            free_process(ledger, process);
        } else {
            ledger->processes.items[kept++] = process;
        }
    }
    ledger->processes.count = kept;
}

// Returns whether the process is gone.
static bool commit_process(Ledger *ledger, Process *process)
{
    const bool lost_threads = (process->edit.due_reads & DUE_READ_TOTALS) != 0;
    finish_process(ledger, process);
    const bool has_exit_record = process->exits.has_last_record ||
                                 (process->is_gone && process->threads.items[0]->has_exit_record);
    if (has_exit_record) {
        row_set(process->edit.row, TASK_EXIT_STATUS, process->exits.status);
    }
    if (process->is_gone) {
        if (has_exit_record) {
            row_set(process->edit.row, TASK_EXITS, 1);
        }
        retire_row(ledger, process->edit.row, has_exit_record);
    } else if (lost_threads) {
        drop_gone_threads(process);
    }
    process->edit = (ProcessEdit){};
    return process->is_gone;
}

// Its room goes too: the first round lists every thread, and most later ones only a few.
static void empty_list(ThreadList *list)
{
    free(list->items);
    *list = (ThreadList){};
}

void ledger_commit(Ledger *ledger)
{
    bool any_ended = false;
    for (size_t index = 0; index < ledger->edited_processes.count; index++) {
        any_ended |= commit_process(ledger, ledger->edited_processes.items[index]);
    }
    for (size_t index = 0; index < ledger->edited_threads.count; index++) {
        publish_thread(ledger, ledger->edited_threads.items[index]);
    }
    for (size_t index = 0; index < ledger->gone_threads.count; index++) {
        Thread *thread = ledger->gone_threads.items[index];
        retire_row(ledger, thread->row, thread->has_exit_record);
        free_thread(ledger, thread);
    }
    for (size_t index = 0; index < ledger->exited_rows.count; index++) {
        draft_put(ledger->draft, ledger->exited_rows.items[index]);
    }
    if (any_ended) {
        drop_gone_processes(ledger);
    }
    key_map_free(&ledger->gone_by_tid, NULL);
    ledger->edited_processes.count = 0;
    empty_list(&ledger->edited_threads);
    empty_list(&ledger->gone_threads);
}

void ledger_free(Ledger *ledger)
{
    if (ledger == NULL) {
        return;
    }
    for (size_t index = 0; index < ledger->processes.count; index++) {
        Process *process = ledger->processes.items[index];
        for (size_t place = 0; place < process->threads.count; place++) {
            free_thread(ledger, process->threads.items[place]);
        }
        free_process(ledger, process);
    }
    for (size_t index = 0; index < ledger->exited_rows.count; index++) {
        row_release(ledger->exited_rows.items[index]);
    }
    key_map_free(&ledger->threads_by_tid, NULL);
    free(ledger->processes.items);
    free(ledger->edited_processes.items);
    free(ledger->edited_threads.items);
    free(ledger->gone_threads.items);
    free(ledger->exited_rows.items);
    free(ledger->reservations.items);
    free(ledger);
}
