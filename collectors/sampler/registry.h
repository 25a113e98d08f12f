// Every collector, in the order in which they run, and every probe.
#pragma once

#include "collectors/collector.h"
#include "collectors/probes/probe.h"

extern const Collector *const all_collectors[];
extern const size_t all_collectors_count;

extern const Probe *const all_probes[];
extern const size_t all_probes_count;
