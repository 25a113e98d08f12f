// /proc/loadavg, and the machine's names. The file reads "0.52 0.58 0.59 3/1204 8812": the
// averages, the runnable threads and all threads, and the latest pid.
#include "collectors/reading/kernel_files.h"
#include "tables/system.h"

#include <sys/utsname.h>
#include <unistd.h>

static void read_load(Row *system, Span text)
{
    for (ColumnId column = SYSTEM_LOAD1; column <= SYSTEM_LOAD15; column++) {
        uint64_t hundredths = 0;
        if (!span_take_hundredths(&text, &hundredths)) {
            return;
        }
        row_set(system, column, hundredths);
    }
    uint64_t running = 0;
    uint64_t threads = 0;
    if (span_take_unsigned(&text, &running) && span_take_prefix(&text, "/") &&
        span_take_unsigned(&text, &threads)) {
        row_set(system, SYSTEM_THREADS, threads);
        if (!row_knows(system, SYSTEM_RUNNING)) {
            row_set(system, SYSTEM_RUNNING, running);
        }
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
    char target[16];
    const ssize_t length =
        readlinkat(kernel_root(collection->files), "proc/self", target, sizeof target);
    Span text = {target, length > 0 ? (size_t)length : 0};
    uint64_t pid = 0;
    if (span_take_unsigned(&text, &pid)) {
        row_set(system, SYSTEM_OWN_PID, pid);
    }
}

static void collect(void *state, Collection *collection)
{
    (void)state;
    Row *system = draft_only_row(collection->draft, &system_table);
    read_names(system, collection);
    read_own_pid(system, collection);
    Span text;
    if (collection_read(collection, "proc/loadavg", &text)) {
        read_load(system, text);
    }
}

const Collector load_collector = {
    .name = "load",
    .tables = {&system_table},
    .collect = collect,
};
