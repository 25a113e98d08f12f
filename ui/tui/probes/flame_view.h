// The part of a live view that shows a frame table, for any probe that weighs stacks.
#pragma once

#include "ui/tui/probes/probe_view.h"
#include "ui/tui/widgets/flame.h"

typedef struct FlameView {
    ProbeView probe;
    Flame flame;
    Area area;
} FlameView;

extern const ActionGroup flame_actions;
#define FLAME_HINT "Arrows walk  Enter zoom  p freeze  r restart  Escape back"

void flame_view_place(FlameView *view, Area area);
void flame_view_draw(const FlameView *view, const Scene *scene);
void flame_view_free(ProbeView *view);
