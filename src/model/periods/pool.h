// Keeping a long sum small on a machine that starts processes by the thousand.
#pragma once

#include "model/sample.h"

// In an extract, the processes that began within it and are gone by the sample `later` become one
// row with their sums, but for the few that used most CPU time.
void pool_brief_processes(Sample *extract, const Sample *later);

// Whether this is that row, which stands for no one process.
bool is_pool(const Reading *process);
