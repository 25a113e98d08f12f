// Snapshots in, diagnosed samples out. Live views, rewinding and replays all go through this.
#pragma once

#include "model/wants.h"
#include "model/window.h"

typedef struct Analysis Analysis;

Analysis *analysis_new(void);
void analysis_free(Analysis *analysis);

// Returns the sample that ends at `snapshot`, with its findings. It lives until the next call.
const Sample *analysis_feed(Analysis *analysis, const Snapshot *snapshot);

const Window *analysis_window(const Analysis *analysis);
// What the rules need: their usual tables, and the dear readings that a symptom now calls for.
const Wants *analysis_wants(const Analysis *analysis);
