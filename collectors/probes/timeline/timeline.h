// Who ran on which CPU and when, who waited, and who woke whom. Its tables are in
// tables/probes/timeline.h.
#pragma once

#include "collectors/probes/probe.h"
#include "collectors/probes/timeline/schedule.h"

enum { USUAL_LISTED_WAITS = 100 };

typedef struct TimelineSettings {
    size_t listed_waits;
    // Optional: gets the whole schedule with the final results, since rows would take five times
    // its memory.
    Schedule *schedule;
} TimelineSettings;

extern const Probe timeline_probe;
