// A schedule as a picture, and as a trace for other viewers.
#pragma once

#include "collectors/probes/timeline/schedule.h"
#include "model/sample.h"
#include "ui/report/output.h"

// One self-contained file of bounded size, with zoom. Both hold the sample's notes too.
void timeline_write_svg(Output *output, const Schedule *schedule, const Sample *sample,
                        const char *title);

// The Trace Event Format, with every slice, wait and wake-up.
void timeline_write_trace(Output *output, const Schedule *schedule, const Sample *sample,
                          const char *title);
