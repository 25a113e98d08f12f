#include "ui/tui/probes/flame_view.h"

static void move(Dashboard *dashboard, const Action *action)
{
    flame_move(&((FlameView *)dashboard_top_view(dashboard))->flame, (FlameMove)action->argument);
}

static void go_back(Dashboard *dashboard, const Action *action)
{
    if (((FlameView *)dashboard_top_view(dashboard))->flame.zoomed != 0) {
        move(dashboard, action);
    } else {
        dashboard_close_overlay(dashboard, dashboard_top_view(dashboard));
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

void flame_view_draw(FlameView *view, const Dashboard *dashboard, Area area)
{
    flame_update(&view->flame, snapshot_table(sample_snapshot(view->probe.sample), &frame_table));
    flame_draw(&view->flame, area, theme_within(dashboard->theme, terminal_colours()));
}

void flame_view_free(ProbeView *view)
{
    flame_free(&((FlameView *)view)->flame);
}
