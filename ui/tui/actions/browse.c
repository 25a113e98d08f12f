// Finding tasks, and arranging them.
#include "ui/tui/browse/scope.h"
#include "ui/tui/detail/detail.h"

static void search(Dashboard *dashboard, const Action *action)
{
    if (action->argument == 0) {
        search_ask(dashboard);
    } else {
        search_again(dashboard, action->argument);
    }
}

static void filter(Dashboard *dashboard, const Action *)
{
    filter_ask(dashboard);
}

static void ask_about_tasks(Dashboard *dashboard, const Action *action)
{
    static void (*const questions[])(Dashboard *) = {user_ask, group_ask, columns_ask};
    if (needs_tasks(dashboard)) {
        questions[action->argument](dashboard);
    }
}

static void open_row(Dashboard *dashboard, const Action *)
{
    if (dashboard->list != NULL) {
        list_ensure_selection(dashboard->list);
    }
    if (!scope_enter(dashboard) && !detail_open(dashboard)) {
        dashboard_say(dashboard, STYLE_FAINT, "Select a task, CPU, cgroup or group to open it.");
    }
}

static void toggle_tree(Dashboard *dashboard, const Action *action)
{
    if (!needs_tasks(dashboard)) {
        return;
    }
    Options *options = &dashboard->options;
    const bool was_tree = dashboard->pane->tasks.query.tree.parent_of != NULL;
    const bool is_for_totals = action->argument != 0;
    options->shows_tree = is_for_totals || !was_tree;
    options->shows_tree_totals = is_for_totals && !(was_tree && options->shows_tree_totals);
    // Within a group, the way back still leads to the groups.
    options->group_by = dashboard->pane->scope.value != NULL ? options->group_by : NULL;
    dashboard->pane->tasks.scroll.top = 0;
}

static void fold(Dashboard *dashboard, const Action *action)
{
    List *list = dashboard->list;
    if (list == NULL || list->query.tree.parent_of == NULL) {
        dashboard_say(dashboard, STYLE_FAINT, "There is nothing to fold. t shows the tree.");
    } else if (action->argument != 0) {
        folds_toggle_all(&list->folds);
    } else if (list_cursor_row(list) == NULL) {
        dashboard_say(dashboard, STYLE_FAINT, "Select a branch first. * folds them all.");
    } else {
        list_fold(list, key_is(dashboard->key, "-"));
    }
}

static const Action searching[] = {
    {"search", "/", "Search as you type", search, 0},
    {"search-next", "F3", "The next match", search, 1},
    {"filter", "\\ F4", "Filter: text or condition", filter},
    {"user", "u", "The tasks of one user", ask_about_tasks, 0},
    {"open", "Enter", "Open a task, CPU or group", open_row},
};

static const Action arranging[] = {
    {"tree", "t F5 V", "Tree or list", toggle_tree, 0},
    {"fold", "+ - =", "Fold or unfold a branch", fold, 0},
    {"fold-all", "*", "Fold or unfold all", fold, 1},
    {"tree-totals", "S", "Totals of subtrees", toggle_tree, 1},
    {"group", "G", "Group by program, user...", ask_about_tasks, 1},
    {"columns", "f C F2", "Choose the columns", ask_about_tasks, 2},
};

const ActionGroup searching_actions = ACTION_GROUP("Searching", searching);
const ActionGroup arranging_actions = ACTION_GROUP("Arranging", arranging);
