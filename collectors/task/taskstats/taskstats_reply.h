// The kernel's struct taskstats, decoded by the version that it says it has.
#pragma once

#include "collectors/task/ledger/facts.h"

typedef struct TaskstatsReply {
    TaskFacts facts; // with no start time; before version 12 the pid is mostly 0
    int32_t parent;
    uint32_t uid;
    uint32_t exit_status;
    bool is_old;          // from before version 12; see old_records.h
    bool has_exit_status; // old ones give side threads 0
    bool ends_process;    // no thread of it is left
    uint64_t age_microseconds;
    uint64_t peak_virtual_kib;
} TaskstatsReply;

// False if it is too short to be any version.
bool taskstats_decode(Span bytes, uint32_t ticks_per_second, TaskstatsReply *reply);
