// What every view is given to show. It holds from one update to the next, and so do its readings.
#pragma once

#include "time/window.h"
#include "ui/options/options.h"
#include "ui/tui/terminal/theme.h"

typedef struct Scene {
    const Sample *sample;
    const Window *window;
    bool is_this_machine;   // as it is now, so the sample's pids mean something here
    const Options *options; // the command line's, as keys have changed them since
    const Theme *theme;
    const KeyMap *tags; // by the keys of the tagged tasks
    bool has_reniced;   // so the nice value keeps its column, where the result can be seen
} Scene;
