// The collector of processes and threads. A reader finds the threads that changed, exit records
// add those that ended, further reads add what belongs to whole processes, and the ledger makes the
// rows.
#include "base/clock.h"
#include "base/privileges.h"
#include "collectors/task/delays.h"
#include "collectors/task/readers.h"
#include "collectors/task/scan/descriptions.h"
#include "collectors/task/scan/membership.h"
#include "collectors/task/scan/process_counters.h"
#include "collectors/task/scan/schedule.h"
#include "collectors/task/scan/task_files.h"

#include <stdlib.h>

typedef struct Tasks {
    Ledger *ledger;
    Slot schedule_slot;
    Slot files_slot;
    Readers readers;
    Names *names;
    uint64_t containers_revision;
    uint64_t boot_id;
    DelayAccounting delay_accounting;
    uint64_t delays_since_ticks;
} Tasks;

static void *open_tasks(void)
{
    Tasks *tasks = NEW(Tasks);
    tasks->names = names_new();
    return tasks;
}

static void close_tasks(void *state)
{
    Tasks *tasks = state;
    ledger_free(tasks->ledger);
    readers_close(&tasks->readers);
    names_free(tasks->names);
    free(tasks);
}

// The ledger amends the previous snapshot's rows, so without those it starts again.
static void start_if_need_be(Tasks *tasks, Collection *collection)
{
    if (snapshot_table(collection->previous, &process_table) == NULL ||
        collection->moment->boot_id != tasks->boot_id) {
        ledger_free(tasks->ledger);
        tasks->ledger = ledger_new();
        tasks->schedule_slot = ledger_reserve(tasks->ledger, &schedule_slot);
        tasks->files_slot = ledger_reserve(tasks->ledger, &task_files_slot);
        readers_close(&tasks->readers);
        readers_open(&tasks->readers, collection);
        tasks->boot_id = collection->moment->boot_id;
    }
}

// The kernel does not say when accounting was switched on, only that it is on now.
static void follow_delay_accounting(Tasks *tasks, const Collection *collection)
{
    const DelayAccounting accounting = read_delay_accounting(collection->files);
    const bool is_first = ledger_round(tasks->ledger) == 0;
    if (accounting != DELAY_ACCOUNTING_ON) {
        tasks->delays_since_ticks = UINT64_MAX;
    } else if (!collection->is_live || (is_first && delays_were_on_at_boot(collection->files))) {
        tasks->delays_since_ticks = 0;
    } else if (is_first || tasks->delay_accounting != DELAY_ACCOUNTING_ON) {
        tasks->delays_since_ticks =
            (uint64_t)(collection->moment->uptime_nanoseconds /
                       nanoseconds_per_tick(collection->moment->ticks_per_second));
    }
    tasks->delay_accounting = accounting;
}

static TaskDelays measured_delays(const Tasks *tasks)
{
    if (tasks->delay_accounting == DELAY_ACCOUNTING_OFF) {
        return TASK_DELAYS_OFF;
    }
    return readers_go_beyond_proc(&tasks->readers) ? TASK_DELAYS_ALL : TASK_DELAYS_BLOCK_ONLY;
}

static TaskColumns columns_to_ignore(const Tasks *tasks, const Scan *scan)
{
    const Readers *readers = &tasks->readers;
    return (tasks->delay_accounting == DELAY_ACCOUNTING_OFF ? DELAY_COLUMNS : 0) |
           (readers->has_io_accounting ? 0 : IO_COLUMNS) |
           (scan->has_switch_kinds ? 0 : SWITCH_KIND_COLUMNS);
}

static void read_counters(Tasks *tasks, Scan *scan)
{
    Readers *readers = &tasks->readers;
    const bool has_new_columns =
        ledger_ignore_columns(scan->ledger, columns_to_ignore(tasks, scan));
    scan->reads_everything = scan->round == 1 || has_new_columns;
    schedule_round(scan);
    if (readers->exits != NULL) {
        exits_before_scan(readers->exits, scan);
    }
    readers_scan(readers, scan);
    ledger_follow_thread_execs(scan->ledger);
    if (readers->exits != NULL) {
        exits_after_scan(readers->exits, scan, tasks->names);
    }
    process_counters_read(scan);
    readers_report(readers, scan);
}

static void read_descriptions(Tasks *tasks, Scan *scan)
{
    describe_tasks(scan, tasks->names);
    if (tasks->readers.exits != NULL) {
        exits_supply_users(tasks->readers.exits, scan, tasks->names);
    }
    names_collect(tasks->names, scan);
    label_containers(scan, &tasks->containers_revision);
}

static void collect(void *state, Collection *collection)
{
    Tasks *tasks = state;
    start_if_need_be(tasks, collection);
    follow_delay_accounting(tasks, collection);
    file_capabilities_enable(tasks->readers.may_use_file_capabilities);
    readers_choose(&tasks->readers, collection, tasks->ledger);

    const int64_t now =
        collection->is_live ? clock_uptime_nanoseconds() : collection->moment->uptime_nanoseconds;
    draft_set_read_time(collection->draft, now);
    ledger_begin(tasks->ledger, collection->draft, now);
    Scan scan = {
        .collection = collection,
        .ledger = tasks->ledger,
        .round = ledger_round(tasks->ledger),
        .now_nanoseconds = now,
        .schedule_slot = tasks->schedule_slot,
        .files_slot = tasks->files_slot,
        .is_native = tasks->readers.is_native,
        .has_switch_kinds = wants_detail(collection->wants, DETAIL_SWITCH_KINDS) ||
                            !collection->is_live || readers_go_beyond_proc(&tasks->readers),
        .delays_since_ticks = tasks->delays_since_ticks,
    };
    read_counters(tasks, &scan);
    file_capabilities_enable(false);
    read_descriptions(tasks, &scan);
    ledger_commit(tasks->ledger);
    collection->notes->tasks = tasks->ledger;
    collection->notes->task_delays = measured_delays(tasks);
}

const Collector tasks_collector = {
    .name = "tasks",
    .tables = {&process_table, &thread_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_tasks,
    .collect = collect,
    .close = close_tasks,
};
