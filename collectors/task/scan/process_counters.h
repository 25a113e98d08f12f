// What is read about processes whichever reader read their threads.
#pragma once

#include "collectors/task/scan/scan.h"

// After the threads: reads memory and the kernel's totals where they are due.
void process_counters_read(Scan *scan);
