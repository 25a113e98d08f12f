#include "ui/tui/dashboard.h"
#include "ui/tui/overlays/collectors.h"
#include "ui/tui/overlays/help.h"
#include "ui/tui/preferences.h"

static void show_screen(Dashboard *dashboard, const Action *)
{
    for (const Screen *const *screen = all_screens; *screen != NULL; screen++) {
        if ((*screen)->key == dashboard->key.character) {
            dashboard_show_screen(dashboard, *screen);
        }
    }
}

static void show_collectors(Dashboard *dashboard, const Action *)
{
    collectors_open(dashboard);
}

static void show_help(Dashboard *dashboard, const Action *)
{
    help_open(dashboard);
}

static void next_theme(Dashboard *dashboard, const Action *)
{
    dashboard->theme = &all_themes[(size_t)(dashboard->theme - all_themes + 1) % all_themes_count];
    terminal_use_theme(dashboard->theme);
    dashboard_say(dashboard, STYLE_PLAIN, "Theme: %s", dashboard->theme->name);
}

static void redraw(Dashboard *, const Action *)
{
    terminal_start_afresh();
}

static void go_back(Dashboard *dashboard, const Action *)
{
    if (dashboard->overlay_count > 0) {
        dashboard_close_overlay(dashboard, dashboard_top_view(dashboard));
    } else {
        browse_go_back(dashboard);
    }
}

static void quit(Dashboard *dashboard, const Action *action)
{
    if (dashboard->overlay_count > 0) {
        go_back(dashboard, action);
    } else {
        dashboard->is_done = true;
    }
}

static const Action actions[] = {
    {"screen", "1-9", "Go to that screen", show_screen},
    {"collectors", "0", "What usetop cannot see", show_collectors},
    {"help", "? h F1", "This list of keys", show_help},
    {"theme", "z", "Next theme", next_theme},
    {"save-settings", "W", "Save the settings", save_settings},
    {"redraw", "Ctrl-L", "Draw the screen anew", redraw},
    {"back", "Escape", "Back, unfilter, unselect", go_back},
    {"quit", "q F10", "Close the view, or quit", quit},
};

const ActionGroup general_actions = ACTION_GROUP("General", actions);
