#include "collectors/task/bpf/bpf_reader.h"

#include "base/clock.h"
#include "collectors/bpf/loader.h"
#include "collectors/task/bpf/iterator.skel.h"
#include "collectors/task/bpf/iterator_record.h"
#include "collectors/task/proc/proc_reader.h"
#include "collectors/task/scan/schedule.h"

#include <stdlib.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, FIRST_NORMAL_PRIORITY = 100, PRIORITY_OF_NICE_0 = 120 };

typedef ARRAY_OF(int32_t) TidList;

struct BpfReader {
    struct iterator_bpf *program;
    bool is_in_step; // the ledger holds exactly the threads of the last pass
    // Threads come in the order of their ids, so walking two passes together finds those that
    // ended.
    TidList last_pass;
    TidList this_pass;
    size_t next_in_last_pass;
    TidList missing;
    ARRAY_OF(IteratorRecord) early; // threads that came before their process, since ids wrap
    KeyMap with_ended_threads;      // processes, by {pid}
    char bytes[READ_BYTES];
};

BpfReader *bpf_reader_new(void)
{
    Error error;
    struct iterator_bpf *program = bpf_check(&error) ? iterator_bpf__open() : NULL;
    if (program == NULL || !bpf_load(program->skeleton, &error)) {
        const int error_number = errno;
        iterator_bpf__destroy(program);
        errno = error_number;
        return NULL;
    }
    BpfReader *reader = NEW(BpfReader);
    reader->program = program;
    return reader;
}

void bpf_reader_free(BpfReader *reader)
{
    if (reader != NULL) {
        iterator_bpf__destroy(reader->program);
        free(reader->last_pass.items);
        free(reader->this_pass.items);
        free(reader->missing.items);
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

static void set_counters(const IteratorRecord *record, uint32_t ticks_per_second, TaskFacts *facts)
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

static void set_process_facts(const IteratorRecord *record, TaskFacts *facts)
{
    facts_set(facts, TASK_PARENT, record->parent);
    facts_set(facts, TASK_THREADS, record->threads);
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
static bool take_record(BpfReader *reader, Scan *scan, const IteratorRecord *record)
{
    const uint32_t ticks_per_second = scan->collection->moment->ticks_per_second;
    TaskFacts facts;
    facts_begin(&facts, (int32_t)record->pid, (int32_t)(record->tid & ~RECORD_FOLLOWS));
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

// Notes the threads of the last pass below `tid` that this one has not had.
static void pass_to(BpfReader *reader, int32_t tid)
{
    const TidList *last = &reader->last_pass;
    for (; reader->next_in_last_pass < last->count && last->items[reader->next_in_last_pass] <= tid;
         reader->next_in_last_pass++) {
        if (last->items[reader->next_in_last_pass] != tid) {
            ARRAY_PUSH(&reader->missing, last->items[reader->next_in_last_pass]);
        }
    }
}

static void end_missing_threads(BpfReader *reader, const Scan *scan)
{
    pass_to(reader, INT32_MAX);
    while (reader->missing.count > 0) {
        const int32_t tid = reader->missing.items[--reader->missing.count];
        key_map_remove(&reader->with_ended_threads, task_id_key(tid));
        Thread *thread = ledger_thread(scan->ledger, tid);
        if (thread != NULL && is_iterated(scan, thread_process(thread))) {
            ledger_thread_ended(scan->ledger, thread);
        }
    }
}

// Returns how many bytes it used: a record that is cut off waits for its rest.
static size_t take_bytes(BpfReader *reader, Scan *scan, size_t length)
{
    size_t used = 0;
    for (uint32_t word; length - used >= sizeof word;) {
        memcpy(&word, reader->bytes + used, sizeof word);
        const size_t size = word & RECORD_FOLLOWS ? sizeof(IteratorRecord) : sizeof word;
        if (length - used < size) {
            break;
        }
        const int32_t tid = (int32_t)(word & ~RECORD_FOLLOWS);
        pass_to(reader, tid);
        ARRAY_PUSH(&reader->this_pass, tid);
        if (word & RECORD_FOLLOWS) {
            IteratorRecord record;
            memcpy(&record, reader->bytes + used, sizeof record);
            if (!take_record(reader, scan, &record)) {
                ARRAY_PUSH(&reader->early, record);
            }
        }
        used += size;
    }
    return used;
}

static bool read_pass(BpfReader *reader, Scan *scan)
{
    const int descriptor = bpf_iterator_open(reader->program->links.write_changed);
    if (descriptor < 0) {
        return false;
    }
    size_t length = 0;
    ssize_t count = 0;
    while ((count = read(descriptor, reader->bytes + length, READ_BYTES - length)) > 0 ||
           (count < 0 && errno == EAGAIN)) {
        length += count > 0 ? (size_t)count : 0;
        const size_t used = take_bytes(reader, scan, length);
        length -= used;
        memmove(reader->bytes, reader->bytes + used, length);
    }
    close(descriptor);
    return count == 0;
}

static int compare_tids(const void *left, const void *right)
{
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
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
    reader->program->bss->salt++;
    reader->last_pass.count = 0;
    give_up_processes(scan);
    const ProcessList *processes = ledger_processes(scan->ledger);
    for (size_t index = 0; index < processes->count; index++) {
        const ThreadList *threads = process_threads(processes->items[index]);
        for (size_t place = 0; place < threads->count; place++) {
            ARRAY_PUSH(&reader->last_pass, thread_tid(threads->items[place]));
        }
    }
    ARRAY_SORT(&reader->last_pass, compare_tids);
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

bool bpf_reader_scan(BpfReader *reader, Scan *scan)
{
    const bool starts_afresh = !reader->is_in_step || scan->reads_everything;
    if (starts_afresh) {
        get_in_step(reader, scan);
    }
    reader->next_in_last_pass = 0;
    reader->this_pass.count = 0;
    reader->early.count = 0;
    if (!read_pass(reader, scan)) {
        give_up_processes(scan);
        return false;
    }
    end_missing_threads(reader, scan);
    for (size_t index = 0; index < reader->early.count; index++) {
        take_record(reader, scan, &reader->early.items[index]);
    }
    read_clocks(reader, scan->ledger);
    const TidList spare = reader->last_pass;
    reader->last_pass = reader->this_pass;
    reader->this_pass = spare;
    const size_t others = proc_reader_scan_uniterated(scan, starts_afresh);
    reader->is_in_step = reader->last_pass.count + others == ledger_count_threads(scan->ledger);
    return true;
}
