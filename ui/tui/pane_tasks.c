// The list of tasks that most screens end with.
#include "tables/collector.h"
#include "tables/task.h"
#include "ui/tui/dashboard.h"
#include "ui/views/rows.h"

// A column of delays that is on screen and that no row knows, or NULL.
static const Field *unmeasured_delay(const List *tasks)
{
    for (size_t index = 0; index < tasks->layout.columns.count; index++) {
        const LayoutColumn *column = &tasks->layout.columns.items[index];
        const bool is_delay = strcmp(field_source(column->field), TASK_DELAY_SOURCE) == 0;
        if (is_delay && column->has_unknown && !column->has_known) {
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
        area_clear(attempt == 0 ? area : (Area){0});
    }
}

typedef struct BothTests {
    Query first;
    Query second;
} BothTests;

static bool passes_both(const Reading *task, const void *context)
{
    const BothTests *tests = context;
    return (tests->first.keeps == NULL || tests->first.keeps(task, tests->first.context)) &&
           tests->second.keeps(task, tests->second.context);
}

void pane_draw_some_tasks(Pane *pane, Dashboard *dashboard, Area area,
                          bool (*keeps)(const Reading *task, const void *context),
                          const void *context)
{
    const Screen *screen = pane->kind->screen;
    const Options *options = &dashboard->options;
    const TableType *table = screen->lists_threads ? &thread_table : listed_task_table(options);
    List *list = &pane->tasks;
    const Field *order = list->chosen_order.field;
    list->query = rows_query(options, table, order != NULL ? order : screen->task_order);
    rows_want(options, &list->query, &dashboard->wants);
    const BothTests tests = {list->query, {.keeps = keeps, .context = context}};
    if (keeps != NULL) {
        list->query.keeps = passes_both;
        list->query.context = &tests;
    }
    list->fields.count = 0;
    screen_add_task_columns(&list->fields, screen, table, options->shows_command_line);
    const bool is_read = sample_table(dashboard->feed->sample, table)->is_present;
    list->when_empty = is_read ? "No task to list." : "No tasks have been read yet.";
    draw_tasks_and_note(pane, dashboard, area);
    list->query.keeps = NULL;
    list->query.context = NULL;
}

void pane_draw_tasks(Pane *pane, Dashboard *dashboard, Area area)
{
    pane_draw_some_tasks(pane, dashboard, area, NULL, NULL);
}
