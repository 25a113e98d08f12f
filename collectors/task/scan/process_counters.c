#include "collectors/task/scan/process_counters.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/scan/proc_text.h"
#include "collectors/task/scan/schedule.h"
#include "collectors/task/scan/task_files.h"
#include "tables/memory.h"

// A main thread that has exited has no memory, although its process does.
static bool read_statm(Scan *scan, Process *process, Span *text)
{
    const int32_t tid = process_living_tid(process);
    if (tid != process_pid(process)) {
        return kernel_read_short(scan->collection->files, text, "proc/%d/task/%d/statm",
                                 process_pid(process), tid);
    }
    return scan_read_process_file(scan, process, PROCESS_STATM, text);
}

static uint64_t used_swap_kib(const Row *memory)
{
    return row_number(memory, MEMORY_SWAP_TOTAL) - row_number(memory, MEMORY_SWAP_FREE);
}

// Only status tells it, which costs several times what statm does. Unless somebody asks, it is read
// only when pages of this process may have gone to swap or come back.
static void read_swap(const Scan *scan, const Process *process, TaskFacts *facts)
{
    const Collection *collection = scan->collection;
    const Row *memory = draft_peek(collection->draft, &memory_table, (Key){});
    if (process_is_kernel(process) ||
        (row_knows(memory, MEMORY_SWAP_TOTAL) && used_swap_kib(memory) == 0)) {
        facts_set(facts, TASK_SWAP, 0);
        return;
    }
    const Row *before = collection_previous_row(collection, &memory_table, (Key){});
    const bool has_shrunk = facts_get(facts, TASK_RESIDENT) <
                            row_number(process_row(scan->ledger, process), TASK_RESIDENT);
    const bool may_have_changed =
        before != NULL && (has_shrunk || used_swap_kib(before) != used_swap_kib(memory));
    const bool is_wanted =
        wants_detail(collection->wants, DETAIL_TASK_SWAP) ||
        (wants_detail(collection->wants, DETAIL_SHOWN_SWAP) && is_process_watched(scan, process));
    Span text;
    uint64_t kibibytes = 0;
    if ((may_have_changed || is_wanted) &&
        kernel_read_short(collection->files, &text, "proc/%d/status",
                          process_living_tid(process))) {
        span_find_number(text, "VmSwap:", &kibibytes); // A zombie has no such line.
        facts_set(facts, TASK_SWAP, kibibytes);
    }
}

static void read_memory(Scan *scan, Process *process)
{
    TaskFacts facts;
    facts_begin(&facts, process_pid(process), process_pid(process));
    Span text = span_of("0 0 0");
    if (((process_is_kernel(process) && scan->is_native) || read_statm(scan, process, &text)) &&
        parse_task_statm(text, scan->collection->moment->page_bytes, &facts)) {
        read_swap(scan, process, &facts);
        ledger_update_process(scan->ledger, process, &facts);
    }
    note_memory_read(scan, process);
}

// io comes before stat, so that whatever reaped child it holds is known to have been reaped.
static void read_totals(Scan *scan, Process *process)
{
    TaskFacts facts;
    scan_read_io_totals(scan, process, &facts);
    facts_begin(&facts, process_pid(process), process_pid(process));
    const uint32_t ticks_per_second = scan->collection->moment->ticks_per_second;
    Span text;
    if (kernel_read_short(scan->collection->files, &text, "proc/%d/stat", process_pid(process)) &&
        parse_task_stat(text, ticks_per_second, &facts) &&
        facts.start_ticks == process_row(scan->ledger, process)->key.minor) {
        if (!scan->is_native) {
            facts_set_run_time_from_ticks(&facts, ticks_per_second);
        }
        facts.signatures = (Signatures){}; // Each reader has its own.
        ledger_update_process(scan->ledger, process, &facts);
    }
}

void process_counters_read(Scan *scan)
{
    const ProcessList *edited = ledger_edited_processes(scan->ledger);
    for (size_t index = 0; index < edited->count; index++) {
        Process *process = edited->items[index];
        if (!process_is_gone(process) && process_has_due_read(process, DUE_READ_TOTALS)) {
            read_totals(scan, process);
        }
        if (!process_is_gone(process) && process_has_due_read(process, DUE_READ_MEMORY)) {
            read_memory(scan, process);
        }
    }
}
