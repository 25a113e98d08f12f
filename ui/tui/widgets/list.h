// The rows of any table, under their titles: sorted, scrolled, and with a selection that stays on
// its row. A list starts zeroed. Before each list_draw, its owner sets the first members.
#pragma once

#include "model/wants.h"
#include "ui/tui/canvas.h"
#include "ui/tui/widgets/scroll.h"
#include "ui/views/layout.h"

typedef struct List List;

// A column that is drawn and not written: a bar, a heat map, the branches of a tree.
typedef struct Picture {
    int columns;        // 0 for no picture
    const Field *after; // the column to its left; NULL puts it first
    // `row` is NULL on the line of titles.
    void (*draw)(const List *list, Area cell, const Reading *row);
} Picture;

struct List {
    Query query; // the list lowers its limit to what is on screen
    ShownFields fields;
    Picture picture;
    // In place of query_run, for rows in an order of their own, such as a tree.
    void (*arrange)(List *list, const Query *query, const Sample *sample);
    void *context; // for `picture` and `arrange`
    const char *when_empty;
    bool is_waiting; // the keys are with another list, so its selection is drawn quietly

    Order chosen_order; // the user's, which overrides the query's
    Scroll scroll;
    Key selected; // while scroll.is_marked
    const TableType *selected_table;

    // As last drawn.
    Area area;
    Selection selection;
    Layout layout;
};

void list_free(List *list);

// Adds the fields and tasks that it shows to `wants`.
void list_draw(List *list, Area area, const Sample *sample, Wants *wants);

// "1-20 of 412", at the right of the line, unless all rows are on screen. It stands among the
// titles by itself where the last column is text.
void list_draw_position(const List *list, Area line);

// NULL when nothing is selected, or the row is gone.
const Reading *list_selected(const List *list, const Sample *sample);
void list_select(List *list, const Reading *row);
void list_unselect(List *list);

void list_sort(List *list, Order order);
// By the column on screen to the left (-1) or right (1) of the sorted one.
void list_sort_by_neighbour(List *list, int step);
