// A schedule as the tables of tables/probes/timeline.h.
#pragma once

#include "collectors/probes/probe.h"
#include "collectors/probes/timeline/schedule.h"

void schedule_add_results(const Schedule *schedule, size_t listed_waits, uint64_t lost_events,
                          ProbeResults *results);
