// What is read about processes whichever reader read their threads, and when.
#pragma once

#include "collectors/task/scan.h"

// Before the threads are read: marks the tasks on screen, and the processes whose review is due.
void chores_plan(Scan *scan);

// After: reads memory and the kernel's totals where they are due.
void chores_read_counters(Scan *scan);
