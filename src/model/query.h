// Choosing and ordering the rows of a table.
#pragma once

#include "model/sample.h"

typedef struct Order {
    const Field *field; // NULL for the order of the keys
    bool ascending;     // unknown values come last either way
} Order;

typedef struct Query {
    const TableType *table;
    Order order;
    Order tie_break;
    size_t limit; // only this many are put in order and returned; 0 for all

    bool only_active; // leaves out idle devices, and tasks that neither ran nor wait to
    // NULL keeps every row.
    bool (*keeps)(const Reading *reading, const void *context);
    const void *context;
} Query;

// It starts zeroed, and can be used again for the next query.
typedef struct Selection {
    ARRAY_OF(const Reading *) rows;
    size_t matched; // before the limit
} Selection;

void query_run(const Query *query, const Sample *sample, Selection *selection);
void selection_free(Selection *selection);

// Texts and ids rise, amounts fall.
Order natural_order(const Field *field);
