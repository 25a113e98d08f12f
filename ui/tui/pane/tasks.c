// The list of tasks that most screens end with.
#include "tables/collector.h"
#include "tables/task.h"
#include "ui/tui/pane/banner.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/pane/task_columns.h"
#include "ui/views/rows.h"

enum {
    LEAST_LINES_FOR_RULE = 4,
    LEAST_COLUMNS_FOR_TREND = 70,
    COLUMNS_PER_TREND_COLUMN = 16,
    MOST_TREND_COLUMNS = 12
};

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

static void place_list_and_note(Pane *pane, Plan *plan, Area area)
{
    const bool has_advice = area.height > 4 && delay_advice(plan->scene->sample) != NULL;
    // Which columns fit is known only afterwards, and seldom differs from the last time.
    for (int attempt = 0; attempt < 2; attempt++) {
        const Field *delay = has_advice ? unmeasured_delay(&pane->tasks) : NULL;
        Area rest = area;
        pane->layout.unmeasured_delay = delay;
        pane->layout.delay_note = take_bottom(&rest, delay != NULL ? 1 : 0);
        pane_place_list(pane, plan, &pane->tasks, rest);
        if (!has_advice || unmeasured_delay(&pane->tasks) == delay) {
            return;
        }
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
    query.only_notable = pane->lists_only_notable;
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

static void draw_task_trend(const void *context, Area cell, const ListRow *task)
{
    GraphSource source = *(const GraphSource *)context;
    if (task == NULL) {
        put_right(&cell, STYLE_HEADING, "TREND");
    } else if (task->reading->members <= 1) {
        source.row = task->reading;
        draw_trend(cell, source);
    }
}

// Beside the figure that the screen is about. Sums of tasks have no past of their own.
static void add_trend(Pane *pane, const Scene *scene, int width)
{
    List *list = &pane->tasks;
    const Field *field = pane->kind->screen->task_order;
    field = field == &task_gpu_memory_bytes ? &task_gpu_pct : field;
    field = field_follows_activity(field) || field == &task_res_bytes ? field : &task_cpu_pct;
    const Field *traced = field == &task_res_bytes ? &task_res_growth_bytes_per_s : field;
    const bool has_trend = width >= LEAST_COLUMNS_FOR_TREND && list->sideways == 0 &&
                           list->query.group_by == NULL && !list->query.tree.shows_totals &&
                           shown_find(&list->fields, field) != NULL;
    pane->layout.trend = (GraphSource){scene->window, NULL, traced};
    const int columns =
        MIN((width + COLUMNS_PER_TREND_COLUMN / 2) / COLUMNS_PER_TREND_COLUMN, MOST_TREND_COLUMNS);
    list->picture = (Picture){has_trend ? MAX(columns, (int)strlen("TREND")) : 0, field,
                              draw_task_trend, &pane->layout.trend};
}

void pane_place_some_tasks(Pane *pane, Plan *plan, Area area,
                           bool (*keeps)(const Reading *task, const void *context),
                           const void *context)
{
    const Scene *scene = plan->scene;
    const Options *options = scene->options;
    List *list = &pane->tasks;
    list->query = tasks_query(pane, options);
    rows_want(options, &list->query, &plan->wants);
    const Tests tests = {{.keeps = list->query.keeps, .context = list->query.context},
                         {.keeps = keeps, .context = context},
                         pane->kind->screen,
                         &pane->scope};
    if (keeps != NULL || tests.screen->lists_task != NULL || pane->scope.value != NULL) {
        list->query.keeps = passes_all;
        list->query.context = &tests;
    }
    task_columns_fill(pane, scene, area.width);
    if (scene->has_reniced && shown_find(&list->fields, &task_nice) != NULL) {
        shown_insist(&list->fields, &task_nice);
    }
    const bool is_read = sample_table(scene->sample, list->query.table)->is_present;
    list->when_empty = is_read ? "No task to list." : "No tasks have been read yet.";
    pane->layout.banner = take_top(
        &area, area.height > LEAST_LINES_FOR_RULE || banner_is_needed(pane, scene) ? 1 : 0);
    list->is_under_rule = !area_is_empty(pane->layout.banner);
    add_trend(pane, scene, area.width);
    place_list_and_note(pane, plan, area);
    list->query.keeps = NULL;
    list->query.context = NULL;
}

void pane_place_tasks(Pane *pane, Plan *plan, Area area)
{
    pane_place_some_tasks(pane, plan, area, NULL, NULL);
}

static void draw_tags(const KeyMap *tags, const List *list)
{
    if (tags->count == 0) {
        return;
    }
    Area rows = list->area;
    take_line(&rows);
    for (int index = list->scroll.top; index < list->scroll.count && rows.height > 0; index++) {
        const Area line = take_line(&rows);
        if (key_map_get(tags, list->selection.rows.items[index]->now->key) != NULL) {
            Area margin = margin_of(line);
            put_symbol(&margin, STYLE_ACCENT, L'*');
            if (!list->scroll.is_marked || index != list->scroll.cursor) {
                area_restyle(line, STYLE_ACCENT);
            }
        }
    }
}

void pane_draw_tasks(const Pane *pane, const Scene *scene)
{
    const PaneLayout *layout = &pane->layout;
    if (!area_is_empty(layout->banner)) {
        draw_banner(layout->banner, pane, scene);
    }
    list_draw(&pane->tasks);
    draw_tags(scene->tags, &pane->tasks);
    if (layout->unmeasured_delay != NULL) {
        Area note = layout->delay_note;
        put_format(&note, STYLE_FAINT, "%s is not measured: ", layout->unmeasured_delay->title);
        put_clauses(&note, STYLE_FAINT, delay_advice(scene->sample));
    }
}
