// Which rows the options ask for: -H -i -p -u -o, --filter, --top and the like as a query.
#pragma once

#include "ui/options/options.h"

bool is_task_table(const TableType *table);
// Threads with -H, otherwise processes.
const TableType *listed_task_table(const Options *options);

// `usual_order` holds where -o says nothing; NULL is the order of the keys.
// The query points to `options`.
Query rows_query(const Options *options, const TableType *table, const Field *usual_order);
// The tree of tasks, if the options ask for one.
TreeShape rows_tree(const Options *options);
// What the query reads besides the fields that are shown.
void rows_want(const Options *options, const Query *query, Wants *wants);
// A field of every row that can be listed, and not only of those on screen.
void rows_want_field(const Options *options, const Field *field, Wants *wants);
// Whether -p names all the tasks that can be listed, and few enough to watch them.
bool lists_only_named_tasks(const Options *options);

// Whether a task passes -p and -u.
bool task_is_chosen(const Reading *task, const Options *options);
// Whether any option picks, orders or groups tasks.
bool chooses_tasks(const Options *options);
