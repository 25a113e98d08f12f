// The rows of any table, under their titles: sorted, scrolled, and with a selection that stays on
// its row. A list starts zeroed. Before each list_update, its owner sets the first members.
#pragma once

#include "tables/wants.h"
#include "ui/tui/terminal/canvas.h"
#include "ui/tui/widgets/scroll.h"
#include "ui/views/layout.h"

typedef struct ListRow {
    const Reading *reading;
    const Branch *branch; // NULL outside a tree
    uint32_t deepest;     // of the branches on the page
} ListRow;

// A column that is drawn and not written: a bar, a heat map, the branches of a tree.
typedef struct Picture {
    int columns;        // 0 for no picture
    const Field *after; // the column to its left; NULL puts it first
    // `row` is NULL on the line of titles.
    void (*draw)(const void *context, Area cell, const ListRow *row);
    const void *context; // must last until the list is drawn
} Picture;

typedef struct Search {
    char *text; // until the next update has sought it
    int step;
    bool has_failed;
} Search;

typedef struct List {
    Query query; // the list lowers its limit to what is on screen
    ShownFields fields;
    Picture picture;
    // Optional: the text that takes the room that is left, in place of the last column.
    const Field *main_text;
    bool is_under_rule; // which tells its position
    const char *when_empty;
    bool is_waiting;        // the keys are with another list, so its selection is drawn quietly
    bool has_only_scrolled; // since its last update, so a tree or groups stand as they were

    Order chosen_order; // the user's, which overrides the query's
    Scroll scroll;
    Key selected; // while scroll.is_marked
    const TableType *selected_table;
    Folds folds; // while the query asks for a tree
    Search search;
    int sideways; // steps to the right; from the second on, the closing text scrolls

    // As last updated.
    Area area; // an empty one hides the list
    Selection selection;
    Layout layout;
    bool has_filtered_rows; // the table has rows, and the query a filter
} List;

void list_free(List *list);

// Finds its rows and fits its columns. Adds the fields and tasks that it shows to `wants`.
void list_update(List *list, Area area, const Sample *sample, Wants *wants);
void list_draw(const List *list);

// For its titles and for the rows of its query, or a line that says there are none, up to a limit.
int list_lines_needed(const List *list, const Sample *sample, int max_lines);

typedef struct ListPosition {
    char text[64];
} ListPosition;

// "1-20 of 412", or nothing if all rows are on screen.
ListPosition list_position(const List *list);

// NULL when nothing is selected, or the row is gone.
const Reading *list_selected(const List *list, const Sample *sample);
void list_select(List *list, const Reading *row);
void list_select_key(List *list, const TableType *table, Key key);
void list_unselect(List *list);
// Where nothing is selected, selects the first row of the page as last updated.
void list_ensure_selection(List *list);

// The selected row as last updated, which may be a sum. NULL when there is none.
const Reading *list_cursor_row(const List *list);

// The next update selects a row that holds the text: from the selected row on (0), or the one
// after (1) or before (-1) it, going round at the ends.
void list_seek(List *list, const char *text, int step);
// Folds or unfolds the selected row of a tree. With `or_parent`, a leaf folds its parent.
void list_fold(List *list, bool or_parent);

// The field of the column that was last updated at, or just left of, that place. May be NULL.
const Field *list_field_at(const List *list, int x);

void list_sort(List *list, Order order);
// By the column on screen to the left (-1) or right (1) of the sorted one.
void list_sort_by_neighbour(List *list, int step);
