// Growth is a rising floor: the lowest values go up, whatever happens above them. It is followed
// for as long as a process lives, in a series of the memory that the process owns.
#pragma once

#include "diagnose/thresholds.h"
#include "model/sample.h"
#include "time/series.h"

// How fast the floor rose, a second, in the last `seconds` of a series. It is 0 unless it rose all
// through that time.
double rise_of_floor(const Series *series, double seconds);

typedef struct GrowingProcess {
    Key process;
    double bytes_per_s;
    double seconds; // for how long it is known to have grown
    // A leak may take memory only now and then. It has stopped by that time, or below that size.
    int64_t expires_nanoseconds;
    double floor_bytes;
} GrowingProcess;

// It starts zeroed.
typedef struct Growth {
    KeyMap histories; // of the processes whose memory has changed
    size_t histories_after_sweep;
    ARRAY_OF(GrowingProcess) growing;
} Growth;

void growth_update(Growth *growth, const Sample *sample, const Thresholds *limit);
// Leaves it empty, and ready for use.
void growth_clear(Growth *growth);
