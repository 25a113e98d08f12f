#include "ui/tui/overlays/table_view.h"

#include "diagnose/processes.h"
#include "model/format.h"
#include "tables/socket.h"
#include "ui/views/rows.h"

#include <stdlib.h>

typedef struct TableView {
    View view;
    const TableViewKind *kind;
    List list;
} TableView;

static void update(View *base, Plan *plan, Area area)
{
    TableView *view = (TableView *)base;
    const TableType *table = view->kind->order->table;
    const Readings *rows = sample_table(plan->scene->sample, table);
    take_line(&area);
    List *list = &view->list;
    list->query = rows_query(plan->scene->options, table, view->kind->order);
    list->query.tie_break = natural_order(view->kind->tie_break);
    list->fields.count = 0;
    shown_add_usual(&list->fields, table);
    list->when_empty =
        plan->scene->is_this_machine ? "None has been read: key 0 says why." : "None was recorded.";
    list->when_empty = rows->is_present ? view->kind->when_empty : list->when_empty;
    plan_place_list(plan, list, area);
    plan->hint = table == &socket_table ? "Enter its process  / search  F6 sort  Escape back"
                                        : "/ search  F6 sort  Escape back";
}

static void draw(const View *base, const Scene *scene, Area area)
{
    const TableView *view = (const TableView *)base;
    const Readings *rows = sample_table(scene->sample, view->list.query.table);
    Area title = take_line(&area);
    put_format(&title, STYLE_STRONG, "%s  ", view->kind->title);
    if (rows->is_present) {
        put_text(&title, STYLE_FAINT, format_quantity(UNIT_COUNT, (double)rows->count).text);
    }
    list_draw(&view->list);
}

// A socket stands for the process that holds it.
static const Reading *process_of_socket(const View *base, const Sample *sample)
{
    return process_of_row(list_selected(&((const TableView *)base)->list, sample));
}

static void close_view(View *view)
{
    list_free(&((TableView *)view)->list);
    free(view);
}

void table_view_open(const Input *input, const TableViewKind *kind)
{
    TableView *view = NEW(TableView);
    view->view =
        (View){PLACE_BODY, update, draw, .close = close_view, .selected_task = process_of_socket};
    view->kind = kind;
    overlay_open(input, &view->view);
}
