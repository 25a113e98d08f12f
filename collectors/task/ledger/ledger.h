// The tasks that are known, kept from one snapshot to the next. Readers hand in facts about the
// threads that changed; the ledger keeps the thread rows and sums them into the process rows.
//
// A process's counters are the rises of its threads, added up. Threads that end unseen would be
// missing from that, so the kernel's own totals, where they are read, serve as a floor.
#pragma once

#include "collectors/task/ledger/facts.h"
#include "collectors/task/ledger/queries.h"
#include "model/draft.h"

Ledger *ledger_new(void);
// Takes NULL.
void ledger_free(Ledger *ledger);

// State that a reader keeps for each task. It starts zeroed and lasts as long as the task, and the
// ledger never looks inside.
typedef struct SlotType {
    size_t process_bytes;
    size_t thread_bytes;
    void (*close_process)(void *state); // optional
    void (*close_thread)(void *state);
} SlotType;

typedef struct Slot {
    size_t process_offset;
    size_t thread_offset;
} Slot;

// Only before the first round.
Slot ledger_reserve(Ledger *ledger, const SlotType *type);

static inline void *process_slot(const Process *process, Slot slot)
{
    return (char *)process + slot.process_offset;
}

static inline void *thread_slot(const Thread *thread, Slot slot)
{
    return (char *)thread + slot.thread_offset;
}

// A round is one snapshot's worth of facts.
void ledger_begin(Ledger *ledger, Draft *draft, int64_t now_nanoseconds);
// Makes columns unknown for every task, whatever readers offer, until it is called without them.
// Returns whether any came back, which then have to be read for sleeping tasks too.
bool ledger_ignore_columns(Ledger *ledger, TaskColumns columns);
// Call once the threads are read; thread_exec.c says why.
void ledger_follow_thread_execs(Ledger *ledger);
// Writes this round's changes to the draft.
void ledger_commit(Ledger *ledger);

// Takes the facts of a stat file, or the like, and returns their thread. A new start time under
// a known id is a new task. NULL for a thread whose process is not known.
Thread *ledger_report(Ledger *ledger, const TaskFacts *facts);
// Takes more facts about a known thread, which need not hold its start time.
void ledger_update(Ledger *ledger, Thread *thread, const TaskFacts *facts);
// Takes facts about a process alone. Its threads' counters among them are the kernel's totals.
void ledger_update_process(Ledger *ledger, Process *process, const TaskFacts *facts);
void ledger_thread_ended(Ledger *ledger, Thread *thread);
void ledger_process_ended(Ledger *ledger, Process *process);
void ledger_add_due_reads(Ledger *ledger, Process *process, unsigned due_reads);

// The process's CPU clock, which holds the time of its ended threads too.
void ledger_set_clock(Process *process, uint64_t nanoseconds);
// Books what the threads leave of that clock as the time of threads that ended unseen.
void ledger_book_unseen_time(Process *process);

// Rows hold the effective user, which is more expensive to read. A new real user says that it is
// due.
void ledger_note_real_user(Ledger *ledger, const Thread *thread, uint32_t uid);
void ledger_set_user(Ledger *ledger, Process *process, uint32_t uid, const char *name);
// For a name that arrives late: gives it to every row of that user.
void ledger_name_user(Ledger *ledger, uint32_t uid, const char *name);

// This round's row, for the columns that describe a task and are summed nowhere.
Row *ledger_edit_thread(Ledger *ledger, Thread *thread);
Row *ledger_edit_process(Ledger *ledger, Process *process);

// The rest takes exit records.

// The last facts of a known thread, which is then shown once more after its end.
void ledger_finish_thread(Ledger *ledger, Thread *thread, const TaskFacts *facts);
// A process's status is that of its last thread. `status` is NULL where a record has none.
void ledger_note_exit_status(Ledger *ledger, Process *process, const uint32_t *status,
                             bool is_last);
// A thread that was never seen, of a process that was.
void ledger_add_unseen_thread(Ledger *ledger, Process *process, const TaskFacts *facts);
// Its I/O, which the kernel's totals do not tell from that of reaped children.
void ledger_note_unseen_io(Process *process, const TaskFacts *facts);
// Shows a task that was never seen alive for one snapshot, and returns its row in that table.
Row *ledger_add_unseen_task(Ledger *ledger, const TableType *table, const TaskFacts *facts);
