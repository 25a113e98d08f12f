// Finding tasks, and arranging them.
#include "ui/tui/browse/browse.h"
#include "ui/tui/actions/groups.h"
#include "ui/tui/detail/detail.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/pane/users.h"

static void search(void *state, const Input *input)
{
    if (input->argument == 0) {
        search_ask(state, input);
    } else {
        search_again(state, input, input->argument);
    }
}

static void filter(void *state, const Input *input)
{
    filter_ask(state, input);
}

static void ask_about_tasks(void *state, const Input *input)
{
    static void (*const questions[])(Browse *, const Input *) = {user_ask, group_ask, columns_ask};
    if (needs_tasks(input)) {
        questions[input->argument](state, input);
    }
}

static void open_row(void *, const Input *input)
{
    if (input->list != NULL) {
        list_ensure_selection(input->list);
    }
    const bool is_on_screen = views_overlay_count(input->views) == 0 && input->list != NULL;
    const bool has_entered =
        is_on_screen && (scope_enter(shown_pane(input), input->list) || users_open(input));
    if (!has_entered && !detail_open(input)) {
        status_say(input->status, STYLE_FAINT, "Select a task, CPU, cgroup or group to open it.");
    }
}

static void toggle_tree(void *state, const Input *input)
{
    Browse *browse = state;
    if (!needs_tasks(input)) {
        return;
    }
    Options *options = &browse->options;
    Pane *pane = shown_pane(input);
    const bool was_tree = pane->tasks.query.tree.parent_of != NULL;
    const bool is_for_totals = input->argument != 0;
    options->shows_tree = is_for_totals || !was_tree;
    options->shows_tree_totals = is_for_totals && !(was_tree && options->shows_tree_totals);
    // Within a group, the way back still leads to the groups.
    options->group_by = pane->scope.value != NULL ? options->group_by : NULL;
    pane->tasks.scroll.top = 0;
}

static void fold(void *state, const Input *input)
{
    Browse *browse = state;
    List *list = input->list;
    browse->options.folds_branches |= list != NULL && list->query.tree.parent_of == task_parent;
    if (list == NULL || list->query.tree.parent_of == NULL) {
        status_say(input->status, STYLE_FAINT, "There is nothing to fold. t shows the tree.");
    } else if (input->argument != 0) {
        folds_toggle_all(&list->folds);
    } else if (list_cursor_row(list) == NULL) {
        status_say(input->status, STYLE_FAINT, "Select a branch first. * folds them all.");
    } else {
        list_fold(list, key_is(input->key, "-"));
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
