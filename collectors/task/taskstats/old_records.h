// Exit records from before version 12 of taskstats name no process, so that a thread's looks like
// that of a whole process. This finds out what later versions say.
#pragma once

#include "collectors/task/ledger/ledger.h"
#include "collectors/task/taskstats/births.h"
#include "collectors/task/taskstats/taskstats_reply.h"

// For the record of a thread that the ledger knows.
void old_record_tie(TaskstatsReply *record, const Thread *thread);
// For any other. It may leave the pid 0, while a later scan could still find the task.
void old_record_identify(TaskstatsReply *record, const Births *births, const Ledger *ledger,
                         bool is_last_chance);
