#include "collectors/waiting/held_up.h"

#include "collectors/waiting/reader.h"

#include <linux/futex.h>
#include <stdlib.h>

bool may_be_held_up(KernelFiles *files, WatchedTask task, CallGlimpse call,
                    const char *process_name)
{
    ThreadState thread;
    if (call.is_known) {
        thread = (ThreadState){task, .call = sleeping_call_numbered(call.number),
                               .arguments = {0, call.futex_operation, call.futex_value}};
    } else if (!thread_call_read(files, task, &thread)) {
        Span channel;
        return thread.is_call_hidden && thread_file_read(files, task, "wchan", &channel) &&
               symbol_matches("*pipe_write *lock_inode_wait* *setlk* sock_alloc_send* *wait_memory",
                              channel.bytes);
    }
    switch (thread.call) {
    case CALL_WRITES:
    case CALL_LOCKS_FILE:
        return true;
    case CALL_IS_FUTEX:
        return futex_may_have_owner(&thread);
    case CALL_EPOLLS:
        return process_name != NULL && is_name_of_database(process_name);
    default:
        return false;
    }
}

bool wait_is_holdup(const Wait *wait)
{
    return (wait->kind == ON_LOCK && !wait->may_be_idle) || wait->kind == ON_FILE_LOCK ||
           ((wait->kind == ON_PIPE || wait->kind == ON_SOCKET) && wait->is_writing &&
            wait->holder_count > 0);
}

// A main thread that has exited stays listed.
static bool is_only_thread(KernelFiles *files, pid_t pid)
{
    PidList tids = {};
    threads_of(files, pid, &tids);
    free(tids.items);
    return tids.count == (process_living_id(pid) == pid ? 1 : 2);
}

// A poll may end by itself, and a process may have other threads that can act for it.
bool wait_has_no_way_out(KernelFiles *files, const ThreadState *thread, const Wait *wait)
{
    const SleepingCall call = thread->call;
    const bool has_timeout = call == CALL_POLLS || call == CALL_SELECTS || call == CALL_EPOLLS ||
                             (call == CALL_IS_FUTEX && thread->arguments[3] != 0);
    return !has_timeout && !wait->is_inferred && wait->holder_count == 1 &&
           (wait->holders[0].tid != 0 || is_only_thread(files, wait->holders[0].pid));
}

uint64_t wait_object_key(const ThreadState *thread, const Wait *wait)
{
    const bool is_private =
        thread->call == CALL_IS_FUTEX && (thread->arguments[1] & FUTEX_PRIVATE_FLAG) != 0;
    const uint64_t parts[] = {wait->kind, span_hash(span_of(wait->object)),
                              is_private ? (uint64_t)thread->task.pid : 0};
    return span_hash((Span){(const char *)parts, sizeof parts}) | 1;
}
