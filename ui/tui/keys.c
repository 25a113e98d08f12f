// Who gets a key, and the keys that concern the dashboard as a whole.
#include "ui/tui/keys.h"

#include "ui/tui/actions/groups.h"
#include "ui/tui/dashboard.h"
#include "ui/tui/feeds/live.h"
#include "ui/tui/overlays/collectors.h"
#include "ui/tui/overlays/help.h"
#include "ui/tui/preferences.h"
#include "ui/tui/screens/registry.h"

// The help has the feed's group before this one of the common groups.
enum { FEED_PLACE_IN_HELP = 1 };

// A group, and the state that its handlers get.
typedef struct Binding {
    const ActionGroup *group;
    void *state;
} Binding;

static void show_screen(void *, const Input *input)
{
    for (const Screen *const *screen = all_screens; *screen != NULL; screen++) {
        if ((*screen)->key != input->key.character) {
            continue;
        }
        if (screen_is_offered(*screen, input->scene->sample)) {
            views_show_screen(input->views, *screen);
        } else {
            status_say(input->status, STYLE_FAINT, "usetop sees no %s here.", (*screen)->title);
        }
    }
}

static void show_collectors(void *, const Input *input)
{
    collectors_open(input);
}

// What a newcomer looks for, from whichever group has it.
static const ActionGroup *highlights_among(const ActionGroups *groups)
{
    static const char *const names[] = {
        "why",  "profile", "next-step",   "step-back", "episodes", "open",  "search", "filter",
        "tree", "group",   "sort-memory", "signal",    "screen",   "theme", "quit"};
    static Action actions[LENGTH_OF(names)];
    static ActionGroup highlights = {"Start here", actions};
    highlights.count = 0;
    for (size_t name = 0; name < LENGTH_OF(names); name++) {
        const Action *action = NULL;
        for (size_t group = 0; action == NULL && group < groups->count; group++) {
            action = action_named(groups->items[group], names[name]);
        }
        if (action != NULL) {
            actions[highlights.count++] = *action;
        }
    }
    return &highlights;
}

static void show_help(void *state, const Input *input)
{
    const Dashboard *dashboard = state;
    ActionGroups groups = {};
    ARRAY_PUSH(&groups, NULL);
    if (views_top(input->views)->actions != NULL) {
        ARRAY_PUSH(&groups, views_top(input->views)->actions);
    }
    for (size_t index = 0; common_actions_at(index) != NULL; index++) {
        if (index == FEED_PLACE_IN_HELP) {
            ARRAY_PUSH(&groups, dashboard->feed->actions);
        }
        ARRAY_PUSH(&groups, common_actions_at(index));
    }
    groups.items[0] = highlights_among(&groups);
    help_open(input, groups);
}

static void next_theme(void *state, const Input *input)
{
    Dashboard *dashboard = state;
    dashboard->theme = &all_themes[(size_t)(dashboard->theme - all_themes + 1) % all_themes_count];
    terminal_use_theme(dashboard->theme);
    status_say(input->status, STYLE_PLAIN, "Theme: %s", dashboard->theme->name);
}

static void save_settings(void *state, const Input *input)
{
    const Dashboard *dashboard = state;
    const double chosen_seconds = dashboard->feed->chosen_interval_seconds;
    preferences_save(input,
                     chosen_seconds > 0 ? chosen_seconds : dashboard->usual_interval_seconds);
}

static void redraw(void *, const Input *)
{
    terminal_start_afresh();
}

static void go_back(void *state, const Input *input)
{
    Dashboard *dashboard = state;
    if (views_overlay_count(input->views) > 0) {
        overlay_close(input, views_top(input->views));
    } else {
        browse_go_back(&dashboard->browse, input);
    }
}

static void quit(void *state, const Input *input)
{
    Dashboard *dashboard = state;
    if (views_overlay_count(input->views) > 0) {
        go_back(dashboard, input);
    } else {
        dashboard->is_done = true;
    }
}

static const Action actions[] = {
    {"screen", "1-9", "Go to that screen", show_screen},
    {"gpu-screen", "v", "The GPUs, if there are any", show_screen},
    {"collectors", "0", "What usetop cannot see", show_collectors},
    {"help", "? h F1", "This list of keys", show_help},
    {"theme", "z", "Next theme", next_theme},
    {"save-settings", "W", "Save the settings", save_settings},
    {"redraw", "Ctrl-L", "Draw the screen anew", redraw},
    {"back", "Escape", "Back, unfilter, unselect", go_back},
    {"quit", "q F10", "Close the view, or quit", quit},
};

static const ActionGroup general_actions = ACTION_GROUP("General", actions);

// In the order of the help.
static Binding common_binding(Dashboard *dashboard, size_t index)
{
    const Binding bindings[] = {
        {&probe_actions},
        {&searching_actions, &dashboard->browse},
        {&general_actions, dashboard},
        {&control_actions, &dashboard->control},
        {&arranging_actions, &dashboard->browse},
        {&sort_actions, &dashboard->browse},
        {&row_actions, &dashboard->browse.options},
        {&movement_actions},
        {&mouse_actions, &dashboard->implied_key},
    };
    return index < LENGTH_OF(bindings) ? bindings[index] : (Binding){};
}

const ActionGroup *common_actions_at(size_t index)
{
    return common_binding(&(Dashboard){}, index).group;
}

const ActionGroup *action_group_at(size_t index)
{
    size_t place = 0;
    while (place < index && common_actions_at(place) != NULL) {
        place++;
    }
    if (place == index) {
        return common_actions_at(place) != NULL ? common_actions_at(place) : &live_actions;
    }
    for (size_t kind = 0; kind < all_pane_kinds_count; kind++) {
        if (all_pane_kinds[kind]->actions != NULL && ++place == index) {
            return all_pane_kinds[kind]->actions;
        }
    }
    return NULL;
}

// False if the group has no action for the key.
static bool run_action(Binding binding, Input input)
{
    const Action *action = action_for_key(binding.group, input.key.name);
    if (action != NULL) {
        input.argument = action->argument;
        action->run(binding.state, &input);
    }
    return action != NULL;
}

static void offer_key(Dashboard *dashboard, KeyPress key)
{
    const Input input = {
        .key = key,
        .scene = &dashboard->scene,
        .views = dashboard->views,
        .status = &dashboard->status,
        .scroll = dashboard->plan.scroll,
        .list = dashboard->plan.list,
    };
    View *view = views_top(dashboard->views);
    bool is_taken = (view->take_key != NULL && view->take_key(view, &input)) ||
                    run_action((Binding){view->actions, view}, input) ||
                    run_action((Binding){dashboard->feed->actions, dashboard->feed}, input);
    for (size_t index = 0; !is_taken && common_binding(dashboard, index).group != NULL; index++) {
        is_taken = run_action(common_binding(dashboard, index), input);
    }
    if (!is_taken && key.character != 0) {
        status_say(input.status, STYLE_FAINT, "That key does nothing here. ? lists the keys.");
    }
}

void dashboard_press(Dashboard *dashboard, KeyPress key)
{
    if (key.name[0] == '\0' && key.character == 0) {
        return; // A button's release must not wipe out what its press had to say.
    }
    status_clear(&dashboard->status);
    dashboard->implied_key = (KeyPress){};
    offer_key(dashboard, footer_key_for(&dashboard->footer, key));
    if (dashboard->implied_key.name[0] != '\0') {
        offer_key(dashboard, dashboard->implied_key);
    }
}
