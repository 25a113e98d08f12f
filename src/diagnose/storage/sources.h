// Where a busy disk's load comes from.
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
// Adds those that keep waiting for I/O, and are no culprits, as victims.
void name_io_waiters(const Inquiry *inquiry, Finding *finding, const Reading *cgroup);
