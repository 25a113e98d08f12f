// Says whether tasks' delays are measured, and what would measure them. The readers fetch them.
#include "collectors/task/delays.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/readers.h"
#include "tables/task.h"

DelayAccounting read_delay_accounting(KernelFiles *files)
{
    Span text;
    uint64_t setting = 0;
    if (!kernel_read_kept_piece(files, "proc/sys/kernel/task_delayacct", &text) ||
        !span_take_unsigned(&text, &setting)) {
        return DELAY_ACCOUNTING_UNSURE;
    }
    return setting != 0 ? DELAY_ACCOUNTING_ON : DELAY_ACCOUNTING_OFF;
}

bool delays_were_on_at_boot(KernelFiles *files)
{
    Span text;
    return kernel_read(files, &text, "proc/cmdline") &&
           span_lists(span_trim(text), ' ', "delayacct");
}

static void collect(void *, Collection *collection)
{
    if (collection->notes->task_delays == TASK_DELAYS_OFF) {
        collection->status = (CollectorStatus){
            COLLECTOR_UNAVAILABLE,
            "delays are not measured: delay accounting is off",
            "run usetop --delay-accounting, or sysctl kernel.task_delayacct=1",
        };
    } else if (collection->notes->task_delays == TASK_DELAYS_BLOCK_ONLY && collection->is_live) {
        collection_partial(collection,
                           "swap-in and reclaim delays need the taskstats or BPF reader");
        readers_advise_taskstats(collection);
    }
}

const Collector delays_collector = {
    .name = "delays",
    .tables = {&process_table, &thread_table},
    .collect = collect,
};
