// Tasks that share a value, summed into one row each.
#pragma once

#include "query/query.h"

// Whether tasks can be grouped by it: a text or a label, and not an amount.
bool field_makes_groups(const Field *field);
// The key of the task's group. No task has such a key.
Key group_key(const Reading *task, const Field *field);

// For query_run: adds a sum to the selection for each group. Idle members count in a busy group.
void group_tasks(const Query *query, const Sample *sample, Selection *selection);
// The field that tells apart groups of one name, as its pod does a container; it may have one
// itself. NULL for none.
const Field *group_qualifier(const Field *field);
