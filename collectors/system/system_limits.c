// The machine-wide tables that can fill up. The conntrack files appear only with its module.
#include "tables/system_limits.h"
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/task_counts.h"

#include <stdlib.h>

static const int64_t settings_period_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

typedef struct Limits {
    int64_t next_settings_nanoseconds;
} Limits;

static void read_number(Collection *collection, Row *row, ColumnId column, const char *path)
{
    Span text;
    uint64_t number = 0;
    if (kernel_read_kept_piece(collection->files, path, &text) &&
        span_take_unsigned(&text, &number)) {
        row_set(row, column, number);
    } else {
        row_forget(row, column);
    }
}

// "allocated free most"; free has been 0 since Linux 2.6.
static void read_files(Collection *collection, Row *row)
{
    Span text;
    uint64_t numbers[3];
    if (collection_read_piece(collection, "proc/sys/fs/file-nr", &text) &&
        span_take_numbers(&text, numbers, LENGTH_OF(numbers)) == LENGTH_OF(numbers)) {
        row_set(row, LIMITS_FILES, numbers[0]);
        row_set(row, LIMITS_FILES_MAX, numbers[2]);
    }
}

static void read_tasks(Collection *collection, Row *row)
{
    const uint64_t tasks = task_counts_read(collection->files).threads;
    if (tasks > 0) {
        row_set(row, LIMITS_TASKS, tasks);
    }
}

static void collect(void *state, Collection *collection)
{
    static const struct {
        ColumnId column;
        const char *path;
    } settings[] = {
        {LIMITS_PID_MAX, "proc/sys/kernel/pid_max"},
        {LIMITS_THREADS_MAX, "proc/sys/kernel/threads-max"},
        {LIMITS_CONNTRACK_MAX, "proc/sys/net/netfilter/nf_conntrack_max"},
    };
    Limits *limits = state;
    const int64_t now = collection->moment->uptime_nanoseconds;
    const Row *before = collection_previous_row(collection, &limits_table, (Key){});
    const bool is_due =
        before == NULL || !collection->is_live || now >= limits->next_settings_nanoseconds;
    Row *row = draft_only_row(collection->draft, &limits_table);
    for (size_t index = 0; index < LENGTH_OF(settings); index++) {
        if (is_due) {
            read_number(collection, row, settings[index].column, settings[index].path);
            limits->next_settings_nanoseconds = now + settings_period_nanoseconds;
        } else {
            row_copy_cell(row, before, settings[index].column);
        }
    }
    read_files(collection, row);
    read_tasks(collection, row);
    if (row_knows(row, LIMITS_CONNTRACK_MAX)) {
        read_number(collection, row, LIMITS_CONNTRACK, "proc/sys/net/netfilter/nf_conntrack_count");
    }
}

static void *open_limits(void)
{
    return NEW(Limits);
}

const Collector limits_collector = {
    .name = "limits",
    .tables = {&limits_table},
    .owns_tables = true,
    .open = open_limits,
    .collect = collect,
    .close = free,
};
