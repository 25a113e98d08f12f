#include "collectors/task/bpf/bpf_reader.h"

#include "base/clock.h"
#include "collectors/task/bpf/bpf_visitor.h"
#include "collectors/task/proc/proc_reader.h"
#include "collectors/task/scan/schedule.h"

#include <stdlib.h>

enum { FIRST_NORMAL_PRIORITY = 100, PRIORITY_OF_NICE_0 = 120, FEW_THREADS = 5000 };

struct BpfReader {
    TaskVisitor *visitor;
    size_t planned_threads;     // for which that was made
    Scan *scan;                 // during a pass
    bool is_in_step;            // the ledger holds exactly the threads of the last pass
    ARRAY_OF(TaskRecord) early; // threads that came before their process, since ids wrap
    KeyMap with_ended_threads;  // processes, by {pid}
};

BpfReader *bpf_reader_new(size_t threads)
{
    TaskVisitor *visitor = task_visitor_new(threads);
    if (visitor == NULL) {
        return NULL;
    }
    BpfReader *reader = NEW(BpfReader);
    reader->visitor = visitor;
    reader->planned_threads = threads;
    return reader;
}

void bpf_reader_free(BpfReader *reader)
{
    if (reader != NULL) {
        task_visitor_free(reader->visitor);
        free(reader->early.items);
        key_map_free(&reader->with_ended_threads, NULL);
        free(reader);
    }
}

static char state_letter(uint32_t state)
{
    enum { REPORTED = 0x7f, IDLE = 0x402, WAITS_FOR_SPINLOCK = 0x1000, FROZEN = 0x8000 };
    enum { HIGHEST_BIT = 31 };
    if ((state & IDLE) == IDLE) {
        return 'I';
    }
    if (state & (WAITS_FOR_SPINLOCK | FROZEN)) {
        return 'D';
    }
    static const char letters_by_bit[] = "SDTtXZP";
    const uint32_t reported = state & REPORTED;
    return reported == 0 ? 'R' : letters_by_bit[HIGHEST_BIT - __builtin_clz(reported)];
}

static void set_counters(const TaskRecord *record, uint32_t ticks_per_second, TaskFacts *facts)
{
    facts_set_run_time(facts, record->run_time);
    facts_split_run_time(facts, record->user_time, record->system_time, ticks_per_second);
    facts_set(facts, TASK_MINOR_FAULTS, record->minor_faults);
    facts_set(facts, TASK_MAJOR_FAULTS, record->major_faults);
    facts_set(facts, TASK_VOLUNTARY_SWITCHES, record->voluntary_switches);
    facts_set(facts, TASK_FORCED_SWITCHES, record->forced_switches);
    if (record->flags & RECORD_HAS_SCHED_INFO) {
        facts_set_nanoseconds(facts, TASK_RUN_WAIT, record->run_wait);
        facts_set(facts, TASK_SWITCHES, record->switches);
    }
    if (record->flags & RECORD_HAS_IO) {
        facts_set_bytes(facts, TASK_READ, record->read);
        facts_set_bytes(facts, TASK_WRITTEN, record->written);
        facts_set_bytes(facts, TASK_CANCELLED, record->cancelled);
    }
    if (record->flags & RECORD_HAS_DELAYS) {
        facts_set_nanoseconds(facts, TASK_BLOCK_DELAY, record->block_delay);
        facts_set_nanoseconds(facts, TASK_SWAPIN_DELAY, record->swapin_delay);
        facts_set_nanoseconds(facts, TASK_RECLAIM_DELAY, record->reclaim_delay);
    }
}

static void set_process_facts(const TaskRecord *record, TaskFacts *facts)
{
    facts_set(facts, TASK_PARENT, record->parent);
    facts_set(facts, TASK_THREADS, record->threads);
    facts_set(facts, TASK_UID, record->effective_uid);
    facts_set(facts, TASK_KERNEL, (record->flags & RECORD_KERNEL_THREAD) != 0);
    if (!(record->flags & RECORD_KERNEL_THREAD)) {
        facts_set(facts, TASK_OPEN_FILES_LIMIT, record->open_files_limit);
    }
    facts->signatures = (Signatures){record->memory_signature, record->departed_signature,
                                     record->program_signature};
    if (record->departed_signature == 0) { // Otherwise the totals are read from /proc.
        facts_set(facts, TASK_CHILDREN_TIME, 0);
        facts_set(facts, TASK_CHILDREN_FAULTS, 0);
    }
    if (record->departed_signature == 0 && (record->flags & RECORD_HAS_IO)) {
        facts_set(facts, TASK_CHILDREN_READ, 0);
        facts_set(facts, TASK_CHILDREN_WRITTEN, 0);
    }
}

// False for a thread whose process is not known yet.
static bool take_record(BpfReader *reader, Scan *scan, const TaskRecord *record)
{
    const uint32_t ticks_per_second = scan->collection->moment->ticks_per_second;
    TaskFacts facts;
    facts_begin(&facts, (int32_t)record->pid, (int32_t)record->tid);
    facts.start_ticks = record->start / (uint64_t)nanoseconds_per_tick(ticks_per_second);
    if (!(record->flags & RECORD_KERNEL_THREAD) || ledger_thread(scan->ledger, facts.tid) == NULL) {
        facts_set_name(&facts, (Span){record->name, strnlen(record->name, sizeof record->name)});
    }
    facts_set(&facts, TASK_STATE, (uint64_t)state_letter(record->state));
    facts_set(&facts, TASK_LAST_CPU, record->last_cpu);
    facts_set(&facts, TASK_PRIORITY, (uint64_t)(int64_t)(record->priority - FIRST_NORMAL_PRIORITY));
    facts_set(&facts, TASK_NICE, (uint64_t)(int64_t)(record->static_priority - PRIORITY_OF_NICE_0));
    facts_set(&facts, TASK_POLICY, record->policy);
    set_counters(record, ticks_per_second, &facts);
    if (record->flags & RECORD_HAS_CALL) {
        facts.call = (CallGlimpse){true, (int32_t)record->call, record->futex_operation,
                                   record->futex_value};
    }
    if (facts.tid == facts.pid) {
        set_process_facts(record, &facts);
    }
    const Thread *thread = ledger_report(scan->ledger, &facts);
    if (thread != NULL && facts.tid == facts.pid) {
        ledger_note_real_user(scan->ledger, thread, record->real_uid);
        set_iterated(scan, thread_process(thread), true);
        if (record->flags & RECORD_HAS_ENDED_THREADS) {
            key_map_put(&reader->with_ended_threads, task_id_key(facts.pid),
                        thread_process(thread));
        } else {
            key_map_remove(&reader->with_ended_threads, task_id_key(facts.pid));
        }
    }
    return thread != NULL;
}

static void take_change(const TaskRecord *record, void *context)
{
    BpfReader *reader = context;
    if (!take_record(reader, reader->scan, record)) {
        ARRAY_PUSH(&reader->early, *record);
    }
}

static void end_missing_thread(int32_t tid, void *context)
{
    BpfReader *reader = context;
    key_map_remove(&reader->with_ended_threads, task_id_key(tid));
    Thread *thread = ledger_thread(reader->scan->ledger, tid);
    if (thread != NULL && is_iterated(reader->scan, thread_process(thread))) {
        ledger_thread_ended(reader->scan->ledger, thread);
    }
}

// No process counts as delivered until the iterator delivers it again.
static void give_up_processes(const Scan *scan)
{
    const ProcessList *processes = ledger_processes(scan->ledger);
    for (size_t index = 0; index < processes->count; index++) {
        set_iterated(scan, processes->items[index], false);
    }
}

static void get_in_step(BpfReader *reader, const Scan *scan)
{
    task_visitor_reset(reader->visitor);
    give_up_processes(scan);
    const ProcessList *processes = ledger_processes(scan->ledger);
    for (size_t index = 0; index < processes->count; index++) {
        const ThreadList *threads = process_threads(processes->items[index]);
        for (size_t place = 0; place < threads->count; place++) {
            task_visitor_expect(reader->visitor, thread_tid(threads->items[place]));
        }
    }
}

// Threads that ended ran for time that no record holds. The process's clock has it.
static void read_clocks(const BpfReader *reader, const Ledger *ledger)
{
    const ProcessList *edited = ledger_edited_processes(ledger);
    for (size_t index = 0; index < edited->count; index++) {
        Process *process = edited->items[index];
        const int32_t pid = process_pid(process);
        uint64_t clock_nanoseconds = 0;
        if (key_map_get(&reader->with_ended_threads, task_id_key(pid)) == process &&
            !process_is_gone(process) && read_cpu_clock(pid, &clock_nanoseconds)) {
            ledger_set_clock(process, clock_nanoseconds);
            ledger_book_unseen_time(process);
        }
    }
}

// A visitor for far fewer threads would need many runs for a pass.
static void follow_growth(BpfReader *reader, size_t threads)
{
    if (threads <= 2 * reader->planned_threads + FEW_THREADS) {
        return;
    }
    reader->planned_threads = threads;
    TaskVisitor *larger = task_visitor_new(threads);
    if (larger != NULL) {
        task_visitor_free(reader->visitor);
        reader->visitor = larger;
        reader->is_in_step = false;
    }
}

bool bpf_reader_scan(BpfReader *reader, Scan *scan)
{
    const bool starts_afresh = !reader->is_in_step || scan->reads_everything;
    if (starts_afresh) {
        get_in_step(reader, scan);
    }
    reader->scan = scan;
    reader->early.count = 0;
    const size_t threads =
        task_visitor_pass(reader->visitor, (TaskNews){take_change, end_missing_thread, reader});
    if (threads == 0) {
        give_up_processes(scan);
        return false;
    }
    for (size_t index = 0; index < reader->early.count; index++) {
        take_record(reader, scan, &reader->early.items[index]);
    }
    read_clocks(reader, scan->ledger);
    const size_t others = proc_reader_scan_uniterated(scan, starts_afresh);
    reader->is_in_step = threads + others == ledger_count_threads(scan->ledger);
    follow_growth(reader, threads);
    return true;
}
