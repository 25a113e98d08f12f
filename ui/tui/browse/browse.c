// The filter and the search, both of which act while they are typed.
#include "ui/tui/browse/browse.h"

#include "tables/inspection.h"
#include "tables/task.h"
#include "ui/options/filter_parse.h"
#include "ui/options/filter_sense.h"
#include "ui/tui/overlays/prompt.h"
#include "ui/tui/pane/scope.h"
#include "ui/views/rows.h"

#include <stdlib.h>

void browse_free(Browse *browse)
{
    filter_free(browse->typed_filter);
    free(browse->user_name);
    free(browse->search);
}

// The one that the prompt edits: what was last typed, or else --filter.
static Filter **edited_filter(Browse *browse)
{
    const Filter *typed = browse->typed_filter;
    return &browse->options.filters[typed != NULL ? typed->table->id : process_table.id];
}

static void set_filter(Browse *browse, const Input *input, Filter *filter)
{
    *edited_filter(browse) = NULL;
    filter_free(browse->typed_filter);
    browse->typed_filter = filter;
    if (filter != NULL && filter->source[0] != '\0') {
        *edited_filter(browse) = filter;
    }
    shown_pane(input)->tasks.scroll.top = 0;
}

// In a recording, a user may have processes at another time, so there a filter is always taken.
static bool accept_filter(void *state, const Input *input, const char *text, Error *error)
{
    Browse *browse = state;
    Filter *filter = parse_filter(text, &browse->fault_offset, error);
    if (filter == NULL) {
        return false;
    }
    const FilteredMachine machine = {input->scene->is_this_machine, input->scene->sample};
    const Sense sense = filter_sense(filter, machine, error);
    if (sense == SENSE_NONE && machine.is_this_one) {
        filter_free(filter);
        return false;
    }
    if (sense != SENSE_SOUND) {
        status_say(input->status, STYLE_WARNING, "%s", error->message);
    }
    set_filter(browse, input, filter);
    return true;
}

// An unfinished expression keeps its finished part in force. The first letters of a field's name
// were taken for a text to seek, though, and that is dropped.
static void try_filter(void *state, const Input *input, const char *text)
{
    Browse *browse = state;
    const Filter *earlier = browse->typed_filter;
    Filter *filter = parse_filter(text, &browse->fault_offset, &(Error){});
    if (filter != NULL || (earlier != NULL && earlier->unknown_fails)) {
        set_filter(browse, input, filter);
    }
}

static void clear_filter(void *state, const Input *input)
{
    set_filter(state, input, NULL);
}

static size_t filter_fault_offset(const void *state)
{
    const Browse *browse = state;
    return browse->fault_offset;
}

static const char *filter_remark(const void *, const List *, const char *text)
{
    if (span_ends_with(span_of(text), ".")) {
        return "a condition on a column, by its title or name";
    }
    return *text == '\0' ? "a text, or a condition: cpu > 5 and user = root" : NULL;
}

// The table of the list that has the keys, where that matters more than the tasks and can be
// filtered.
static const TableType *other_table(const Input *input)
{
    const bool means_tasks =
        shows_tasks(input) && views_shown_screen(input->views)->lists_task == NULL;
    const List *list = means_tasks ? NULL : input->list;
    const TableType *table = list != NULL ? list->query.table : NULL;
    const bool takes_filter =
        table != NULL && !is_task_table(table) && !is_inspection_table(table) && !table->from_probe;
    return takes_filter ? table : NULL;
}

void filter_ask(Browse *browse, const Input *input)
{
    const TableType *table = other_table(input);
    if (table == NULL && !needs_tasks(input)) {
        return;
    }
    const Filter *filter =
        table != NULL ? browse->options.filters[table->id] : *edited_filter(browse);
    char *lead = table != NULL ? format_string("%s.", table->name) : NULL;
    prompt_open(browse, input,
                &(Question){"Filter:", filter != NULL ? filter->source : lead, accept_filter,
                            try_filter, clear_filter, .remark = filter_remark,
                            .fault_offset = filter_fault_offset});
    free(lead);
}

// The selection outlasts the filter, so that a task which was found can be seen among the others.
void browse_go_back(Browse *browse, const Input *input)
{
    Pane *pane = shown_pane(input);
    Options *options = &browse->options;
    if (scope_leave(pane)) {
        return;
    }
    if (is_filtered(options)) {
        set_filter(browse, input, NULL);
        memset(options->filters, 0, sizeof options->filters);
        options->user = (UserChoice){};
        return;
    }
    if (!pane->tasks.scroll.is_marked && !pane->devices.scroll.is_marked && shows_tasks(input)) {
        options->group_by = NULL;
    }
    list_unselect(&pane->devices);
    list_unselect(&pane->tasks);
    pane->is_on_devices = pane->kind->starts_on_devices;
}

static void seek(const Browse *browse, const Input *input, int step)
{
    if (input->list != NULL) {
        list_seek(input->list, browse->search, step);
    }
}

static void try_search(void *state, const Input *input, const char *text)
{
    Browse *browse = state;
    free(browse->search);
    browse->search = copy_string(text);
    seek(browse, input, 0);
}

static bool accept_search(void *, const Input *, const char *, Error *)
{
    return true;
}

static bool take_search_key(void *state, const Input *input)
{
    Browse *browse = state;
    const KeyPress key = input->key;
    // Terminals send Shift-F3 as F15.
    const int step =
        (key_is(key, "F3") || key_is(key, "Down")) - (key_is(key, "F15") || key_is(key, "Up"));
    if (step != 0 && browse->search != NULL) {
        seek(browse, input, step);
    }
    return step != 0;
}

static const char *search_remark(const void *, const List *list, const char *text)
{
    if (*text == '\0') {
        return "a name, command, user or pid";
    }
    return list != NULL && list->search.has_failed ? "not found" : "F3 or Down: next, Up: previous";
}

void search_ask(Browse *browse, const Input *input)
{
    if (input->list != NULL) {
        prompt_open(browse, input,
                    &(Question){"Search:", NULL, accept_search, try_search,
                                .take_key = take_search_key, .remark = search_remark});
    }
}

void search_again(Browse *browse, const Input *input, int step)
{
    const char *search = browse->search;
    if (search == NULL || *search == '\0') {
        search_ask(browse, input);
        return;
    }
    seek(browse, input, step);
    status_say(input->status, STYLE_PLAIN, "Search: %s", search);
}
