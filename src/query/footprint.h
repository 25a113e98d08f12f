// The memory that several processes take together, in which a page that they share counts once.
//
// That takes their PSS. A process without one counts in full, and the result is an upper bound.
#pragma once

#include "model/sample.h"

typedef enum FootprintKind {
    FOOTPRINT_OWN,
    FOOTPRINT_SHARED, // files and shared memory
    FOOTPRINT_SWAP,
    FOOTPRINT_KIND_COUNT,
} FootprintKind;

typedef struct FootprintPart {
    double proportional_bytes;
    double unmeasured_bytes;
    double largest_bytes; // of one process
} FootprintPart;

// It starts zeroed.
typedef struct Footprint {
    FootprintPart parts[FOOTPRINT_KIND_COUNT];
    uint32_t processes; // that hold memory
    bool has_unmeasured;
} Footprint;

Footprint footprint_of(const Reading *process);
void footprint_add(Footprint *footprint, const Footprint *more);
// Corrects the plain sums in the two rows of a sum of tasks.
void footprint_apply(const Footprint *footprint, const Sample *sample, Row *now, Row *before);
