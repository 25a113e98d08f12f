// What the ledger tells of its tasks. Nothing here changes one.
#pragma once

#include "base/allocate.h"
#include "collectors/waiting/call_glimpse.h"
#include "model/row.h"

typedef struct Ledger Ledger;
typedef struct Process Process;
typedef struct Thread Thread;

// Tasks that are gone stay in lists until the round ends.
typedef ARRAY_OF(Process *) ProcessList;
typedef ARRAY_OF(Thread *) ThreadList;

// What is due to be read about a process, once its threads have been.
typedef enum DueRead {
    DUE_READ_MEMORY = 1 << 0,
    DUE_READ_TOTALS = 1 << 1,  // the kernel's totals, since threads or children have ended
    DUE_READ_PROGRAM = 1 << 2, // command line, user and open files
    DUE_READ_CGROUP = 1 << 3,
} DueRead;

static inline Key task_id_key(int32_t id)
{
    return (Key){(uint32_t)id};
}

// Rounds count from 1, so 0 means never.
static inline bool is_lately(uint32_t round, uint32_t current_round)
{
    const uint32_t few = 12;
    return round > 0 && current_round - round <= few;
}

uint32_t ledger_round(const Ledger *ledger);
const ProcessList *ledger_processes(const Ledger *ledger);
// Those whose rows this round changes.
const ProcessList *ledger_edited_processes(const Ledger *ledger);
const ThreadList *ledger_edited_threads(const Ledger *ledger);
// Those that have not ended.
size_t ledger_count_threads(const Ledger *ledger);

// These find live tasks, and return NULL for others.
Thread *ledger_thread(const Ledger *ledger, int32_t tid);
Process *ledger_process(const Ledger *ledger, int32_t pid);
// This prefers a thread that ended in this round.
Thread *ledger_gone_or_live_thread(const Ledger *ledger, int32_t tid);

int32_t process_pid(const Process *process);
// The same, unless its main thread has exited: see living_id_of.
int32_t process_living_tid(const Process *process);
// The row as it stands.
const Row *process_row(const Ledger *ledger, const Process *process);
// The main one first.
const ThreadList *process_threads(const Process *process);
// Those that have not ended.
size_t process_count_threads(const Process *process);
// Those in state R or D, which can change without running.
size_t process_count_waiting(const Process *process);
bool process_is_gone(const Process *process);
bool process_is_kernel(const Process *process);
bool process_has_due_read(const Process *process, DueRead due_read);
// Whether its user was not read since it started, or changed name or real user.
bool process_has_stale_user(const Process *process);

// When it was first seen, when it last ran, and when it may last have called exec.
typedef struct ProcessRounds {
    uint32_t born;
    uint32_t active;
    uint32_t program;
} ProcessRounds;

ProcessRounds process_rounds(const Process *process);

typedef struct ProcessTimes {
    uint64_t clock_nanoseconds;   // its CPU clock as last read
    uint64_t threads_nanoseconds; // the run time of its threads, those seen to end included
    uint64_t unseen_nanoseconds;  // the least that ended threads ran beyond that
} ProcessTimes;

const ProcessTimes *process_times(const Process *process);

int32_t thread_tid(const Thread *thread);
Process *thread_process(const Thread *thread);
// The row as it stands, and as it was last published: NULL for a new thread.
const Row *thread_row(const Thread *thread);
const Row *thread_previous_row(const Thread *thread);
char thread_state(const Thread *thread);
uint64_t thread_run_nanoseconds(const Thread *thread);
// Those of the facts which last gave its state.
uint64_t thread_stat_hash(const Thread *thread);
CallGlimpse thread_call(const Thread *thread);
// The last round in which it ran.
uint32_t thread_active_round(const Thread *thread);
// Whether it had also run lately when it last ran.
bool thread_runs_often(const Thread *thread);
bool thread_is_leader(const Thread *thread);
bool thread_is_gone(const Thread *thread);
// Whether this round has had facts about it.
bool thread_is_edited(const Thread *thread);
bool thread_awaits_exit_record(const Thread *thread);
