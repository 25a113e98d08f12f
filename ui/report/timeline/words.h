// What the timeline's text and picture say alike.
#pragma once

#include "base/buffer.h"
#include "collectors/probes/timeline/schedule.h"
#include "model/sample.h"

// "postgres (8812)"
void timeline_append_actor(Buffer *out, const Actor *actor);
// A sentence or two on the totals.
void timeline_append_summary(Buffer *out, const Sample *sample);
// For a row of cpu_wait: how it began, and what had the CPU.
void timeline_append_story(Buffer *out, const Reading *wait);
