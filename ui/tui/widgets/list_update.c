// From a sample to a list that is ready to be drawn.
#include "tables/task.h"
#include "ui/tui/widgets/list_parts.h"
#include "ui/views/rows.h"

int list_picture_room(const List *list)
{
    return list->picture.columns > 0 ? list->picture.columns + LAYOUT_GAP : 0;
}

// Scrolling ends where the longest text on the page does.
static void limit_sideways(List *list)
{
    const LayoutColumn *text = layout_main_text(&list->layout, list->main_text);
    if (text == NULL) {
        list->sideways = 0;
        return;
    }
    const int branches = list->query.tree.parent_of != NULL ? (int)text->width * 2 / 3 : 0;
    const int hidden = MAX(0, (int)text->widest + branches + 1 - (int)text->width);
    list->sideways = MIN(list->sideways, 1 + howmany(hidden, SIDEWAYS_STEP_COLUMNS));
}

static void want_shown(const List *list, const Reading *const rows[], int count, Wants *wants)
{
    wants_add_table(wants, list->query.table);
    for (size_t index = 0; index < list->fields.count; index++) {
        wants_add_field(wants, list->fields.items[index].field);
    }
    filter_want(list->query.filter, wants);
    const bool has_tasks = is_task_table(list->query.table) && list->query.group_by == NULL;
    const bool has_threads = list->query.table == &thread_table;
    for (int index = 0; has_tasks && index < count; index++) {
        const Row *task = rows[index]->now;
        wants_watch(wants, (int32_t)row_signed(task, TASK_PID),
                    has_threads ? (int32_t)row_signed(task, TASK_TID) : 0);
    }
}

static bool has_long_text(const List *list)
{
    return is_task_table(list->query.table) &&
           (query_is_arranged(&list->query) || shown_find(&list->fields, &task_command) != NULL);
}

void list_update(List *list, Area area, const Sample *sample, Wants *wants)
{
    list->area = area;
    take_line(&area);
    list_find_rows(list, sample, area.height);
    list->has_filtered_rows =
        list->query.filter != NULL && sample_table(sample, list->query.table)->count > 0;

    const int count = list_lines_shown(list);
    const Reading *const *rows = count > 0 ? list->selection.rows.items + list->scroll.top : NULL;
    want_shown(list, rows, count, wants);
    // After a closing number comes the sign of the order.
    const int room = area.width - list_picture_room(list) - (list->main_text != NULL);
    layout_fit(&list->layout,
               &(LayoutRequest){list->fields.items, list->fields.count, rows, (size_t)count,
                                (size_t)MAX(0, room), .prefers_known = sample_has_interval(sample),
                                .has_long_text = has_long_text(list),
                                .main_text = list->main_text});
    limit_sideways(list);
}
