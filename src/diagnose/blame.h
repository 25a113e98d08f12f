// Who is to blame: a tally of processes, and the words that name them.
#pragma once

#include "diagnose/inquiry.h"
#include "diagnose/leaders.h"

// It starts zeroed.
typedef struct Tally {
    ARRAY_OF(Leader) entries;
    double total;
} Tally;

// Charges a process, or a thread's process. usetop itself counts towards the total, but is never
// blamed.
void tally_add(Tally *tally, const Reading *task, double amount);
// Charges every process that moved with a field's value. A NULL `cgroup` means the whole machine.
Tally tally_moved(const Sample *sample, const Field *field, const Reading *cgroup);
// The same for those at rest too.
Tally tally_all(const Sample *sample, const Field *field, const Reading *cgroup);
// Empties a tally that accounts for too little of `whole` to say who is to blame.
void tally_drop_unless_explains(Tally *tally, double whole);
void tally_free(Tally *tally);

// Returned by value, so that it can stand in a printf call.
typedef struct Blame {
    char who[256];    // "pg_dump (8812)", "12 children of make (410)"; empty for nobody
    double amount;    // theirs
    double share_pct; // of the tally's total
} Blame;

// Adds the heaviest as the finding's culprits, then their parent where they act as a crowd.
// Processes that come and go are charged to whoever keeps starting them. Frees the tally.
Blame blame(Finding *finding, Tally *tally);
// The same, and ends the summary with "94% of `what` comes from pg_dump (8812)."
void blame_for_share(Finding *finding, Tally *tally, const char *what);
// The same, and ends the summary with `lead`, their name and a full stop.
void blame_by_name(Finding *finding, Tally *tally, const char *lead);
// Adds one culprit, and names it. Takes NULL.
Blame blame_process(Finding *finding, const Reading *process);

// "pg_dump (8812)"
Blame task_called(const Reading *task);

// These return NULL where there is none.
const Reading *process_with_pid(const Sample *sample, double pid);
const Reading *parent_of(const Reading *process);
// The nearest ancestor that has not ended.
const Reading *lasting_ancestor(const Reading *process);
const Reading *process_of(const Reading *task);

// Whether it belongs to the usetop that took the snapshot.
bool is_usetop(const Reading *task);
bool has_ended(const Reading *task);
bool is_kernel_task(const Reading *task);
