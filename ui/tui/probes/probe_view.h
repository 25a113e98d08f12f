// What every probe's live view shares: the probe's thread, the heading, failure and the notes.
// A view of one's own has a ProbeView as its first member.
#pragma once

#include "collectors/probes/live.h"
#include "ui/tui/dashboard.h"

typedef struct ProbeView ProbeView;

typedef struct ProbeViewKind {
    const Probe *probe;
    const void *settings; // must live for ever
    const char *title;
    const TableType *tables[MAX_SCREEN_TABLES];
    size_t view_bytes;

    // Draws from view->sample. `heading` is the rest of the title's line.
    void (*draw)(ProbeView *view, Dashboard *dashboard, Area heading, Area area);
    const ActionGroup *actions; // list PROBE_VIEW_ACTIONS among them
    bool (*take_key)(View *view, Dashboard *dashboard, KeyPress key); // optional, as in View
    const char *hint;
    void (*free_members)(ProbeView *view); // optional
} ProbeViewKind;

struct ProbeView {
    View view;
    const ProbeViewKind *kind;
    ProbeTarget target;
    char *subject;
    LiveProbe *live;
    LiveResults results;
    Sample *sample; // NULL until the first results; replaced between two frames
    bool is_frozen;
};

// Probes the selected task or, with none selected, the whole machine. Where the screen is not of
// this machine, it says so instead.
void probe_view_open(Dashboard *dashboard, const ProbeViewKind *kind);

void probe_view_freeze(Dashboard *dashboard, const Action *action);
void probe_view_restart(Dashboard *dashboard, const Action *action);

// clang-format off
#define PROBE_VIEW_ACTIONS \
    {"probe-freeze", "p Space", "Freeze, or go on", probe_view_freeze}, \
    {"probe-restart", "r", "Start afresh", probe_view_restart}
// clang-format on
