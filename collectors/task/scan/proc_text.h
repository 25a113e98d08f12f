// The texts of a task's files in /proc. Each parser returns false if it found nothing to use.
#pragma once

#include "collectors/task/ledger/facts.h"

bool parse_task_stat(Span text, uint32_t ticks_per_second, TaskFacts *facts);
bool parse_task_schedstat(Span text, TaskFacts *facts);
bool parse_task_io(Span text, TaskFacts *facts);
bool parse_task_status(Span text, TaskFacts *facts);
bool parse_task_statm(Span text, uint32_t page_bytes, TaskFacts *facts);
