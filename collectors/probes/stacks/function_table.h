// The flat profile of a call tree: a row for each function of each command.
#pragma once

#include "collectors/probes/stacks/call_tree.h"

void function_table_fill(Table *table, const CallTree *tree, bool with_calls, size_t most_rows);
