// The filter and the search, both of which act while they are typed.
#include "ui/tui/browse/browse.h"

#include "tables/inspection.h"
#include "tables/task.h"
#include "ui/options/filter_parse.h"
#include "ui/tui/browse/scope.h"
#include "ui/tui/overlays/prompt.h"
#include "ui/views/rows.h"

#include <stdlib.h>

void browse_free(Browse *browse)
{
    filter_free(browse->typed_filter);
    free(browse->user_name);
    free(browse->search);
}

static bool shows_tasks(const Dashboard *dashboard)
{
    return dashboard->overlay_count == 0 && dashboard->pane->kind->screen->task_order != NULL;
}

bool needs_tasks(Dashboard *dashboard)
{
    if (!shows_tasks(dashboard)) {
        dashboard_say(dashboard, STYLE_FAINT, "That key acts on a screen's list of tasks.");
    }
    return shows_tasks(dashboard);
}

bool is_filtered(const Options *options)
{
    bool has_filter = false;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        has_filter |= options->filters[id] != NULL;
    }
    return has_filter || options->user.name != NULL;
}

// The one that the prompt edits: what was last typed, or else --filter.
static Filter **edited_filter(Dashboard *dashboard)
{
    const Filter *typed = dashboard->browse.typed_filter;
    return &dashboard->options.filters[typed != NULL ? typed->table->id : process_table.id];
}

static void set_filter(Dashboard *dashboard, Filter *filter)
{
    *edited_filter(dashboard) = NULL;
    filter_free(dashboard->browse.typed_filter);
    dashboard->browse.typed_filter = filter;
    if (filter != NULL && filter->source[0] != '\0') {
        *edited_filter(dashboard) = filter;
    }
    dashboard->pane->tasks.scroll.top = 0;
}

static bool accept_filter(Dashboard *dashboard, const char *text, Error *error)
{
    Filter *filter = parse_filter(text, &dashboard->browse.fault_offset, error);
    if (filter != NULL) {
        set_filter(dashboard, filter);
    }
    return filter != NULL;
}

// An unfinished expression keeps its finished part in force. The first letters of a field's name
// were taken for a text to seek, though, and that is dropped.
static void try_filter(Dashboard *dashboard, const char *text)
{
    const Filter *earlier = dashboard->browse.typed_filter;
    if (!accept_filter(dashboard, text, &(Error){}) && earlier != NULL && earlier->unknown_fails) {
        set_filter(dashboard, NULL);
    }
}

static void clear_filter(Dashboard *dashboard)
{
    set_filter(dashboard, NULL);
}

static size_t filter_fault_offset(const Dashboard *dashboard)
{
    return dashboard->browse.fault_offset;
}

static const char *filter_remark(const Dashboard *, const char *text)
{
    if (span_ends_with(span_of(text), ".")) {
        return "a condition on a column, by its title or name";
    }
    return *text == '\0' ? "a text, or a condition: cpu_pct > 5 and user == root" : NULL;
}

// The table of the list that has the keys, where that matters more than the tasks and can be
// filtered.
static const TableType *other_table(const Dashboard *dashboard)
{
    const bool means_tasks =
        shows_tasks(dashboard) && dashboard->pane->kind->screen->lists_task == NULL;
    const List *list = means_tasks ? NULL : dashboard->list;
    const TableType *table = list != NULL ? list->query.table : NULL;
    const bool takes_filter =
        table != NULL && !is_task_table(table) && !is_inspection_table(table) && !table->from_probe;
    return takes_filter ? table : NULL;
}

void filter_ask(Dashboard *dashboard)
{
    const TableType *table = other_table(dashboard);
    if (table == NULL && !needs_tasks(dashboard)) {
        return;
    }
    const Filter *filter =
        table != NULL ? dashboard->options.filters[table->id] : *edited_filter(dashboard);
    char *lead = table != NULL ? format_string("%s.", table->name) : NULL;
    prompt_open(dashboard,
                &(Question){"Filter:", filter != NULL ? filter->source : lead, accept_filter,
                            try_filter, clear_filter, .remark = filter_remark,
                            .fault_offset = filter_fault_offset});
    free(lead);
}

// The selection outlasts the filter, so that a task which was found can be seen among the others.
void browse_go_back(Dashboard *dashboard)
{
    Pane *pane = dashboard->pane;
    Options *options = &dashboard->options;
    if (scope_leave(pane)) {
        return;
    }
    if (is_filtered(options)) {
        set_filter(dashboard, NULL);
        memset(options->filters, 0, sizeof options->filters);
        options->user = (UserChoice){};
        return;
    }
    if (!pane->tasks.scroll.is_marked && !pane->devices.scroll.is_marked &&
        shows_tasks(dashboard)) {
        options->group_by = NULL;
    }
    list_unselect(&pane->devices);
    list_unselect(&pane->tasks);
    pane->is_on_devices = pane->kind->starts_on_devices;
}

static void seek(Dashboard *dashboard, int step)
{
    if (dashboard->list != NULL) {
        list_seek(dashboard->list, dashboard->browse.search, step);
    }
}

static void try_search(Dashboard *dashboard, const char *text)
{
    free(dashboard->browse.search);
    dashboard->browse.search = copy_string(text);
    seek(dashboard, 0);
}

static bool accept_search(Dashboard *, const char *, Error *)
{
    return true;
}

static bool take_search_key(Dashboard *dashboard, KeyPress key)
{
    // Terminals send Shift-F3 as F15.
    const int step =
        (key_is(key, "F3") || key_is(key, "Down")) - (key_is(key, "F15") || key_is(key, "Up"));
    if (step != 0 && dashboard->browse.search != NULL) {
        seek(dashboard, step);
    }
    return step != 0;
}

static const char *search_remark(const Dashboard *dashboard, const char *text)
{
    if (*text == '\0') {
        return "a name, command, user or pid";
    }
    return dashboard->list != NULL && dashboard->list->search.has_failed
               ? "not found"
               : "F3 or Down: next, Up: previous";
}

void search_ask(Dashboard *dashboard)
{
    if (dashboard->list != NULL) {
        prompt_open(dashboard, &(Question){"Search:", NULL, accept_search, try_search,
                                           .take_key = take_search_key, .remark = search_remark});
    }
}

void search_again(Dashboard *dashboard, int step)
{
    const char *search = dashboard->browse.search;
    if (search == NULL || *search == '\0') {
        search_ask(dashboard);
        return;
    }
    seek(dashboard, step);
    dashboard_say(dashboard, STYLE_PLAIN, "Search: %s", search);
}
