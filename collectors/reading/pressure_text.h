// The pressure files of the machine and of cgroups. Only totals are read, since the averages lag.
#pragma once

#include "model/row.h"

// `kind` is "some" or "full". The total is in microseconds.
void read_stall_total(Row *row, ColumnId column, Span text, const char *kind);
