// One row over one interval: all that the evaluator needs to derive its fields.
#pragma once

#include "model/row.h"

typedef struct Sample Sample;

struct Reading {
    const Sample *sample;
    const Row *now;
    const Row *before; // `now` itself if nothing changed; NULL if there is nothing to compare with
    double seconds;
    uint32_t members; // how many rows were summed into it; 0 for a row as the kernel gave it
    bool from_zero;   // it began within the interval, so its counters are all its own rise
    bool is_gone;     // of a period: the row was not there at its end
};
