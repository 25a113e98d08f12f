// The list of tasks that most screens end with.
#include "tables/collector.h"
#include "tables/task.h"
#include "ui/tui/browse/banner.h"
#include "ui/tui/browse/scope.h"
#include "ui/tui/browse/task_columns.h"
#include "ui/views/rows.h"

// A column of delays that is on screen and that no row knows, or NULL.
static const Field *unmeasured_delay(const List *tasks)
{
    for (size_t index = 0; index < tasks->layout.columns.count; index++) {
        const LayoutColumn *column = &tasks->layout.columns.items[index];
        if (field_is_delay(column->field) && column->has_unknown && !column->has_known) {
            return column->field;
        }
    }
    return NULL;
}

// How to have delays measured, or NULL if there is nothing to do.
static const char *delay_advice(const Sample *sample)
{
    const Reading *delays =
        sample_find(sample, &collector_table, (Key){span_hash(span_of("delays"))});
    const char *advice = reading_text(delays, &collector_advice);
    return advice != NULL ? advice : reading_text(delays, &collector_reason);
}

static void draw_tasks_and_note(Pane *pane, Dashboard *dashboard, Area area)
{
    const char *advice = area.height > 4 ? delay_advice(dashboard->feed->sample) : NULL;
    // Which columns fit is known only after drawing, and seldom differs from the last time.
    const Field *delay = advice != NULL ? unmeasured_delay(&pane->tasks) : NULL;
    for (int attempt = 0; attempt < 2; attempt++) {
        Area rest = area;
        if (delay != NULL) {
            Area note = take_bottom(&rest, 1);
            put_format(&note, STYLE_FAINT, "%s is not measured: ", delay->title);
            put_clauses(&note, STYLE_FAINT, advice);
        }
        pane_draw_list(pane, dashboard, &pane->tasks, rest);
        if (advice == NULL || unmeasured_delay(&pane->tasks) == delay) {
            return;
        }
        delay = unmeasured_delay(&pane->tasks);
        area_clear(attempt == 0 ? area : (Area){});
    }
}

// What the options, the screen and Enter have each narrowed the tasks to.
typedef struct Tests {
    Query of_options;
    Query of_caller;
    const Screen *screen;
    const Scope *scope;
} Tests;

static bool passes_all(const Reading *task, const void *context)
{
    const Tests *tests = context;
    return (tests->screen->lists_task == NULL || tests->screen->lists_task(task)) &&
           query_admits(&tests->of_options, task) && query_admits(&tests->of_caller, task) &&
           (tests->scope->value == NULL || task_is_in_scope(task, tests->scope));
}

static Query tasks_query(const Pane *pane, const Options *options)
{
    const Screen *screen = pane->kind->screen;
    const bool needs_threads = screen->lists_threads || pane->scope.field == &task_last_cpu;
    const Field *order = pane->tasks.chosen_order.field;
    Query query = rows_query(options, needs_threads ? &thread_table : listed_task_table(options),
                             order != NULL ? order : screen->task_order);
    query.folds_exited = true;
    if (pane->scope.value != NULL) {
        query.group_by = NULL;
        query.tree = rows_tree(options);
    }
    // A tree whose branches changed places at every sample could not be read.
    if (query.tree.parent_of != NULL && order == NULL &&
        field_follows_activity(query.order.field)) {
        query.order = natural_order(query.table == &thread_table ? &task_tid : &task_pid);
    }
    return query;
}

void pane_draw_some_tasks(Pane *pane, Dashboard *dashboard, Area area,
                          bool (*keeps)(const Reading *task, const void *context),
                          const void *context)
{
    const Options *options = &dashboard->options;
    List *list = &pane->tasks;
    list->query = tasks_query(pane, options);
    rows_want(options, &list->query, &dashboard->wants);
    const Tests tests = {{.keeps = list->query.keeps, .context = list->query.context},
                         {.keeps = keeps, .context = context},
                         pane->kind->screen,
                         &pane->scope};
    if (keeps != NULL || tests.screen->lists_task != NULL || pane->scope.value != NULL) {
        list->query.keeps = passes_all;
        list->query.context = &tests;
    }
    task_columns_fill(pane, options, area.width);
    if (dashboard->control.has_reniced && shown_find(&list->fields, &task_nice) != NULL) {
        shown_insist(&list->fields, &task_nice);
    }
    const bool is_read = sample_table(dashboard->feed->sample, list->query.table)->is_present;
    list->when_empty = is_read ? "No task to list." : "No tasks have been read yet.";
    if (dashboard->feed->is_this_machine) {
        tags_drop_the_exited(&dashboard->control, dashboard->feed->sample);
    }
    const Area banner = take_top(&area, banner_is_needed(pane, dashboard) ? 1 : 0);
    draw_tasks_and_note(pane, dashboard, area);
    if (!area_is_empty(banner)) {
        draw_banner(banner, pane, dashboard);
    }
    list->query.keeps = NULL;
    list->query.context = NULL;
}

void pane_draw_tasks(Pane *pane, Dashboard *dashboard, Area area)
{
    pane_draw_some_tasks(pane, dashboard, area, NULL, NULL);
}
