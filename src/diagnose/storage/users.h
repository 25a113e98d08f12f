// Who uses a disk, as the io table measures it.
#pragma once

#include "diagnose/culprits/uses.h"

extern const UseTable disk_uses;

// The recent load on a disk, which the caller frees. It is empty unless it is being traced, and the
// trace accounts for much of what the disk carries.
Uses load_by_user(const Inquiry *inquiry, const Reading *disk);

// Ends the summary with those who cause the load and with their file, and adds the victims.
void blame_users(const Inquiry *inquiry, Finding *finding, const Reading *disk, const Uses *load);

// Whether the trace shows the process on other disks, and not on this one.
bool uses_only_other_disks(const Reading *process, const Reading *disk);
// Whether a row of the io table is about that disk.
bool is_use_of_disk(const Reading *row, const Reading *disk);
