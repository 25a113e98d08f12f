// Processes that come and go, as under a script's loop or a build. No one of them did much, and by
// the time that somebody looks they are gone, so whoever keeps starting them answers for them.
#pragma once

#include "base/key_map.h"
#include "diagnose/culprits/blame.h"

// A process's rate over the recent past, with what its short-lived children did unseen: there are
// no exit records without privileges or in another network namespace, but a parent that keeps
// reaping gathers its children's counts. `field` is the CPU use, the reads or the writes.
double rate_with_unseen_children(const Inquiry *inquiry, const Reading *process,
                                 const Field *field);
// Charges a process or, if it is one in a series of jobs, the process that runs those.
void tally_add_job(const Inquiry *inquiry, Tally *tally, const Reading *process, double amount);
// Charges that rate in that way to every process that moved. A NULL `cgroup` means the whole
// machine.
Tally tally_with_unseen_children(const Inquiry *inquiry, const Field *field, const Reading *cgroup);

// Rewrites a tally that has one entry for each process. Returns the children's sums by their
// parents' keys; free() frees each.
KeyMap charge_children_to_parents(Tally *tally);

// The name of its heaviest child, if a process is charged with children that matter.
const char *typical_child(const Tally *tally, const KeyMap *children, const Leader *parent);
