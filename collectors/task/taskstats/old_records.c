#include "collectors/task/taskstats/old_records.h"

enum { THREAD_STACK_KIB = 8192 };

// The last thread of several says so itself, but a lone one does not.
static void set_process(TaskstatsReply *record, int32_t pid, bool is_only_thread)
{
    record->facts.pid = pid;
    record->ends_process |= is_only_thread;
    record->has_exit_status |= record->facts.tid == pid;
}

void old_record_tie(TaskstatsReply *record, const Thread *thread)
{
    set_process(record, process_pid(thread_process(thread)),
                process_threads(thread_process(thread))->count == 1);
}

static bool has_name_of(const TaskstatsReply *record, const Row *process)
{
    const char *name = row_text(process, TASK_NAME);
    return name != NULL && strcmp(name, record->facts.name) == 0;
}

// A thread has its process's parent and address space, and its time is in that process's clock.
static bool could_be_thread_of(const TaskstatsReply *record, const Process *process, const Row *row)
{
    const ProcessTimes *times = process_times(process);
    const bool has_unseen_time =
        times->clock_nanoseconds > times->threads_nanoseconds + record->facts.run_nanoseconds;
    // The row's size may date from before its first thread, when it was as small as any program.
    const bool is_plausible =
        has_name_of(record, row) || record->peak_virtual_kib >= THREAD_STACK_KIB;
    return has_unseen_time && is_plausible && row_signed(row, TASK_PARENT) == record->parent &&
           record->peak_virtual_kib >= row_number(row, TASK_VIRTUAL) / 2;
}

// Where the kernel did not tell of its start. 0 if it is likelier to be a process of its own.
static int32_t likely_process(const TaskstatsReply *record, const Ledger *ledger)
{
    int32_t pid = 0;
    const ProcessList *processes = ledger_processes(ledger);
    for (size_t index = 0; index < processes->count; index++) {
        const Process *process = processes->items[index];
        if (!is_lately(process_rounds(process).active, ledger_round(ledger))) {
            continue;
        }
        const Row *row = process_row(ledger, process);
        if (could_be_thread_of(record, process, row) && (pid == 0 || has_name_of(record, row))) {
            pid = process_pid(process);
        }
    }
    return pid;
}

void old_record_identify(TaskstatsReply *record, const Births *births, const Ledger *ledger,
                         bool is_last_chance)
{
    const int32_t tid = record->facts.tid;
    int32_t pid = record->facts.pid != 0 ? record->facts.pid : births_process_of(births, tid);
    if (pid == 0) {
        pid = likely_process(record, ledger);
    }
    if (pid == 0 && is_last_chance) {
        pid = tid;
    }
    set_process(record, pid, pid == tid);
}
