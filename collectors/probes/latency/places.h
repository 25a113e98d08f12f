// Where the uprobes go: from the names of markers or of a function to offsets in files.
#pragma once

#include "collectors/probes/latency/latency.h"
#include "collectors/probes/markers/files.h"

enum { MOST_PLACES = 256 };

typedef struct Place {
    Edge edge;
    size_t file;    // its number in the search; the places of a file follow each other
    int descriptor; // of the file
    uint64_t offset;
    uint64_t semaphore_offset;
    SiteOperands operands;
} Place;

typedef ARRAY_OF(Place) Places;

// The starts and the ends. The caller closes their files, also after a failure.
bool places_find(const ProbeTarget *target, const LatencySettings *settings, Places *places,
                 Error *error);
