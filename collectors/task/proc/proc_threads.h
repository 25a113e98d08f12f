// Reading the threads of one process from /proc.
#pragma once

#include "collectors/task/scan/scan.h"

// Reads every file of every thread of a process, known or not.
void proc_read_whole_process(Scan *scan, int32_t pid);

// Reads the threads that explain how the process's CPU clock came to `clock_nanoseconds`.
void proc_read_threads_that_ran(Scan *scan, Process *process, uint64_t clock_nanoseconds);

// Reads what can change without running: state, priority, parent and the like.
void proc_review_thread(Scan *scan, Thread *thread);
