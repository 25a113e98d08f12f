// A schedule cut down to what a picture of bounded size can hold.
#pragma once

#include "collectors/probes/timeline/schedule.h"

enum { MOST_THREAD_LANES = 40, MOST_MARKS = 40'000, DENSITY_STEPS = 4 };

typedef enum MarkKind { MARK_RUN, MARK_GAP, MARK_WAIT, MARK_THROTTLED, MARK_KINDS } MarkKind;

// One spell, or several short ones that lie close together.
typedef struct LaneMark {
    TimeStretch time;
    ActorId actor; // of the longest
    uint8_t
        density; // 0 for one spell; otherwise how much of the time they fill, up to DENSITY_STEPS
} LaneMark;

typedef ARRAY_OF(LaneMark) LaneMarks;

typedef struct Lane {
    ActorId thread; // ACTOR_IDLE in the lane of a CPU
    uint32_t cpu;
    LaneMarks marks[MARK_KINDS];
} Lane;

typedef struct Lanes {
    ARRAY_OF(Lane) all; // the CPUs, and then the threads by their ids
    size_t cpu_count;
    size_t hidden_threads;
    int64_t grain_nanoseconds; // shorter spells may be merged; 0 if none are
} Lanes;

// The threads of the longest waits get lanes first, and then the busiest.
Lanes lanes_of(const Schedule *schedule, size_t listed_waits);
void lanes_free(Lanes *lanes);
