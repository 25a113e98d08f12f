// A screen's view: most have graphs and figures, above a list of devices and a list of tasks.
// A screen with more state has a Pane as its first member.
#pragma once

#include "ui/tui/pane/use_list.h"
#include "ui/tui/view/stack.h"
#include "ui/tui/widgets/figures.h"

typedef struct Pane Pane;

// A file in screens/ defines one, and screens/registry.c lists it.
typedef struct PaneKind {
    const Screen *screen;
    void (*update)(Pane *pane, Plan *plan, Area area);

    // The rest is optional. `draw` is for what the screen has beyond a Pane, in `bytes` in all.
    void (*draw)(const Pane *pane, const Scene *scene);
    size_t bytes;
    void (*free_members)(Pane *pane);
    const ActionGroup *actions; // keys of its own
    bool starts_on_devices;
    const UseKind *uses; // for the users of the selected device
} PaneKind;

// The tasks of one CPU, cgroup or group, to which Enter has narrowed a screen.
typedef struct Scope {
    char *value;        // as text; NULL while there is no scope
    const Field *field; // of the tasks
    Key key;            // of their group
    bool is_of_device;  // a cgroup includes those below it; the tasks fill the screen

    // The list of tasks as it was, to go back to.
    Scroll scroll;
    Key selected;
    const TableType *selected_table;
} Scope;

typedef struct Devices {
    const char *title;
    const Field *load;    // a percentage, for the bar; the busiest come first if not all fit
    const Field *traffic; // breaks ties, and stands in for a load that is unknown
    // Optional: whether it has ever done anything. The others are listed only on request.
    bool (*is_used)(const Reading *row, const void *unused);
    const Field *const *more_fields; // optional: beyond the usual ones, ending with NULL
    const Field *const *rare_fields; // likewise, but only those that this machine has
} Devices;

// The bars and sparklines beside the devices.
typedef struct DeviceGauge {
    const Devices *devices;
    const Window *window;
} DeviceGauge;

// Where the last update has put things. What it has not placed is empty.
typedef struct PaneLayout {
    Figures figures;
    DeviceGauge gauge;
    Area devices_rule;
    Area users_title;
    Area banner;       // the rule above the tasks
    GraphSource trend; // of each task
    Area delay_note;
    const Field *unmeasured_delay;
} PaneLayout;

struct Pane {
    View view;
    const PaneKind *kind;
    List devices;
    List tasks;
    UseList users;
    ColumnChoice columns; // of the tasks
    Scope scope;
    Key finding;        // the identity of the one that is chosen, on the screen that lists them
    bool is_on_devices; // the keys act on them, and not on the tasks
    bool has_been_searched;
    bool lists_only_notable; // of the tasks
    Graphs graphs;
    PaneLayout layout;
};

Pane *pane_new(const PaneKind *kind);
Pane *pane_of_screen(ViewStack *views, const Screen *screen);
// An overlay may hide it.
Pane *shown_pane(const Input *input);

// Whether the screen's tasks are on show.
bool shows_tasks(const Input *input);
// The same, but it says so if they are not: no key changes a hidden list.
bool needs_tasks(const Input *input);

// Updates one of its lists, and gives it the keys if it is their turn.
void pane_place_list(Pane *pane, Plan *plan, List *list, Area area);

// The screen's tasks, sorted by its resource.
void pane_place_tasks(Pane *pane, Plan *plan, Area area);
// Only those of them that `keeps`, which may be NULL, lets pass.
void pane_place_some_tasks(Pane *pane, Plan *plan, Area area,
                           bool (*keeps)(const Reading *task, const void *context),
                           const void *context);
void pane_draw_tasks(const Pane *pane, const Scene *scene);

// A row for each device, on at most `max_lines` from the top of `area`, below a rule.
void pane_place_devices(Pane *pane, Plan *plan, Area *area, const Devices *devices, int max_lines);
// Moves the selection to the one that moves most bytes, among those on screen.
void pane_select_busiest_device(Pane *pane);
void pane_draw_devices(const Pane *pane);
