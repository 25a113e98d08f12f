// Where the time of the target's threads goes. The scheduler has counted their time on a CPU and in
// its queue exactly. The rest is sleep, which is divided as the looks at each thread were.
#pragma once

#include "collectors/probes/why/throttling.h"
#include "collectors/probes/why/watcher.h"

// A use of time.
typedef struct Expense {
    Activity kind;
    const char *object; // lives as long as the sheet
    int64_t nanoseconds;
    size_t threads;
    Key key; // of the wait that it was seen as
} Expense;

typedef struct Expenses {
    Expense *items;
    size_t count;
    size_t capacity;
    int64_t span_nanoseconds; // for which the process was watched
} Expenses;

// Summed over threads.
typedef struct ExpenseTotals {
    double all_nanoseconds;
    double active_nanoseconds; // not idle
} ExpenseTotals;

// It starts zeroed.
typedef struct TimeSheet {
    KeyMap threads; // those that live, by tid
    KeyMap waits;
    uint64_t rounds;
    size_t thread_count; // with those that have ended
    // Of the threads that have ended.
    Expense ended_running;
    Expense ended_queued;
    int64_t first_nanoseconds;
    int64_t last_nanoseconds;
    int64_t moved_nanoseconds; // when a thread was last found to have run
    int64_t settled_nanoseconds;
} TimeSheet;

void time_sheet_free(TimeSheet *sheet);

// Looks at these threads of the process, and closes the accounts of any others. `weight` is
// in proportion to the time that the look stands for.
void time_sheet_look(TimeSheet *sheet, Watcher *watcher, pid_t pid, const PidList *tids,
                     int64_t weight);
// All of the time so far, the most first. Release with free(expenses.items).
Expenses time_sheet_expenses(TimeSheet *sheet, Throttling throttling);
ExpenseTotals expenses_totals(const Expenses *expenses);
