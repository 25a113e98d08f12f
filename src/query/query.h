// Choosing and ordering the rows of a table.
#pragma once

#include "model/ranking.h"
#include "query/filter.h"
#include "query/tree.h"

struct Query {
    const TableType *table;
    Order order;
    Order tie_break;
    size_t limit; // only this many are put in order and returned; 0 for all

    bool only_active;  // leaves out idle devices, and tasks that neither ran nor wait to
    bool only_notable; // leaves out idle kernel threads, and ended tasks that did next to nothing
    // NULL keeps every row.
    bool (*keeps)(const Reading *reading, const void *context);
    const void *context;
    Filter *filter; // may be NULL

    const Field *group_by; // NULL, or a task field: a row for each value that the kept tasks have
    TreeShape tree;        // groups have none
    bool folds_exited;     // in a plain list of tasks: those of one name that ended share a row
    bool is_cumulative;    // the CPU time on show is with that of reaped children
};

// It starts zeroed, and can be used again for the next query. Sums among its rows last until then.
struct Selection {
    RowList rows;
    size_t matched;                    // before the limit
    ARRAY_OF(const Branch *) branches; // in a tree, one for each row

    ARRAY_OF(Reading) sums; // groups, the totals of subtrees, or folded exits
    ARRAY_OF(Branch) all_branches;
    ARRAY_OF(Reading) totals;
};

void query_run(const Query *query, const Sample *sample, Selection *selection);
void selection_free(Selection *selection);

// Whether a row passes the query's filter and test; and whether it is also busy enough for it.
bool query_admits(const Query *query, const Reading *reading);
bool query_keeps(const Query *query, const Reading *reading);
// Whether a counter rose, or a task waits to run.
bool row_is_busy(const Reading *reading);

// Whether the rows are groups or a tree, and so not simply the best of the table.
static inline bool query_is_arranged(const Query *query)
{
    return query->group_by != NULL || query->tree.parent_of != NULL;
}
