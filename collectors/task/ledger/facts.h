// What a reader learned about one thread, in the units of the task columns. Every reader (/proc,
// taskstats, BPF, exit records) fills this, and the ledger alone turns it into rows.
#pragma once

#include "base/clock.h"
#include "base/span.h"
#include "collectors/waiting/call_glimpse.h"
#include "tables/task.h"

enum { TASK_NAME_BYTES = 64 };

#define COUNT_COLUMN(...) +1 // NOLINT(bugprone-macro-parentheses)
enum { TASK_COLUMN_COUNT = 0 TASK_COLUMNS(COUNT_COLUMN) };

// A bit for each task column, in as many whole words as that takes.
typedef unsigned _BitInt((TASK_COLUMN_COUNT + 63) / 64 * 64) TaskColumns;

// Values that mean nothing but that they change when something about the process does, so that
// more expensive files are read only then. 0 where the reader does not know.
typedef struct Signatures {
    uint64_t memory;   // its size, roughly
    uint64_t departed; // what its ended threads and reaped children used
    uint64_t program;  // exec, or another user or cgroup
} Signatures;

typedef struct TaskFacts {
    int32_t pid;
    int32_t tid;
    uint64_t start_ticks;
    uint64_t run_nanoseconds; // valid with TASK_RUN_TIME
    uint64_t stat_hash;       // of a sleeper's stat file, if they come from that; else 0
    CallGlimpse call;
    bool has_name;
    char name[TASK_NAME_BYTES];
    Signatures signatures;
    TaskColumns known;     // the other columns stay as they were
    TaskColumns forbidden; // columns that become unknown
    uint64_t values[TASK_COLUMN_COUNT];
} TaskFacts;

static inline TaskColumns column_bit(ColumnId column)
{
    return (TaskColumns)1 << column;
}

static inline bool facts_know(const TaskFacts *facts, ColumnId column)
{
    return (facts->known & column_bit(column)) != 0;
}

static inline uint64_t facts_get(const TaskFacts *facts, ColumnId column)
{
    return facts_know(facts, column) ? facts->values[column] : 0;
}

static inline void facts_set(TaskFacts *facts, ColumnId column, uint64_t value)
{
    facts->values[column] = value;
    facts->known |= column_bit(column);
}

// The columns count times in microseconds, and sizes in KiB.
static inline void facts_set_nanoseconds(TaskFacts *facts, ColumnId column, uint64_t nanoseconds)
{
    facts_set(facts, column, nanoseconds / NANOSECONDS_PER_MICROSECOND);
}

static inline void facts_set_bytes(TaskFacts *facts, ColumnId column, uint64_t bytes)
{
    facts_set(facts, column, bytes / BYTES_PER_KIB);
}

#define IO_COLUMNS (column_bit(TASK_READ) | column_bit(TASK_WRITTEN) | column_bit(TASK_CANCELLED))
#define DELAY_COLUMNS \
    (column_bit(TASK_BLOCK_DELAY) | column_bit(TASK_SWAPIN_DELAY) | column_bit(TASK_RECLAIM_DELAY))
#define SWITCH_KIND_COLUMNS (column_bit(TASK_VOLUNTARY_SWITCHES) | column_bit(TASK_FORCED_SWITCHES))

void facts_begin(TaskFacts *facts, int32_t pid, int32_t tid);
void facts_set_name(TaskFacts *facts, Span name);
void facts_set_run_time(TaskFacts *facts, uint64_t nanoseconds);
// Where there is no schedstat: user plus system time.
void facts_set_run_time_from_ticks(TaskFacts *facts, uint32_t ticks_per_second);
// For readers that get the kernel's raw tick samples: scales them to the run time, as /proc does.
void facts_split_run_time(TaskFacts *facts, uint64_t raw_user, uint64_t raw_system,
                          uint32_t ticks_per_second);
// Adds up two tasks' counters.
void facts_add_counters(TaskFacts *sum, const TaskFacts *more);

// The bits of the columns that count up in threads, and so sum to their process.
TaskColumns thread_counter_columns(void);

// Takes the lowest column out of a set of bits. False when none is left.
static inline bool take_column(TaskColumns *bits, ColumnId *column)
{
    if (*bits == 0) {
        return false;
    }
    *column = (ColumnId)__builtin_ctzg(*bits);
    *bits &= *bits - 1;
    return true;
}
