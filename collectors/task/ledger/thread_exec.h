// When a side thread calls exec, the kernel ends all the others and gives it the main thread's id
// and start time. It keeps its own counters, so those under that id seem to leap.
#pragma once

#include "collectors/task/ledger/ledger.h"

// Call after a scan. Makes such a main thread's counters go on from where they were.
void follow_thread_execs(Ledger *ledger);
