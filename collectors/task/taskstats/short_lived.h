// Rows for the tasks that no scan ever saw, made from their exit records.
#pragma once

#include "collectors/task/scan/names.h"
#include "collectors/task/taskstats/taskstats_reply.h"

typedef struct Ended Ended;

// It starts zeroed.
typedef struct ShortLived {
    ARRAY_OF(Ended *) tasks;
    KeyMap processes_by_pid;
} ShortLived;

// A thread of a known process gets only a thread row.
void short_lived_add(ShortLived *short_lived, const TaskstatsReply *sent, bool has_known_process);
// Hands the rows to the ledger, and frees the rest.
void short_lived_publish(ShortLived *short_lived, Scan *scan, Names *names);
