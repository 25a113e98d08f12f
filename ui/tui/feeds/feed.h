// Where the sample on screen comes from. A feed with state has a Feed as its first member.
#pragma once

#include "tables/wants.h"
#include "time/window.h"
#include "ui/tui/terminal/canvas.h"
#include "ui/tui/view/action.h"

typedef struct Feed Feed;

struct Feed {
    // What to show. Nothing is drawn until there is a sample.
    const Sample *sample;
    const Window *window;
    // The sample is of the running machine, so its pids mean something here.
    bool is_this_machine;
    // The dashboard ends once it has shown this sample.
    bool is_over;
    // The running machine's, if a key has set it; otherwise 0.
    double chosen_interval_seconds;

    // What to poll, or -1; and taking what came, where true asks for a new frame.
    int (*descriptor)(Feed *feed);
    bool (*advance)(Feed *feed);
    void (*want)(Feed *feed, const Wants *wants);

    // Puts a few words, such as "live 1s", at the right of the header.
    void (*draw_state)(const Feed *feed, Area *line);
    // Takes what it needs from the body, which may be nothing, before the views get the rest.
    Area (*place_timeline)(const Feed *feed, Area *body);
    void (*draw_timeline)(const Feed *feed, Area area);
    const ActionGroup *actions;

    void (*close)(Feed *feed);
};
