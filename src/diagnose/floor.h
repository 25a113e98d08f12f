// Growth is a rising floor: the lowest values of a figure go up, whatever happens above them.
#pragma once

#include "time/series.h"

// How fast the floor rose, a second, in the last `seconds` of a series. It is 0 unless it rose all
// through that time.
double rise_of_floor(const Series *series, double seconds);

enum { MAX_TROUGHS = 6 };

typedef struct Trough {
    double at_seconds; // from the start of the history
    double level;
} Trough;

// A figure from its first change to its last.
typedef struct FloorHistory {
    Series levels;
    double seconds;
    double latest;
    double rest_seconds; // between the last two changes
    // Where the latest teeth of a saw began, oldest first, and how high those have gone.
    Trough troughs[MAX_TROUGHS];
    size_t trough_count;
    size_t tooth_count;
    double last_tooth_height;
    double tooth_top;
} FloorHistory;

// It starts zeroed. The figure stayed as it was for `rest_seconds`, and was then at `level` for
// `seconds`.
void floor_history_add(FloorHistory *history, double level, double seconds, double rest_seconds);
void floor_history_free(FloorHistory *history);

// What counts as a rise.
typedef struct RiseTerms {
    double least_gain;
    double least_seconds;
    double settled_seconds; // a rate over this long is preferred to one over less
} RiseTerms;

typedef struct Rise {
    double per_second; // 0 where there is none
    double seconds;    // for how long it is known to have gone on
    double gain;       // in that time
    // A leak may take more only now and then. It has stopped after this long, or below this level.
    double longest_pause_seconds;
    double lowest_level;
} Rise;

// Whether it can have begun to rise, or rise further, which is far cheaper to tell than how fast.
bool floor_may_rise(const FloorHistory *history, double least_gain, double unjudged_seconds);
Rise floor_rise(const FloorHistory *history, RiseTerms terms);
