// What the searches for markers and for a function share.
#pragma once

#include "collectors/probes/latency/places.h"

enum { NEAR_NAMES = 4 };

// The names most like one that was not found, the nearest first.
typedef struct NearNames {
    struct {
        size_t distance;
        char name[72]; // empty in a free place
    } items[NEAR_NAMES];
} NearNames;

typedef struct PlaceSearch {
    const LatencySettings *settings;
    const ProgramFile *file; // the one being searched
    size_t files_seen;
    Places *places;
    size_t found[EDGE_COUNT];
    bool gathers_near_names; // only a second search does, after a name was not found
    NearNames near[EDGE_COUNT];
    bool is_in_program;  // the function was found there, so libraries are passed over
    Buffer symbols;      // that bear its name, each with a NUL
    bool has_departures; // it can end in code without breakpoints, so a second search
    bool seeks_callers;  // adds the places to which it returns
    size_t known_callers;
    bool has_failed;
    Error *error;
    Error damage; // why a file could not be read, which may be why a name was not found
} PlaceSearch;

// Each looks through search->file.
void search_markers(PlaceSearch *search);
void search_function(PlaceSearch *search);

// Fills in the file, and the operands that the settings name among `arguments`.
void search_add_place(PlaceSearch *search, UprobePlace place, const char *arguments);
void search_offer_name(PlaceSearch *search, Edge edge, Span typed, const char *name);
