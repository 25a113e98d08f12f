// How much room a gauge has left, under the tightest limit that bears on it.
#pragma once

#include "diagnose/growth.h"

typedef struct Ceiling {
    double room;           // NAN where no limit is known
    const Reading *cgroup; // whose limit it is, if any's
    bool is_machines;      // and not a process's or a cgroup's own
} Ceiling;

// Not for a filesystem's gauges, whose rows tell that.
Ceiling ceiling_over(Gauge gauge, const Reading *row);
