// A flame graph that can be walked and zoomed: callers below, callees above, width for weight.
#pragma once

#include "ui/tui/terminal/canvas.h"
#include "ui/views/flame.h"

typedef enum FlameMove {
    FLAME_CALLEE,
    FLAME_CALLER,
    FLAME_LEFT,
    FLAME_RIGHT,
    FLAME_ZOOM_IN,
    FLAME_ZOOM_OUT,
} FlameMove;

// It starts zeroed.
typedef struct Flame {
    const Table *table;
    FlameFrames frames;
    size_t selected; // both are indices of frames
    size_t zoomed;
    bool has_moved;
    size_t lowest_depth; // on the bottom line
} Flame;

void flame_free(Flame *flame);

// Shows a newer frame table. The selection and the zoom stay on their frames.
void flame_update(Flame *flame, const Table *table);
void flame_move(Flame *flame, FlameMove move);

// Scrolls, so that the selection is in sight when it is drawn on that area.
void flame_fit(Flame *flame, Area area);
// The graph, and below it two lines on the selected frame.
void flame_draw(const Flame *flame, Area area, const Theme *theme);
