// What every probe's live view shares: the request, the heading, failure and the notes.
// A view of one's own has a ProbeView as its first member.
#pragma once

#include "collectors/probes/probe.h"
#include "ui/tui/view/stack.h"
#include "ui/tui/widgets/list.h"

typedef struct ProbeView ProbeView;

typedef struct ProbeViewKind {
    const Probe *probe;
    const void *settings; // NULL for the probe's usual ones; must live for ever
    const char *title;
    const TableType *tables[MAX_SCREEN_TABLES];
    size_t view_bytes;

    // As in View, from view->sample. `heading` is the rest of the title's line.
    void (*update)(ProbeView *view, Plan *plan, Area area);
    void (*draw)(const ProbeView *view, const Scene *scene, Area heading);
    const ActionGroup *actions;                       // list PROBE_VIEW_ACTIONS among them
    bool (*take_key)(View *view, const Input *input); // optional, as in View
    const char *const *pages;                         // the titles of a PagedView's, ended by NULL
    const char *hint;
    void (*free_members)(ProbeView *view); // optional
} ProbeViewKind;

struct ProbeView {
    View view;
    const ProbeViewKind *kind;
    Request request;       // with no tables while the view only shows what was recorded
    ProbeTarget described; // what the results are about
    char *subject;         // the same in words
    const Row *status;     // the probe's row of the probe table; NULL for none
    Sample *sample;        // NULL without results; replaced between two frames
    bool is_frozen;
    List list;      // of one of its tables, or the first of several
    Buffer summary; // a paragraph, for the kinds that have one
    Area summary_area;
};

extern const ProbeViewKind profile_view;
extern const ProbeViewKind run_queue_view;
extern const ProbeViewKind disk_latency_view;
extern const ProbeViewKind waits_view;
extern const ProbeViewKind why_view;
extern const ProbeViewKind leaks_view;
extern const ProbeViewKind thieves_view;
extern const ProbeViewKind timers_view;

// Probes the task or, with NULL, the whole machine. Where the screen is not of this machine, it
// shows the results that were recorded, or says that there are none.
void probe_view_open(const Input *input, const ProbeViewKind *kind, const Reading *task);

// "-" where it is unknown, as any cell of a recording may be.
const char *probe_text(const Reading *reading, const Field *field);

void probe_view_freeze(void *state, const Input *input);
void probe_view_restart(void *state, const Input *input);

// clang-format off
#define PROBE_VIEW_ACTIONS \
    {"probe-freeze", "p Space", "Freeze, or go on", probe_view_freeze}, \
    {"probe-restart", "r", "Start afresh", probe_view_restart}
// clang-format on
