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

static void choose_columns(ShownFields *shown, const TableViewKind *kind, const Sample *sample)
{
    shown->count = 0;
    if (kind->columns == NULL) {
        shown_add_usual(shown, kind->order->table);
    }
    for (const ShownField *column = kind->columns; column != NULL && column->field != NULL;
         column++) {
        shown_add(shown, column, 1);
    }
    if (shown_find(shown, &socket_netns) != NULL && !machine_has(sample, &socket_netns)) {
        shown_remove(shown, &socket_netns);
    }
}

void table_view_prepare(List *list, const TableViewKind *kind, const Scene *scene)
{
    const TableType *table = kind->order->table;
    list->query = rows_query(scene->options, table, kind->order);
    list->query.tie_break = natural_order(kind->tie_break);
    list->query.keeps = kind->keeps;
    choose_columns(&list->fields, kind, scene->sample);
    const char *when_absent =
        scene->is_this_machine ? "None has been read: key 0 says why." : "None was recorded.";
    list->when_empty =
        sample_table(scene->sample, table)->is_present ? kind->when_empty : when_absent;
}

static void update(View *base, Plan *plan, Area area)
{
    TableView *view = (TableView *)base;
    const TableType *table = view->kind->order->table;
    take_line(&area);
    table_view_prepare(&view->list, view->kind, plan->scene);
    plan_place_list(plan, &view->list, area);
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
        const size_t count = view->kind->keeps != NULL ? view->list.selection.matched : rows->count;
        put_text(&title, STYLE_FAINT, format_quantity(UNIT_COUNT, (double)count).text);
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
