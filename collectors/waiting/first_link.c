#include "collectors/waiting/first_link.h"

#include "collectors/waiting/reader.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS_READ = 64 };

// Higher for a wait that says more about a process; 0 for one that is no trouble.
static int rank_of(const Wait *wait)
{
    const bool is_plain = wait->kind == ON_CPU || wait->kind == ON_SLEEP || wait->kind == ON_IDLE;
    if (is_plain || wait->may_be_idle || wait->was_missed) {
        return 0;
    }
    return wait->kind == ON_CHILD ? 1 : wait->holder_count == 0 ? 2 : 3;
}

// A thread that passes on signals reads a pipe of its own process.
static bool is_own_affair(const Wait *wait, pid_t pid)
{
    return wait->kind != ON_FILE_LOCK && wait->holder_count == 1 && wait->holders[0].pid == pid &&
           wait->holders[0].tid == 0;
}

static void name_holder(FirstLink *link, const Wait *wait, pid_t pid)
{
    const WatchedTask holder = wait->holders[0];
    const TaskName name = task_name_read(holder.pid);
    const char *doubt = wait->is_inferred ? "?" : "";
    if (wait->queued > 0) {
        snprintf(link->text, sizeof link->text, "%.16s queue%s", name.text, doubt);
    } else if (holder.pid == pid && holder.tid != 0) {
        snprintf(link->text, sizeof link->text, "thread %d", holder.tid);
    } else if (wait->holder_count > 1) {
        snprintf(link->text, sizeof link->text, "%.16s +%zu%s", name.text, wait->holder_count - 1,
                 doubt);
    } else {
        snprintf(link->text, sizeof link->text, "%.16s %d%s", name.text, holder.pid, doubt);
    }
}

// Of a file, its device says more in so little room.
static void name_object(FirstLink *link, const Wait *wait)
{
    const char *device = wait->kind == ON_DISK ? strstr(wait->object, " on ") : NULL;
    const bool is_telling = wait->object[0] != '\0' && wait->kind != ON_STOPPED &&
                            wait->kind != ON_PIPE && wait->kind != ON_FILE_LOCK;
    snprintf(link->text, sizeof link->text, "%.24s",
             device != NULL ? device + strlen(" on ")
             : is_telling   ? wait->object
                            : activity_names[wait->kind]);
}

FirstLink first_link_read(WaitReader *reader, WatchedTask task)
{
    PidList tids = {};
    if (task.tid != 0) {
        ARRAY_PUSH(&tids, task.tid);
    } else {
        threads_of(reader->files, task.pid, &tids);
    }
    FirstLink link = {};
    Wait chosen = {ON_CPU};
    for (size_t index = 0; index < tids.count && index < MOST_THREADS_READ; index++) {
        ThreadState thread;
        if (thread_state_read_without_account(
                reader->files, (WatchedTask){task.pid, tids.items[index]}, &thread)) {
            Wait wait;
            wait_read(reader, &thread, &wait);
            link.is_known = true;
            chosen = rank_of(&wait) > rank_of(&chosen) && !is_own_affair(&wait, task.pid) ? wait
                                                                                          : chosen;
        }
    }
    free(tids.items);
    link.is_known &= strcmp(chosen.object, WAIT_IS_FORBIDDEN) != 0;
    if (chosen.holder_count == 1 || (chosen.holder_count > 1 && !chosen.has_suspects)) {
        name_holder(&link, &chosen, task.pid);
    } else if (rank_of(&chosen) > 0) {
        name_object(&link, &chosen);
    }
    return link;
}
