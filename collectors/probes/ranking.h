// Rows in any order, made into a probe's table.
#pragma once

#include "collectors/probes/probe.h"

typedef ARRAY_OF(Row *) RankedRows;

// Takes over the rows, and frees the array. The highest number in `column` comes first, and the
// keys become ranks. On a screen, rows keep their keys instead, so that a selection stays.
void ranking_results(RankedRows *rows, const TableType *type, ColumnId column,
                     ProbeResults *results);
