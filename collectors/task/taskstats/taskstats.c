#include "collectors/task/taskstats/taskstats.h"

#include "collectors/task/taskstats/taskstats_socket.h"

#include <stdlib.h>

struct Taskstats {
    TaskstatsSocket *socket;
    int32_t asked[TASKSTATS_BATCH];
    size_t asked_count;
};

Taskstats *taskstats_new(void)
{
    TaskstatsSocket *socket = taskstats_open();
    if (socket == NULL) {
        return NULL;
    }
    Taskstats *taskstats = NEW(Taskstats);
    taskstats->socket = socket;
    return taskstats;
}

void taskstats_free(Taskstats *taskstats)
{
    if (taskstats != NULL) {
        taskstats_close(taskstats->socket);
        free(taskstats);
    }
}

void taskstats_ask(Scan *scan, const Thread *thread)
{
    Taskstats *taskstats = scan->taskstats;
    taskstats->asked[taskstats->asked_count++] = thread_tid(thread);
    if (taskstats->asked_count == TASKSTATS_BATCH) {
        taskstats_flush(scan);
    }
}

// Run time and the like stay with /proc, whose figures the clocks are checked against.
static void take_reply(TaskstatsReply *reply, void *context)
{
    Scan *scan = context;
    TaskFacts *facts = &reply->facts;
    Thread *thread = ledger_thread(scan->ledger, facts->tid);
    if (thread != NULL) {
        facts->known &= IO_COLUMNS | DELAY_COLUMNS | SWITCH_KIND_COLUMNS;
        facts->has_name = false;
        facts->start_ticks = thread_row(thread)->key.minor;
        scan_drop_unmeasured_delays(scan, facts);
        ledger_update(scan->ledger, thread, facts);
        ledger_note_real_user(scan->ledger, thread, reply->uid);
    }
}

void taskstats_flush(Scan *scan)
{
    Taskstats *taskstats = scan->taskstats;
    if (taskstats == NULL || taskstats->asked_count == 0) {
        return;
    }
    taskstats_request(taskstats->socket, taskstats->asked, taskstats->asked_count);
    taskstats->asked_count = 0;
    taskstats_receive(taskstats->socket, scan->collection->moment->ticks_per_second, take_reply,
                      scan);
}
