// What the readers share during one round.
#pragma once

#include "collectors/collector.h"
#include "collectors/task/ledger/ledger.h"

#include <dirent.h>

typedef struct Taskstats Taskstats;

// Whatever can change while a process does not run is at most this old.
#define REVIEW_NANOSECONDS (9 * NANOSECONDS_PER_SECOND)

typedef struct Scan {
    Collection *collection;
    Ledger *ledger;
    uint32_t round; // the ledger's
    int64_t now_nanoseconds;
    Slot schedule_slot;
    Slot files_slot;
    Taskstats *taskstats; // NULL where it is not in use
    // /proc numbers tasks as system calls do, and has schedstat. Otherwise, as under a sysroot,
    // every file is read every time.
    bool is_native;
    bool reads_everything;       // also tasks that did not run
    bool has_switch_kinds;       // of every thread
    bool is_machine_still;       // the kernel counts no runnable thread but the sampler
    uint64_t delays_since_ticks; // tasks that started before may lack delay accounting

    // While the threads of one process are read.
    bool is_in_process;
    unsigned opens_in_process;
    int task_directory; // its /proc/PID/task, once that pays; else 0
} Scan;

// The next pid or tid in a folder of /proc; 0 at its end.
int32_t next_task_id(DIR *directory);

// False once the process is gone.
bool read_cpu_clock(int32_t pid, uint64_t *nanoseconds);

// Whether the scheduler still has the nice value and priority of a thread's row.
bool has_same_priority(const Row *thread);

// A delay of 0 means nothing for a task that may be older than the accounting.
void scan_drop_unmeasured_delays(const Scan *scan, TaskFacts *facts);
