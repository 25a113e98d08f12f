// Who ran on which CPU and when, and who waited. Times count from the start of the timeline.
#pragma once

#include "base/allocate.h"
#include "base/key_map.h"

typedef struct TimeStretch {
    int64_t start_nanoseconds;
    int64_t end_nanoseconds;
} TimeStretch;

typedef ARRAY_OF(TimeStretch) TimeStretches;

// An index among the actors.
typedef uint32_t ActorId;

enum { ACTOR_IDLE, ACTOR_UNKNOWN, FIRST_REAL_ACTOR };

// A thread, or an interrupt that wakes threads.
typedef struct Actor {
    char name[40]; // its latest
    int32_t pid;   // both are 0 for an interrupt, and outside usetop's pid namespace
    int32_t tid;
    bool is_interrupt;
    bool is_target;
    int64_t on_cpu_nanoseconds;
    int64_t waited_nanoseconds;
} Actor;

typedef ARRAY_OF(Actor) Actors;

// One turn on a CPU, or with ACTOR_UNKNOWN a gap.
typedef struct CpuSlice {
    TimeStretch time;
    ActorId actor;
} CpuSlice;

typedef struct CpuHistory {
    ARRAY_OF(CpuSlice) slices; // in order; it is idle between them
    bool is_online;
} CpuHistory;

typedef enum WaitOrigin {
    WAIT_BEGAN_EARLIER,
    WAIT_AFTER_WAKEUP,
    WAIT_AFTER_FORK,
    WAIT_AFTER_PREEMPTION,
} WaitOrigin;

// The part of a wait that is spent in one CPU's queue.
typedef struct WaitLeg {
    TimeStretch time;
    uint32_t cpu;
    uint32_t group;
} WaitLeg;

typedef struct CpuWait {
    TimeStretch time;
    ActorId actor;
    ActorId waker; // after a wake-up or a fork
    uint32_t first_leg;
    uint32_t leg_count;
    WaitOrigin origin;
    uint16_t waker_cpu;
    bool is_unfinished;
} CpuWait;

typedef struct Schedule {
    int64_t nanoseconds;
    Actors actors;
    ARRAY_OF(CpuHistory) cpus; // by their numbers
    ARRAY_OF(CpuWait) waits;   // the target's, the longest first
    ARRAY_OF(WaitLeg) legs;
    KeyMap throttlings; // from a CPU and a group to TimeStretches, in order
    uint64_t switches;
    uint64_t unreported_events; // that must have happened, by the turns of the threads
} Schedule;

void schedule_free(Schedule *schedule);

static inline int64_t stretch_nanoseconds(TimeStretch stretch)
{
    return stretch.end_nanoseconds - stretch.start_nanoseconds;
}

// Its length is not positive where they do not meet.
TimeStretch stretch_within(TimeStretch stretch, TimeStretch bounds);
// The index of the first that ends after this time, among items that begin with a TimeStretch.
size_t stretch_first_after(const void *items, size_t count, size_t item_bytes, int64_t nanoseconds);

static inline bool cpu_wait_has_waker(const CpuWait *wait)
{
    return wait->origin == WAIT_AFTER_WAKEUP || wait->origin == WAIT_AFTER_FORK;
}

typedef struct WaitPart {
    TimeStretch time;
    uint32_t cpu;
    bool is_throttled;
} WaitPart;

// Cuts a wait where it changes CPU and where throttling begins or ends, and gives the parts in
// order.
void schedule_visit_wait(const Schedule *schedule, const CpuWait *wait,
                         void (*visit)(const WaitPart *part, void *context), void *context);
