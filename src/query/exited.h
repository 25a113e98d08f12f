// Tasks of one name that ended in the same interval, as one row.
#pragma once

#include "query/query.h"

// For query_run: replaces those that are alike in name and user with their sum, which has the ids
// of the first and which the selection holds. It must have no sums yet.
void fold_exited(RowList *exited, Selection *selection);
