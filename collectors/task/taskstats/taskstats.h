// Threads' I/O, delays and kinds of context switch from taskstats, asked for in batches.
#pragma once

#include "collectors/task/scan/scan.h"

// NULL, with errno, where taskstats is missing or not permitted.
Taskstats *taskstats_new(void);
void taskstats_free(Taskstats *taskstats);

// The answer reaches the ledger by the next taskstats_flush at the latest.
void taskstats_ask(Scan *scan, const Thread *thread);
void taskstats_flush(Scan *scan);
