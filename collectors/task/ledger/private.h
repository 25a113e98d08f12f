// The ledger's own state. Only this folder includes it.
#pragma once

#include "collectors/task/ledger/ledger.h"

struct Thread {
    Process *process;
    const Row *row;    // as last published; NULL at first
    Row *edited;       // the next row, while this round changes it
    uint64_t *offsets; // added to the kernel's counters, by column; see thread_exec.c
    uint64_t run_nanoseconds;
    uint64_t stat_hash;
    CallGlimpse call;
    uint32_t active_round;
    int32_t tid;
    char state;
    bool runs_often;
    bool is_gone;
    bool has_exit_record;
};

// What this round has gathered about a process.
typedef struct ProcessEdit {
    Row *row; // NULL while there is nothing
    TaskFacts *totals;
    Thread *busiest;
    uint64_t busiest_nanoseconds;
    unsigned due_reads;
} ProcessEdit;

typedef struct ProcessExits {
    uint64_t unseen_read_kib; // of threads that were never seen, since the totals were read
    uint64_t unseen_written_kib;
    uint32_t status;
    bool has_last_record; // that of the last of its threads
} ProcessExits;

typedef struct ProcessUser {
    uint32_t real_uid;
    bool has_real_uid;
    bool is_stale;
} ProcessUser;

struct Process {
    int32_t pid;
    uint32_t waiting_threads;
    bool is_gone;
    bool is_kernel;
    ProcessRounds rounds;
    ProcessTimes times;
    uint64_t start_ticks;
    ThreadList threads;
    Signatures signatures;
    uint32_t reaped_round; // the last in which it reaped a child
    ProcessUser user;
    ProcessExits exits;
    ProcessEdit edit;
};

typedef struct Reservation {
    const SlotType *type;
    Slot slot;
} Reservation;

struct Ledger {
    Draft *draft;
    uint32_t round;
    int64_t now_nanoseconds;
    TaskColumns ignored_columns;

    ARRAY_OF(Reservation) reservations;
    size_t process_bytes; // with their slots
    size_t thread_bytes;

    ProcessList processes;
    KeyMap threads_by_tid;
    KeyMap gone_by_tid;
    ProcessList edited_processes;
    ThreadList edited_threads;
    ThreadList gone_threads;
    ARRAY_OF(Row *) exited_rows; // shown once, then removed
};

static inline uint64_t offset_of(const Thread *thread, ColumnId column)
{
    return thread->offsets != NULL ? thread->offsets[column] : 0;
}

// A counter of the thread's row, as the kernel has it.
static inline uint64_t thread_kernel_counter(const Thread *thread, ColumnId column)
{
    const Row *row = thread_row(thread);
    return row_knows(row, column) ? row_number(row, column) - offset_of(thread, column) : 0;
}

void set_identity(Row *row, int32_t pid, int32_t tid, uint64_t start_ticks);
// Takes over the row of a task that ended, and shows it for one snapshot.
void add_exited_row(Ledger *ledger, Row *row);
