// The tasks that are worth a line to somebody who has asked for none in particular.
#pragma once

#include "model/sample.h"

bool task_is_notable(const Reading *task);
// How many of that table's rows at rest are not. It visits no thread but the kernel's.
size_t count_idle_kernel_threads(const Sample *sample, const TableType *table);
