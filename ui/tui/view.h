// Something that draws and takes keys: a screen, or an overlay on the stack above it.
// A view with state of its own has a View as its first member. Only `draw` is required.
#pragma once

#include "model/sample.h"
#include "ui/tui/actions/actions.h"
#include "ui/tui/terminal/terminal.h"

typedef enum Placement {
    PLACE_BODY,   // hides the views below it
    PLACE_FOOTER, // gets the last line
} Placement;

typedef struct View View;

struct View {
    Placement placement;
    // Draws from dashboard->feed, and adds what it needs to dashboard->wants. It runs after every
    // sample and key, and readings must not be kept from one call to the next.
    void (*draw)(View *view, Dashboard *dashboard, Area area);

    // The view on top is offered a key first: here, where true means taken, then in its actions.
    bool (*take_key)(View *view, Dashboard *dashboard, KeyPress key);
    const ActionGroup *actions;

    // For an overlay with input of its own: what to poll (or -1), and what to do when it is
    // readable, where true asks for a new frame.
    int (*descriptor)(View *view);
    bool (*take_input)(View *view, Dashboard *dashboard);

    // Frees the view. NULL calls free().
    void (*close)(View *view);

    // For an overlay that is about a task: the one that keys act on, or NULL.
    const Reading *(*selected_task)(const View *view, const Sample *sample);
};
