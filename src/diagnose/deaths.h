// How each program's processes have ended lately, under each supervisor. It takes exit records.
#pragma once

#include "base/key_map.h"
#include "model/sample.h"

typedef enum Ending {
    ENDING_NORMAL,
    ENDING_FAILED, // with a status other than 0
    ENDING_KILLED, // by SIGKILL
    ENDING_CRASHED,
} Ending;

typedef struct Deaths {
    double count;     // of those that were not normal, since `first_nanoseconds`
    size_t intervals; // that had any
    int64_t first_nanoseconds;
    int64_t last_nanoseconds;
    int64_t last_normal_nanoseconds; // 0 if none ended normally
} Deaths;

typedef struct Death {
    const Reading *process;
    const Reading *supervisor;
    const Deaths *lately; // this one included
} Death;

// It starts zeroed.
typedef struct DeathLog {
    KeyMap programs;        // of Deaths
    ARRAY_OF(Death) latest; // those of the latest sample that were not normal
    int64_t swept_nanoseconds;
} DeathLog;

// Deaths further apart than `memory_seconds` are not related.
void death_log_update(DeathLog *log, const Sample *sample, double memory_seconds);
void death_log_clear(DeathLog *log);

Ending ending_of(const Reading *process);
// Whether the program has also ended normally, in about the last minute.
bool also_ends_well(const Deaths *deaths, int64_t uptime_nanoseconds);
