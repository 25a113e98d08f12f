// The kernel's exit records: the last partial interval of tasks that end, and whole tasks that
// start and end between two snapshots.
#pragma once

#include "collectors/task/scan/names.h"

typedef struct Exits Exits;

// NULL where the records are missing, not permitted, or would not reach this namespace.
Exits *exits_new(KernelFiles *files);
void exits_free(Exits *exits);

// One goes before the tasks are read, and the other after.
void exits_before_scan(Exits *exits, const Scan *scan);
void exits_after_scan(Exits *exits, Scan *scan, Names *names);
// Gives their users to the processes that have ended since, too early to be described.
void exits_supply_users(Exits *exits, Scan *scan, Names *names);
