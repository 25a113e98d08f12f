#include "collectors/task/ledger/private.h"

uint32_t ledger_round(const Ledger *ledger)
{
    return ledger->round;
}

const ProcessList *ledger_processes(const Ledger *ledger)
{
    return &ledger->processes;
}

const ProcessList *ledger_edited_processes(const Ledger *ledger)
{
    return &ledger->edited_processes;
}

const ThreadList *ledger_edited_threads(const Ledger *ledger)
{
    return &ledger->edited_threads;
}

size_t ledger_count_threads(const Ledger *ledger)
{
    return ledger->threads_by_tid.count;
}

Thread *ledger_thread(const Ledger *ledger, int32_t tid)
{
    return key_map_get(&ledger->threads_by_tid, task_id_key(tid));
}

Process *ledger_process(const Ledger *ledger, int32_t pid)
{
    const Thread *leader = ledger_thread(ledger, pid);
    return leader != NULL && leader->process->pid == pid ? leader->process : NULL;
}

Thread *ledger_gone_or_live_thread(const Ledger *ledger, int32_t tid)
{
    Thread *gone = key_map_get(&ledger->gone_by_tid, task_id_key(tid));
    return gone != NULL ? gone : ledger_thread(ledger, tid);
}

const Row *process_row(const Ledger *ledger, const Process *process)
{
    if (process->edit.row != NULL) {
        return process->edit.row;
    }
    return draft_peek(ledger->draft, &process_table,
                      process_key(process->pid, process->start_ticks));
}

int32_t process_pid(const Process *process)
{
    return process->pid;
}

int32_t process_living_tid(const Process *process)
{
    for (size_t index = 0; index < process->threads.count; index++) {
        const Thread *thread = process->threads.items[index];
        if (thread->state != 'Z' && !thread->is_gone) {
            return thread_tid(thread);
        }
    }
    return process->pid;
}

const ThreadList *process_threads(const Process *process)
{
    return &process->threads;
}

size_t process_count_threads(const Process *process)
{
    size_t count = process->threads.count;
    const bool may_have_lost_some = (process->edit.due_reads & DUE_READ_TOTALS) != 0;
    for (size_t index = 0; may_have_lost_some && index < process->threads.count; index++) {
        count -= process->threads.items[index]->is_gone;
    }
    return count;
}

size_t process_count_waiting(const Process *process)
{
    return process->waiting_threads;
}

bool process_is_gone(const Process *process)
{
    return process->is_gone;
}

bool process_is_kernel(const Process *process)
{
    return process->is_kernel;
}

bool process_has_due_read(const Process *process, DueRead due_read)
{
    return (process->edit.due_reads & due_read) != 0;
}

bool process_has_stale_user(const Process *process)
{
    return process->user.is_stale;
}

ProcessRounds process_rounds(const Process *process)
{
    return process->rounds;
}

const ProcessTimes *process_times(const Process *process)
{
    return &process->times;
}

int32_t thread_tid(const Thread *thread)
{
    return thread->tid;
}

Process *thread_process(const Thread *thread)
{
    return thread->process;
}

const Row *thread_row(const Thread *thread)
{
    return thread->edited != NULL ? thread->edited : thread->row;
}

const Row *thread_previous_row(const Thread *thread)
{
    return thread->row;
}

char thread_state(const Thread *thread)
{
    return thread->state;
}

uint64_t thread_run_nanoseconds(const Thread *thread)
{
    return thread->run_nanoseconds;
}

uint64_t thread_stat_hash(const Thread *thread)
{
    return thread->stat_hash;
}

CallGlimpse thread_call(const Thread *thread)
{
    return thread->call;
}

uint32_t thread_active_round(const Thread *thread)
{
    return thread->active_round;
}

bool thread_runs_often(const Thread *thread)
{
    return thread->runs_often;
}

bool thread_is_leader(const Thread *thread)
{
    return thread->tid == thread->process->pid;
}

bool thread_is_gone(const Thread *thread)
{
    return thread->is_gone;
}

bool thread_is_edited(const Thread *thread)
{
    return thread->edited != NULL;
}

// A main thread's id gets another record if a side thread took it over by exec.
bool thread_awaits_exit_record(const Thread *thread)
{
    return !thread->has_exit_record ||
           (thread_is_leader(thread) && !thread->process->exits.has_last_record);
}
