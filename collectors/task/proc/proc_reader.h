// The reader that needs no privilege. Any user may read any process's CPU clock, which says
// whether it ran, so the files of sleeping processes stay unread.
#pragma once

#include "collectors/task/scan/scan.h"

// It starts zeroed.
typedef struct ProcReader {
    uint64_t forks;
    uint64_t last_pid;
    uint64_t unsure_from_pid; // pids from here on were handed out too lately to be sure of
    int64_t listed_nanoseconds;
    size_t next_process; // where the slow round of sleeping threads stands
    size_t next_thread;
    unsigned unexplained_rounds;
} ProcReader;

void proc_reader_scan(ProcReader *reader, Scan *scan);

// A kernel may leave processes out of its BPF iterator that /proc shows all the same. This reads
// those, first listing /proc if it is to look for new ones, and returns how many threads they have.
size_t proc_reader_scan_uniterated(Scan *scan, bool looks_for_new);
