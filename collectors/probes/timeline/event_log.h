// The scheduler's events as they come in, CPU by CPU, with each thread described only once.
#pragma once

#include "collectors/probes/timeline/layout.h"
#include "collectors/probes/timeline/schedule.h"

typedef struct TimelineChange {
    SchedulerChange change;
    ActorId subject;
    ActorId other;
} TimelineChange;

typedef struct LoggedCpu {
    CpuLosses losses;
    uint64_t last_nanoseconds; // of the last event that came from it
    bool is_online;
} LoggedCpu;

typedef struct EventLog {
    ARRAY_OF(TimelineChange) changes;
    ARRAY_OF(LoggedCpu) cpus;
    Actors actors;
    KeyMap known; // from the kernel's key to a KnownActor
    // On the events' clock. The threads are listed just before the first, and just after the
    // second.
    TimeStretch time;
    bool lists_every_thread; // which a pid namespace does not have
} EventLog;

void event_log_init(EventLog *log, size_t cpu_count);
void event_log_free(EventLog *log);
void event_log_add(EventLog *log, const SchedulerEvent *event);
// For an event from a ring, which keeps its order on its CPU even where the clock is coarse.
void event_log_add_in_order(EventLog *log, SchedulerEvent event);
uint64_t event_log_losses(const EventLog *log);
