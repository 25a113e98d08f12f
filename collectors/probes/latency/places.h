// Where the uprobes go: from the names of markers or of a function to offsets in files.
#pragma once

#include "base/key_map.h"
#include "collectors/probes/latency/latency.h"
#include "collectors/probes/markers/files.h"
#include "collectors/probes/uprobes/trace_events.h"

typedef struct UprobePlace {
    Edge edge;
    size_t file; // its number in the search; the places of a file follow each other
    int handle;  // of the file
    uint64_t offset;
    uint64_t semaphore_offset;
    SiteOperands operands;
} UprobePlace;

typedef ARRAY_OF(UprobePlace) Places;

static inline TracePlace place_in_file(const UprobePlace *place)
{
    return (TracePlace){place->handle, place->offset, place->semaphore_offset};
}

// Gives the place a handle of its own.
bool places_add(Places *places, UprobePlace place, const ProgramFile *file, Error *error);
void places_free(Places *places);

// The starts and the ends. The caller frees them, also after a failure. Only with elfutils.
bool places_find(const ProbeTarget *target, const LatencySettings *settings, Places *places,
                 Error *error);
