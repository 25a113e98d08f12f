// How much of a symptom each process accounts for.
#pragma once

#include "diagnose/leaders.h"

// It starts zeroed.
typedef struct Tally {
    ARRAY_OF(Leader) entries;
    double total;
    // The heaviest of the jobs that were charged to the process which runs them, and that process.
    Leader job;
    const Reading *runner;
    bool is_inferred; // the entries are only candidates, with how well each fits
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
// Leaves one entry for each process, with siblings side by side.
void tally_settle(Tally *tally);
// The amount of the heaviest process, with all that have its name.
double tally_largest_program(const Tally *tally);
void tally_free(Tally *tally);
