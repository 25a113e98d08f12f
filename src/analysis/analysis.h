// Snapshots in, diagnosed samples out. Live views, rewinding and replays all go through this.
#pragma once

#include "diagnose/alerting.h"
#include "diagnose/thresholds.h"
#include "tables/wants.h"
#include "time/window.h"

typedef struct Analysis Analysis;

// A review sums up once, at its end, so it may suspect early and take the suspicion back.
// `recording` is NULL for the running machine, and for samples of the past their path or "".
Analysis *analysis_new(bool is_review, const char *recording);
void analysis_free(Analysis *analysis);
void analysis_set_thresholds(Analysis *analysis, const Thresholds *thresholds);
// It outlives the analysis, which keeps its scope up to date. Takes NULL.
void analysis_set_alerting(Analysis *analysis, Alerting *alerting);
// How far back the rules look.
double analysis_reach_seconds(const Thresholds *limit);
// Keeps this many samples in the window, even if the rules look less far back.
void analysis_keep_samples(Analysis *analysis, size_t count);

// Returns the sample that ends at `snapshot`, with its findings. It lives until the next call.
const Sample *analysis_feed(Analysis *analysis, const Snapshot *snapshot);

// Adds the step and blind_spot tables to that sample.
void analysis_attach_checklist(Analysis *analysis);

const Window *analysis_window(const Analysis *analysis);
// What the rules need: their usual tables, and the expensive readings that a symptom now calls for.
const Wants *analysis_wants(const Analysis *analysis);
// For a watch too short to wait for symptoms: all that the rules may ever call for.
void analysis_want_everything(Wants *wants);
