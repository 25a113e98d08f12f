// The tasks that are seen to wait for I/O.
#pragma once

#include "diagnose/culprits/blame.h"

// The processes that keep waiting for I/O, by their threads. NULL means any cgroup.
Tally io_waiters(const Inquiry *inquiry, const Reading *cgroup);
// Adds those that keep waiting for I/O, and are no culprits, as victims.
void name_io_waiters(const Inquiry *inquiry, Finding *finding, const Reading *cgroup);
// An ordinary user cannot see others' I/O, only that they keep waiting for some. That is enough if
// their threads make up much of the `queue`. NULL means any cgroup.
void blame_blocked(const Inquiry *inquiry, Finding *finding, const Reading *cgroup, double queue);
