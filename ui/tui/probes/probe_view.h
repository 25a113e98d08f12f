// What every probe's live view shares: the probe's thread, the heading, failure and the notes.
// A view of one's own has a ProbeView as its first member.
#pragma once

#include "collectors/sampler/live_probe.h"
#include "ui/tui/view/stack.h"

typedef struct ProbeView ProbeView;

typedef struct ProbeViewKind {
    const Probe *probe;
    const void *settings; // must live for ever
    const char *title;
    const TableType *tables[MAX_SCREEN_TABLES];
    size_t view_bytes;

    // As in View, from view->sample. `heading` is the rest of the title's line.
    void (*update)(ProbeView *view, Plan *plan, Area area);
    void (*draw)(const ProbeView *view, const Scene *scene, Area heading);
    const ActionGroup *actions;                       // list PROBE_VIEW_ACTIONS among them
    bool (*take_key)(View *view, const Input *input); // optional, as in View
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
    Buffer summary; // a paragraph, for the kinds that have one
    Area summary_area;
};

extern const ProbeViewKind profile_view;
extern const ProbeViewKind run_queue_view;
extern const ProbeViewKind disk_latency_view;
extern const ProbeViewKind waits_view;
extern const ProbeViewKind thieves_view;
extern const ProbeViewKind timers_view;

// Probes the task or, with NULL, the whole machine. Where the screen is not of this machine, it
// says so instead.
void probe_view_open(const Input *input, const ProbeViewKind *kind, const Reading *task);

void probe_view_freeze(void *state, const Input *input);
void probe_view_restart(void *state, const Input *input);

// clang-format off
#define PROBE_VIEW_ACTIONS \
    {"probe-freeze", "p Space", "Freeze, or go on", probe_view_freeze}, \
    {"probe-restart", "r", "Start afresh", probe_view_restart}
// clang-format on
