// A screen as the dashboard holds it: most have a list of devices above a list of tasks.
#pragma once

#include "ui/tui/browse/browse.h"
#include "ui/tui/view.h"
#include "ui/views/screens.h"

typedef struct Pane Pane;

// A file in screens/ defines one, and screens/registry.c lists it.
typedef struct PaneKind {
    const Screen *screen;
    void (*draw)(Pane *pane, Dashboard *dashboard, Area area);
    const ActionGroup *actions;      // optional: keys of its own
    void (*free_state)(void *state); // optional
    bool starts_on_devices;
} PaneKind;

struct Pane {
    View view;
    const PaneKind *kind;
    List devices;
    List tasks;
    ColumnChoice columns; // of the tasks
    Scope scope;
    bool is_on_devices; // the keys act on them, and not on the tasks
    Area tab;
    void *state; // the kind's own; NULL at first
};

Pane pane_of_kind(const PaneKind *kind);
void pane_free(Pane *pane);

// Draws a list, and gives it the keys if it is their turn.
void pane_draw_list(Pane *pane, Dashboard *dashboard, List *list, Area area);

// The screen's tasks, sorted by its resource.
void pane_draw_tasks(Pane *pane, Dashboard *dashboard, Area area);
// Only those of them that `keeps`, which may be NULL, lets pass.
void pane_draw_some_tasks(Pane *pane, Dashboard *dashboard, Area area,
                          bool (*keeps)(const Reading *task, const void *context),
                          const void *context);

typedef struct Devices {
    const Field *load;    // a percentage, for the bar; the busiest come first if not all fit
    const Field *traffic; // breaks ties, and stands in for a load that is unknown
    // Optional: whether it has ever done anything. The others are listed only on request.
    bool (*is_used)(const Reading *row, const void *unused);
    const Field *const *more_fields; // optional: beyond the usual ones, ending with NULL
    const Field *const *rare_fields; // likewise, but only those that this machine has
} Devices;

// A row for each device, on at most `max_lines` from the top of `area`, and a blank line.
void pane_put_devices(Pane *pane, Dashboard *dashboard, Area *area, const Devices *devices,
                      int max_lines);
