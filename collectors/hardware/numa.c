// /sys/devices/system/node. A node may have memory and no CPUs, or the reverse.
#include "tables/numa.h"
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/named_values.h"
#include "tables/cpu.h"

#include <stdlib.h>
#include <sys/param.h>

#define NODES "sys/devices/system/node"

enum { MAX_NODE = 4095 };

typedef struct Numa {
    bool is_absent; // the kernel allows for no second node, so it is not asked again
} Numa;

static const NamedValue memory_values[] = {
    {"MemTotal", NUMA_TOTAL},
    {"MemFree", NUMA_FREE},
    {"FilePages", NUMA_FILE},
    {"AnonPages", NUMA_ANONYMOUS},
};

static const NamedValue allocation_values[] = {
    {"local_node", NUMA_LOCAL},
    {"other_node", NUMA_REMOTE},
    {"numa_miss", NUMA_MISSES},
    {"numa_foreign", NUMA_FOREIGN},
};

static void add_cpu(Row *node, const Row *cpu)
{
    for (ColumnId state = CPU_USER; state <= CPU_STEAL; state++) {
        const bool is_busy = state != CPU_IDLE && state != CPU_IOWAIT && state != CPU_STEAL;
        row_add(node, is_busy ? NUMA_BUSY : NUMA_NOT_BUSY, row_number(cpu, state));
    }
}

static void add_cpus(Row *node, const Table *cpus, Span list)
{
    for (uint64_t first, last; cpu_list_take_range(&list, &first, &last);) {
        for (size_t index = table_lower_bound(cpus, (Key){first});
             index < table_count(cpus) && cpus->rows.items[index]->key.major <= last; index++) {
            add_cpu(node, cpus->rows.items[index]);
        }
    }
}

// Lines such as "Node 0 MemTotal:  16384 kB".
static void read_memory(Row *node, Span text)
{
    for (Span line, word; span_take_line(&text, &line);) {
        span_take_word(&line, &word);
        span_take_word(&line, &word);
        read_named_lines(node, NAMED_VALUES(memory_values), span_trim(line));
    }
}

static void read_node(Collection *collection, const Table *cpus, unsigned number)
{
    Span text;
    if (!kernel_read(collection->files, &text, NODES "/node%u/cpulist", number)) {
        return;
    }
    const Span list = span_trim(text);
    Row *node = draft_row(collection->draft, &numa_table, (Key){number, span_hash(list)});
    row_set(node, NUMA_NODE, number);
    row_set_text(node, NUMA_CPU_LIST, list);
    row_set(node, NUMA_CPUS, cpu_list_count(list));
    add_cpus(node, cpus, list);
    if (kernel_read(collection->files, &text, NODES "/node%u/meminfo", number)) {
        read_memory(node, text);
    }
    if (kernel_read(collection->files, &text, NODES "/node%u/numastat", number)) {
        read_named_lines(node, NAMED_VALUES(allocation_values), text);
    }
}

static void collect(void *state, Collection *collection)
{
    Numa *numa = state;
    draft_begin(collection->draft, &numa_table);
    Span text;
    if (numa->is_absent) {
        return;
    }
    if (!kernel_read_kept_piece(collection->files, NODES "/online", &text) ||
        cpu_list_count(text) < 2) {
        numa->is_absent =
            collection->is_live &&
            (!kernel_read(collection->files, &text, NODES "/possible") || cpu_list_count(text) < 2);
        return;
    }
    char *online = copy_string(text.bytes);
    const Table *cpus = draft_settle(collection->draft, &cpu_table);
    Span list = span_of(online);
    for (uint64_t first, last; cpu_list_take_range(&list, &first, &last);) {
        for (uint64_t number = first; number <= MIN(last, MAX_NODE); number++) {
            read_node(collection, cpus, (unsigned)number);
        }
    }
    free(online);
}

static void *open_numa(void)
{
    return NEW(Numa);
}

const Collector numa_collector = {
    .name = "numa",
    .tables = {&numa_table},
    .owns_tables = true,
    .open = open_numa,
    .collect = collect,
    .close = free,
};
