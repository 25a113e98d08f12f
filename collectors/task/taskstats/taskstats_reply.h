// The kernel's struct taskstats, decoded by the version that it says it has.
#pragma once

#include "collectors/task/ledger/facts.h"

typedef struct TaskstatsReply {
    TaskFacts facts; // with no start time; before version 12 the pid is taken to be the tid
    int32_t parent;
    uint32_t uid;
    uint32_t exit_status;
    bool ends_process; // no thread of it is left; before version 12 that is assumed
    uint64_t age_microseconds;
} TaskstatsReply;

// False if it is too short to be any version.
bool taskstats_decode(Span bytes, uint32_t ticks_per_second, TaskstatsReply *reply);
