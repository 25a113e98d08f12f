// /proc/loadavg, and the machine's names.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/moment.h"
#include "collectors/reading/task_counts.h"
#include "tables/system.h"

#include <sys/utsname.h>

static void read_counts(Row *system, TaskCounts counts)
{
    if (counts.threads == 0) {
        return;
    }
    row_set(system, SYSTEM_THREADS, counts.threads);
    if (!row_knows(system, SYSTEM_RUNNING)) {
        row_set(system, SYSTEM_RUNNING, counts.running);
    }
}

static void read_averages(Row *system, Span text)
{
    uint64_t hundredths = 0;
    for (ColumnId column = SYSTEM_LOAD1;
         column <= SYSTEM_LOAD15 && span_take_hundredths(&text, &hundredths); column++) {
        row_set(system, column, hundredths);
    }
}

static void read_names(Row *system, const Collection *collection)
{
    struct utsname names;
    if (collection->is_live && uname(&names) == 0) {
        row_set_string(system, SYSTEM_HOSTNAME, names.nodename);
        row_set_string(system, SYSTEM_KERNEL, names.release);
        return;
    }
    kernel_read_cell(collection->files, system, SYSTEM_HOSTNAME, "proc/sys/kernel/hostname");
    kernel_read_cell(collection->files, system, SYSTEM_KERNEL, "proc/sys/kernel/osrelease");
}

// Unlike getpid(), the link is right where /proc belongs to another pid namespace.
static void read_own_pid(Row *system, const Collection *collection)
{
    const Row *before = collection_previous_row(collection, &system_table, (Key){});
    if (collection->is_live && row_knows(before, SYSTEM_OWN_PID)) {
        row_copy_cell(system, before, SYSTEM_OWN_PID);
        return;
    }
    Span target;
    uint64_t pid = 0;
    if (kernel_read_link(collection->files, &target, "proc/self") &&
        span_take_unsigned(&target, &pid)) {
        row_set(system, SYSTEM_OWN_PID, pid);
    }
}

// lxcfs counts /proc/uptime from the start of the container, and leaves all other times as they
// are.
static void read_container_start(Row *system, const Collection *collection)
{
    static const int64_t least_nanoseconds = 2 * NANOSECONDS_PER_SECOND;
    const Row *before = collection_previous_row(collection, &system_table, (Key){});
    if (collection->is_live && before != NULL) {
        row_copy_cell(system, before, SYSTEM_CONTAINER_START);
        return;
    }
    const int64_t told = read_told_uptime_nanoseconds(collection->files);
    if (told >= 0 && collection->moment->uptime_nanoseconds - told >= least_nanoseconds) {
        row_set_signed(system, SYSTEM_CONTAINER_START,
                       collection->moment->uptime_nanoseconds - told);
    }
}

static void collect(void *, Collection *collection)
{
    Row *system = draft_only_row(collection->draft, &system_table);
    read_names(system, collection);
    read_own_pid(system, collection);
    read_container_start(system, collection);
    Span text;
    if (collection_read_piece(collection, "proc/loadavg", &text)) {
        read_averages(system, text);
        read_counts(system, task_counts_parse(text));
    }
}

const Collector load_collector = {
    .name = "load",
    .tables = {&system_table},
    .collect = collect,
};
