// /proc/stat. There is a cpuN line for each online CPU, so numbers have gaps; old kernels print
// fewer states. The "cpu" line jumps when a CPU goes offline, so totals come from the others.
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cpu.h"
#include "tables/softnet.h"
#include "tables/system.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct Stat {
    uint64_t agreed_cpus; // the count at which /sys last had no more
} Stat;

static const struct {
    const char *key;
    ColumnId column;
} system_lines[] = {
    {"intr", SYSTEM_INTERRUPTS},       {"ctxt", SYSTEM_CONTEXT_SWITCHES},
    {"processes", SYSTEM_FORKS},       {"procs_running", SYSTEM_RUNNING},
    {"procs_blocked", SYSTEM_BLOCKED}, {"softirq", SYSTEM_SOFTIRQS},
};

static void read_cpu(Draft *draft, uint64_t number, Span line)
{
    uint64_t ticks[CPU_GUEST_NICE - CPU_USER + 1];
    const size_t count = span_take_numbers(&line, ticks, LENGTH_OF(ticks));
    Row *cpu = draft_row(draft, &cpu_table, (Key){number});
    row_set(cpu, CPU_NUMBER, number);
    row_set_many(cpu, CPU_USER, ticks, count);
}

static void read_system_line(Row *system, Span key, Span line)
{
    for (size_t index = 0; index < LENGTH_OF(system_lines); index++) {
        uint64_t number = 0;
        if (span_equals(key, system_lines[index].key) && span_take_unsigned(&line, &number)) {
            row_set(system, system_lines[index].column, number);
        }
    }
}

// Some containers have a /proc that shows only their share of the CPUs.
static void tell_of_hidden_cpus(Stat *state, Collection *collection, uint64_t listed)
{
    if (listed == 0 || listed == state->agreed_cpus) {
        return;
    }
    Span list;
    const bool is_told = kernel_read(collection->files, &list, "sys/devices/system/cpu/online");
    const uint64_t online = is_told ? cpu_list_count(list) : 0;
    if (online > listed) {
        collection_partial(collection,
                           "CPU figures cover the %" PRIu64 " of %" PRIu64
                           " online CPUs that /proc/stat shows",
                           listed, online);
    } else {
        state->agreed_cpus = listed;
    }
}

static void *open_stat(void)
{
    return NEW(Stat);
}

static void collect(void *state, Collection *collection)
{
    Row *system = draft_only_row(collection->draft, &system_table);
    Span text;
    if (!collection_read_piece(collection, "proc/stat", &text)) {
        return;
    }
    draft_begin(collection->draft, &cpu_table);
    for (Span line, key; span_take_line(&text, &line);) {
        uint64_t number = 0;
        span_take_word(&line, &key);
        if (!span_take_prefix(&key, "cpu")) {
            read_system_line(system, key, line);
        } else if (span_take_unsigned(&key, &number)) {
            read_cpu(collection->draft, number, line);
            row_add(system, SYSTEM_CPUS, 1);
        }
    }
    tell_of_hidden_cpus(state, collection, row_number(system, SYSTEM_CPUS));
}

const Collector stat_collector = {
    .name = "stat",
    .tables = {&system_table, &cpu_table, &softnet_table}, // softnet asks which CPUs are online
    .open = open_stat,
    .collect = collect,
    .close = free,
};
