#include "ui/tui/probes/flame_view.h"

static void move(void *state, const Input *input)
{
    FlameView *view = state;
    flame_move(&view->flame, (FlameMove)input->argument);
}

static void go_back(void *state, const Input *input)
{
    FlameView *view = state;
    if (view->flame.zoomed != 0) {
        move(view, input);
    } else {
        overlay_close(input, &view->probe.view);
    }
}

static const Action actions[] = {
    {"flame-callee", "Up", "The widest callee", move, FLAME_CALLEE},
    {"flame-caller", "Down", "The caller", move, FLAME_CALLER},
    {"flame-left", "Left", "The frame to the left", move, FLAME_LEFT},
    {"flame-right", "Right", "The frame to the right", move, FLAME_RIGHT},
    {"flame-zoom", "Enter", "Zoom to the frame", move, FLAME_ZOOM_IN},
    {"flame-back", "Escape", "Zoom out, or go back", go_back, FLAME_ZOOM_OUT},
    PROBE_VIEW_ACTIONS,
};

const ActionGroup flame_actions = ACTION_GROUP("Flame graph", actions);

void flame_view_place(FlameView *view, Area area)
{
    flame_update(&view->flame, snapshot_table(sample_snapshot(view->probe.sample), &frame_table));
    flame_fit(&view->flame, area);
    view->area = area;
}

void flame_view_draw(const FlameView *view, const Scene *scene)
{
    flame_draw(&view->flame, view->area, theme_within(scene->theme, terminal_colours()));
}

void flame_view_free(ProbeView *view)
{
    flame_free(&((FlameView *)view)->flame);
}
