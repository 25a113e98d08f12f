// What the BPF task reader's programs write. Both sides include this.
#pragma once

#include <linux/types.h>

// The kernel's own limit on ids.
enum { MOST_TIDS = 1 << 22, TIDS_PER_WORD = 64, TID_WORDS = MOST_TIDS / TIDS_PER_WORD };

// A pass visits every thread once. It takes more than one run if the records do not all fit.
typedef struct TaskPass {
    __u64 salt; // a new one makes every thread count as changed
    __u32 record_count;
    __u32 is_cut_short;
    __u64 steps;              // of this run
    __u64 highest_tid;        // of any pass
    __u64 visited[TID_WORDS]; // a bit for each tid
} TaskPass;

enum RecordFlag {
    RECORD_HAS_SCHED_INFO = 1 << 0,
    RECORD_HAS_IO = 1 << 1,
    RECORD_HAS_DELAYS = 1 << 2,
    RECORD_KERNEL_THREAD = 1 << 3,
    RECORD_HAS_ENDED_THREADS = 1 << 4,
    RECORD_HAS_CALL = 1 << 5,
};

// Times are nanoseconds, and I/O is bytes.
typedef struct TaskRecord {
    __u32 tid;
    __u32 pid;
    __u32 flags;
    __u32 state;
    __s32 priority;
    __s32 static_priority;
    __u16 policy;
    __u16 last_cpu;
    __u32 open_files_limit; // of main threads only
    __u32 real_uid;
    __u32 effective_uid;
    __u32 futex_operation;
    __u32 futex_value;
    char name[16];
    __s64 call; // the system call in which it sleeps
    __u64 start;
    __u64 run_time;
    __u64 user_time;
    __u64 system_time;
    __u64 run_wait;
    __u64 switches;
    __u64 voluntary_switches;
    __u64 forced_switches;
    __u64 minor_faults;
    __u64 major_faults;
    __u64 read;
    __u64 written;
    __u64 cancelled;
    __u64 block_delay;
    __u64 swapin_delay;
    __u64 reclaim_delay;

    // Only main threads fill these.
    __u32 parent;
    __u32 threads;
    __u64 memory_signature;
    __u64 departed_signature;
    __u64 program_signature;
} TaskRecord;

// The kernel takes as long to hand over one entry of a map as to copy many records.
enum { RECORDS_PER_BATCH = 32 };

typedef struct TaskRecordBatch {
    TaskRecord records[RECORDS_PER_BATCH];
} TaskRecordBatch;
