// All the episodes in the ring or in a recording, which it finds a little at a time.
#pragma once

#include "ui/monitor/monitor.h"

typedef struct EpisodeScan EpisodeScan;

// It keeps to the period of `bounds`, a replay of that store which outlives it, or NULL.
EpisodeScan *episode_scan_new(Store *store, Replay *bounds);
void episode_scan_free(EpisodeScan *scan);

// While it is behind, its descriptor is readable.
bool episode_scan_is_behind(const EpisodeScan *scan);
int episode_scan_descriptor(const EpisodeScan *scan);
// Works for a moment. Returns whether there is a new result.
bool episode_scan_advance(EpisodeScan *scan);

// Its finding table has the episodes so far, each under a key that stays. It lives until there is
// a new result.
const Sample *episode_scan_result(const EpisodeScan *scan);
// How much is read, from 0 to 1. NAN before the first sample.
double episode_scan_share(const EpisodeScan *scan);
// The sample that tells of an episode of the result as its row does.
Place episode_scan_place(const EpisodeScan *scan, const Reading *episode);
