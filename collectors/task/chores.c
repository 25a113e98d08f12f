#include "collectors/task/chores.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/proc/proc_text.h"

#include <sys/param.h>

enum {
    // Reviews are spread over their period in equal shares, so that no round grows long. Few
    // processes get few shares, since the first review of a round costs as much as several more.
    FEWEST_REVIEW_SHARES = 3,
    PROCESSES_PER_REVIEW_SHARE = 100,
};

static int64_t first_review_time(const Ledger *ledger, const Process *process)
{
    const uint64_t shares =
        MAX(ledger->processes.count / PROCESSES_PER_REVIEW_SHARE, FEWEST_REVIEW_SHARES);
    const int64_t step = REVIEW_NANOSECONDS / (int64_t)shares;
    const uint64_t golden_ratio_hash = (uint32_t)((uint32_t)process->pid * 2654435761U);
    const int64_t share = (int64_t)(golden_ratio_hash * shares >> 32);
    return (ledger->now_nanoseconds / step + 1 + share) * step;
}

static bool take_review_turn(const Ledger *ledger, Process *process)
{
    const int64_t now = ledger->now_nanoseconds;
    if (process->review_nanoseconds == 0) {
        process->review_nanoseconds = first_review_time(ledger, process);
    }
    if (now < process->review_nanoseconds) {
        return false;
    }
    const int64_t next = process->review_nanoseconds + REVIEW_NANOSECONDS;
    process->review_nanoseconds = next > now ? next : now + 1;
    return true;
}

static void close_unused_descriptors(const Ledger *ledger, Process *process)
{
    process->keeps_descriptors = false;
    for (size_t index = 0; index < process->threads.count; index++) {
        Thread *thread = process->threads.items[index];
        if (thread_is_lively(ledger, thread) || is_lately(ledger, process->swept_round)) {
            process->keeps_descriptors = true;
        } else {
            close_descriptors(thread->descriptors, THREAD_KEPT_FILES);
        }
    }
    if (!process->keeps_descriptors) {
        close_descriptors(process->descriptors, PROCESS_FILES);
    }
}

static void plan_review(Scan *scan, Process *process)
{
    if (process->keeps_descriptors && !scan_has_few_threads(scan)) {
        close_unused_descriptors(scan->ledger, process);
    }
    const unsigned chores = (process->is_memory_stale ? CHORE_MEMORY : 0) |
                            (process->is_program_stale ? CHORE_PROGRAM : 0);
    if (chores != 0) {
        ledger_add_chores(scan->ledger, process, chores);
    }
}

static void mark_watched(Scan *scan)
{
    const Wants *wants = scan->collection->wants;
    for (size_t index = 0; index < wants->watched_count; index++) {
        Thread *thread = watched_thread(scan->ledger, wants->watched[index]);
        if (thread != NULL) {
            thread->watched_round = scan->ledger->round;
            thread->process->watched_round = scan->ledger->round;
        }
        if (thread != NULL && !thread->process->is_kernel) {
            ledger_add_chores(scan->ledger, thread->process, CHORE_MEMORY);
        }
    }
}

void chores_plan(Scan *scan)
{
    mark_watched(scan);
    const Ledger *ledger = scan->ledger;
    for (size_t index = 0; index < ledger->processes.count; index++) {
        Process *process = ledger->processes.items[index];
        process->is_review_due = take_review_turn(ledger, process);
        if (process->is_review_due) {
            plan_review(scan, process);
        }
        if (!scan->is_native) {
            ledger_add_chores(scan->ledger, process,
                              CHORE_MEMORY | CHORE_TOTALS | CHORE_PROGRAM | CHORE_CGROUP);
        }
    }
}

// A main thread that has exited has no memory, although its process does.
static bool read_statm(Scan *scan, Process *process, Span *text)
{
    if (process->threads.items[0]->state == 'Z' && process->threads.count > 1) {
        return kernel_read(scan->collection->files, text, "proc/%d/task/%d/statm", process->pid,
                           process->threads.items[process->threads.count - 1]->tid);
    }
    return scan_read_process_file(scan, process, PROCESS_STATM, text);
}

static void read_memory(Scan *scan, Process *process)
{
    TaskFacts facts;
    facts_begin(&facts, process->pid, process->pid);
    Span text = span_of("0 0 0");
    if (((process->is_kernel && scan->is_native) || read_statm(scan, process, &text)) &&
        parse_task_statm(text, scan->collection->moment->page_bytes, &facts)) {
        ledger_update_process(scan->ledger, process, &facts);
    }
    process->is_memory_stale = false;
}

// io comes before stat, so that whatever reaped child it holds is known to have been reaped.
static void read_totals(Scan *scan, Process *process)
{
    TaskFacts facts;
    scan_read_io_totals(scan, process, &facts);
    facts_begin(&facts, process->pid, process->pid);
    const uint32_t ticks_per_second = scan->collection->moment->ticks_per_second;
    Span text;
    if (kernel_read(scan->collection->files, &text, "proc/%d/stat", process->pid) &&
        parse_task_stat(text, ticks_per_second, &facts) &&
        facts.start_ticks == process->start_ticks) {
        if (!scan->is_native) {
            facts_set_run_time_from_ticks(&facts, ticks_per_second);
        }
        facts.signatures = (Signatures){}; // Each reader has its own.
        ledger_update_process(scan->ledger, process, &facts);
    }
}

void chores_read_counters(Scan *scan)
{
    const ProcessList *edited = &scan->ledger->edited_processes;
    for (size_t index = 0; index < edited->count; index++) {
        Process *process = edited->items[index];
        if (!process->is_gone && (process->chores & CHORE_TOTALS)) {
            read_totals(scan, process);
        }
        if (!process->is_gone && (process->chores & CHORE_MEMORY)) {
            read_memory(scan, process);
        }
    }
}
