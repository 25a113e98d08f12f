// The one interface of the on-demand instruments. Only the sampler drives it (sampler/probe_run.h).
//
// A probe costs nothing until it starts, never stops its target, and holds all that it attaches
// through descriptors, so that nothing outlives the process. It never prints: what a reader must
// know (lost events, a missing privilege) goes into the note table.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "collectors/probes/target.h"
#include "model/snapshot.h"
#include "tables/catalog.h"

// One call for results.
typedef struct ProbeResults {
    Snapshot *snapshot;
    TableSet wanted; // a probe may skip the tables that are not in it
    bool is_preview; // for a screen or a rule: rows too small to be seen may be left out
    double seconds;  // how long the probe has been running
    Table *notes;
} ProbeResults;

enum { MAX_PROBE_TABLES = 4 };

typedef struct Probe {
    const char *name;
    // A request for any of these runs it. It always makes the first, and no other probe makes any.
    const TableType *tables[MAX_PROBE_TABLES];
    const void *usual_settings; // for a request that brings none

    // Returns its state, or NULL and one line that says what is missing.
    void *(*start)(const ProbeTarget *target, const void *settings, Error *error);

    // Takes in what the kernel has queued. It is called whenever the descriptor is readable, at
    // least every PROBE_TICK_MILLISECONDS, and before results. Both are optional.
    void (*pump)(void *state);
    int (*descriptor)(const void *state);

    // Adds the results so far as finished tables. It can be called any number of times.
    void (*results)(void *state, ProbeResults *results);
    // Optional: appends a few words for the progress line, such as "2,997 samples".
    void (*progress)(void *state, Buffer *words);

    // Detaches and frees. It may be slow, because results are shown first.
    void (*stop)(void *state);
} Probe;

enum { PROBE_TICK_MILLISECONDS = 100 };

bool probe_results_want(const ProbeResults *results, const TableType *type);
// Adds an empty table to the results, for the probe to append rows to.
Table *probe_results_table(ProbeResults *results, const TableType *type);
// Adds a sentence for the reader.
void probe_results_note(ProbeResults *results, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
