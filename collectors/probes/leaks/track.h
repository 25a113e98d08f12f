// Values over the whole of a run, in even slices of time that double as it goes on.
#pragma once

#include "time/series.h"

constexpr int TRACK_SLICES = 48;

// It starts zeroed. Times are seconds from the start of the run.
typedef struct Track {
    unsigned doublings;
    Bucket slices[TRACK_SLICES];
} Track;

typedef struct Stretch {
    double from_seconds;
    double to_seconds;
} Stretch;

static inline double stretch_seconds(Stretch stretch)
{
    return stretch.to_seconds - stretch.from_seconds;
}

static inline double stretch_point(Stretch stretch, double part)
{
    return stretch.from_seconds + part * stretch_seconds(stretch);
}

void track_add(Track *track, double seconds, Bucket values);
// The slices from that time on, as one.
Bucket track_since(const Track *track, double seconds);

// A level is added whenever it changes. Its floor at a time is the lowest that it has been since.
typedef struct ByteLevel {
    double latest;
    bool has_fallen;
    Track track;
} ByteLevel;

void level_set(ByteLevel *level, double seconds, double value);
double level_floor(const ByteLevel *level, double seconds);
// How fast the floor rises, a second. 0 unless it goes on rising to the end: a cache that has
// filled, a queue and a sawtooth give 0.
double level_steady_rise(const ByteLevel *level, Stretch stretch);
