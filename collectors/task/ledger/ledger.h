// The tasks that are known, kept from one snapshot to the next. Readers hand in facts about the
// threads that changed; the ledger keeps the thread rows and sums them into the process rows.
//
// A process's counters are the rises of its threads, added up. Threads that end unseen would be
// missing from that, so the kernel's own totals, where they are read, serve as a floor.
#pragma once

#include "collectors/collector.h"
#include "collectors/task/ledger/facts.h"

// Descriptors are kept for the files of active tasks. 0 means closed.
typedef enum ThreadFile { THREAD_SCHEDSTAT, THREAD_STAT, THREAD_IO, THREAD_STATUS } ThreadFile;
enum { THREAD_KEPT_FILES = THREAD_STATUS };
typedef enum ProcessFile { PROCESS_IO, PROCESS_STATM, PROCESS_FILES } ProcessFile;

typedef struct Process Process;

typedef struct Thread {
    Process *process;
    const Row *row;    // as last published; NULL at first
    Row *edited;       // the next row, while this round changes it
    uint64_t *offsets; // added to the kernel's counters, by column; see thread_exec.h
    uint64_t run_nanoseconds;
    uint32_t active_round;  // the last one in which it ran
    uint32_t watched_round; // the last one in which it was on screen
    uint32_t stat_round;    // the last one in which its stat file was read
    int32_t tid;
    int descriptors[THREAD_KEPT_FILES];
    char state;
    bool runs_often; // it had also run lately when it last ran
    bool is_gone;
    bool has_exit_record;
} Thread;

// What is due to be read about a process, once its threads have been.
typedef enum Chore {
    CHORE_MEMORY = 1 << 0,
    CHORE_TOTALS = 1 << 1,  // the kernel's totals, since threads or children have ended
    CHORE_PROGRAM = 1 << 2, // command line, user and open files
    CHORE_CGROUP = 1 << 3,
} Chore;

struct Process {
    int32_t pid;
    uint32_t waiting_threads;   // in state R or D: these can change without running
    uint64_t clock_nanoseconds; // its CPU clock as last read
    int64_t review_nanoseconds; // when it is next looked at even if it does not run
    bool is_gone;
    bool is_kernel;
    bool is_io_forbidden;
    bool is_iterated;       // the BPF iterator delivers it
    bool is_review_due;     // in this round
    bool has_ended_threads; // so its threads do not add up to its CPU clock
    bool keeps_descriptors;
    bool is_memory_stale;  // it ran since its memory was read
    bool is_program_stale; // it ran since its command line was read
    bool is_user_stale;    // its user was not read since it started, or changed name or real user
    bool has_real_uid;
    bool is_asking_command;
    bool has_last_exit_record; // that of the last of its threads
    uint32_t exit_status;
    unsigned chores;
    uint32_t active_round;
    uint32_t uid; // the effective one
    uint32_t real_uid;
    uint32_t watched_round;
    uint32_t swept_round; // the last in which its sleeping threads had to be checked
    uint32_t born_round;
    uint32_t reaped_round;
    uint32_t program_round; // the last in which it may have called exec

    uint64_t start_ticks;
    ARRAY_OF(Thread *) threads;   // the main one first; gone ones stay until the round ends
    uint64_t threads_nanoseconds; // the run time of its threads, those seen to end included
    uint64_t unseen_nanoseconds;  // the least that ended threads ran beyond that
    uint64_t unseen_read_kib;     // by the exit records of unseen threads, since totals were read
    uint64_t unseen_written_kib;
    Signatures signatures;
    int descriptors[PROCESS_FILES];

    // For this round only.
    Row *edited;
    TaskFacts *totals;
    Thread *busiest;
    uint64_t busiest_nanoseconds;
};

typedef ARRAY_OF(Process *) ProcessList;
typedef ARRAY_OF(Thread *) ThreadList;

typedef struct Ledger {
    Draft *draft;
    uint32_t round; // from 1
    int64_t now_nanoseconds;
    uint64_t ignored_columns; // what readers offer but nobody can rely on

    ProcessList processes; // gone ones stay until the round ends
    KeyMap threads_by_tid;
    KeyMap gone_by_tid;
    ProcessList edited_processes;
    ThreadList edited_threads;
    ThreadList gone_threads;
    ARRAY_OF(const Row *) exited_rows; // shown once, then removed
} Ledger;

void ledger_begin(Ledger *ledger, Draft *draft, int64_t now_nanoseconds);
// Writes this round's changes to the draft.
void ledger_commit(Ledger *ledger);
// Forgets every task.
void ledger_clear(Ledger *ledger);

static inline Key task_id_key(int32_t id)
{
    return (Key){(uint32_t)id};
}

// These find live tasks, and return NULL for others.
Thread *ledger_thread(const Ledger *ledger, int32_t tid);
Process *ledger_process(const Ledger *ledger, int32_t pid);
Thread *watched_thread(const Ledger *ledger, WatchedTask task);

// Takes the facts of a stat file, or the like, and returns their thread. A new start time under
// a known id is a new task. NULL for a thread whose process is not known.
Thread *ledger_report(Ledger *ledger, const TaskFacts *facts);
// Takes more facts about a known thread, which need not hold its start time.
void ledger_update(Ledger *ledger, Thread *thread, const TaskFacts *facts);
// Takes facts about a process alone. Its threads' counters among them are the kernel's totals.
void ledger_update_process(Ledger *ledger, Process *process, const TaskFacts *facts);
// Rows hold the effective user, which is more expensive to read. A new real user says that it is
// due.
void ledger_note_real_user(Ledger *ledger, const Thread *thread, uint32_t uid);

void ledger_thread_ended(Ledger *ledger, Thread *thread);
void ledger_process_ended(Ledger *ledger, Process *process);
// Makes columns unknown for every task.
void ledger_forget_columns(Ledger *ledger, uint64_t columns);
// Publishes the row of a task that was never seen alive, for one snapshot. Takes over the row.
void ledger_add_exited(Ledger *ledger, Row *row);

// The row to write to in this round.
Row *ledger_edit_thread(Ledger *ledger, Thread *thread);
Row *ledger_edit_process(Ledger *ledger, Process *process);
// Those that have not ended.
size_t process_count_threads(const Process *process);
// The row as it stands.
const Row *thread_row(const Thread *thread);
// A counter of that row, as the kernel has it.
uint64_t thread_kernel_counter(const Thread *thread, ColumnId column);

// Whether a round (0 for never) is one of the last few.
bool is_lately(const Ledger *ledger, uint32_t round);
// Whether it is on screen or ran lately, and so is likely to be read again soon.
bool thread_is_lively(const Ledger *ledger, const Thread *thread);

void ledger_add_chores(Ledger *ledger, Process *process, unsigned chores);
void close_descriptors(int descriptors[], size_t count);
