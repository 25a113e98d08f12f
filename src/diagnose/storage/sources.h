// Where a busy disk's load comes from: its own stack, or tasks, as far as their counters tell.
#pragma once

#include "diagnose/culprits/blame.h"
#include "diagnose/storage/stack.h"
#include "diagnose/storage/transfers.h"

// Whether they fit at least half of what the disk carries, and other disks no better.
bool is_most_of_load(Transfers transfers, const Reading *disk);

// Ends the summary with the sources of the load, as far as they can be told.
void blame_for_io(const Inquiry *inquiry, Finding *finding, const Reading *disk);
// Those who dirtied the pages that a disk is writing now, in the last minute.
Tally earlier_writers_to(const Inquiry *inquiry, const Reading *disk, double bytes_per_s);
