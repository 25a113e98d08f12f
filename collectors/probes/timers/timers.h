// What runs periodically: timers and delayed work. Its table is in tables/probes/timer.h.
// With a target, only the timers that it owns.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe timers_probe;
