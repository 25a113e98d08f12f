// Where a busy disk's load comes from: its own stack, or tasks, as far as their counters tell.
#pragma once

#include "diagnose/culprits/blame.h"
#include "diagnose/storage/stack.h"

// The array, in this device's stack, that is being checked or rebuilt. NULL for none.
const Reading *syncing_array_around(const Reading *disk);
// Whether that work is most of the load on the array's members.
bool is_mostly_syncing(const Reading *disk);

// Ends the summary with the sources of the load, as far as they can be told.
void blame_for_io(const Inquiry *inquiry, Finding *finding, const Reading *disk);
// An ordinary user cannot see others' I/O, only that they keep waiting for some. That is enough if
// their threads make up much of the `queue`. NULL means any cgroup.
void blame_blocked(const Inquiry *inquiry, Finding *finding, const Reading *cgroup, double queue);
// Those who dirtied the pages that a disk is writing now, in the last minute.
Tally earlier_writers_to(const Inquiry *inquiry, const Reading *disk, double bytes_per_s);
// The processes that keep waiting for I/O, by their threads. NULL means any cgroup.
Tally io_waiters(const Inquiry *inquiry, const Reading *cgroup);
// Adds those that keep waiting for I/O, and are no culprits, as victims.
void name_io_waiters(const Inquiry *inquiry, Finding *finding, const Reading *cgroup);
