// Hardware counters of each CPU, for instructions per cycle and miss rates. The two events of a
// ratio form a group, which the kernel counts at the same times, so raw values need no scaling.
// Counters are scarce, and are held only while their columns are wanted.
#include "collectors/system/cpu_counters.h"

#include "base/privileges.h"
#include "collectors/collector.h"
#include "collectors/probes/perf/events.h"
#include "collectors/probes/perf/sources.h"
#include "tables/cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    ColumnId first;
    uint64_t events[2];
} pairs[] = {
    {CPU_CYCLES, {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS}},
    {CPU_BRANCHES, {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES}},
    {CPU_CACHE_REFERENCES, {PERF_COUNT_HW_CACHE_REFERENCES, PERF_COUNT_HW_CACHE_MISSES}},
};

typedef struct CounterGroup {
    int cpu;
    ColumnId first;
    int leader;
    int member;
} CounterGroup;

typedef struct CpuCounters {
    ARRAY_OF(CounterGroup) groups;
    int error_number; // why there is no group; 0 until they have been tried
} CpuCounters;

// As read() gives it with PERF_FORMAT_GROUP.
typedef struct GroupRead {
    uint64_t count;
    uint64_t values[2];
} GroupRead;

void cpu_counters_store(Row *cpu, ColumnId first, Span group)
{
    GroupRead numbers = {};
    if (group.length == sizeof numbers) {
        memcpy(&numbers, group.bytes, sizeof numbers);
    }
    // A group falls apart when its CPU goes offline.
    if (numbers.count == LENGTH_OF(numbers.values)) {
        row_set_many(cpu, first, numbers.values, LENGTH_OF(numbers.values));
    }
}

static bool open_group(CpuCounters *counters, size_t pair, int cpu, uint64_t kind_bits)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_HARDWARE,
                                         .read_format = PERF_FORMAT_GROUP};
    CounterGroup group = {cpu, pairs[pair].first};
    attributes.config = pairs[pair].events[0] | kind_bits;
    group.leader = perf_open(attributes, -1, cpu);
    attributes.config = pairs[pair].events[1] | kind_bits;
    group.member = group.leader >= 0 ? perf_open_in_group(attributes, -1, cpu, group.leader) : -1;
    counters->error_number = errno;
    if (group.member >= 0) {
        ARRAY_PUSH(&counters->groups, group);
    } else if (group.leader >= 0) {
        close(group.leader);
    }
    return group.member >= 0;
}

static void open_groups(CpuCounters *counters)
{
    const CoreKinds kinds = core_kinds_read(EVENT_SOURCES);
    for (int cpu = perf_cpu_count(); cpu-- > 0;) {
        for (size_t pair = 0; pair < LENGTH_OF(pairs); pair++) {
            size_t kind = 0;
            while (kind < kinds.count &&
                   !open_group(counters, pair, cpu, kinds.config_bits[kind])) {
                kind++;
            }
        }
    }
}

static void close_groups(CpuCounters *counters)
{
    for (size_t index = 0; index < counters->groups.count; index++) {
        close(counters->groups.items[index].member);
        close(counters->groups.items[index].leader);
    }
    free(counters->groups.items);
    *counters = (CpuCounters){};
}

static void explain_absence(Collection *collection, int error_number)
{
    if (error_number == EACCES || error_number == EPERM) {
        collection_fail(collection, error_number, "hardware counters");
        collection_advise_root(
            collection, "run as root or with CAP_PERFMON, or set kernel.perf_event_paranoid=0",
            "add CAP_PERFMON, outside any user namespace");
    } else {
        collection->status =
            (CollectorStatus){COLLECTOR_UNAVAILABLE, "this machine offers no hardware counters"};
    }
}

static void collect(void *state, Collection *collection)
{
    CpuCounters *counters = state;
    supplement_clear(collection->supplement);
    if (!wants_detail(collection->wants, DETAIL_HARDWARE_COUNTERS)) {
        close_groups(counters);
        collection->status.state = COLLECTOR_IDLE;
        return;
    }
    if (!collection->is_live) {
        collection->status = (CollectorStatus){COLLECTOR_UNAVAILABLE, "not in a sysroot"};
        return;
    }
    if (counters->groups.count == 0 && counters->error_number == 0) {
        file_capabilities_enable(true);
        open_groups(counters);
        file_capabilities_enable(false);
    }
    if (counters->groups.count == 0) {
        explain_absence(collection, counters->error_number);
    }
    for (size_t index = 0; index < counters->groups.count; index++) {
        const CounterGroup *group = &counters->groups.items[index];
        const Key key = {(uint64_t)group->cpu};
        char bytes[sizeof(GroupRead)];
        const ssize_t length = read(group->leader, bytes, sizeof bytes);
        if (length > 0) {
            cpu_counters_store(supplement_row(collection->supplement, key), group->first,
                               (Span){bytes, (size_t)length});
        }
    }
}

static void *open_counters(void)
{
    return NEW(CpuCounters);
}

static void close_counters(void *state)
{
    close_groups(state);
    free(state);
}

const Collector cpu_counters_collector = {
    .name = "cpu_counters",
    .tables = {&cpu_table},
    .supplies = {&cpu_table, CPU_CYCLES, CPU_CACHE_MISSES},
    .open = open_counters,
    .collect = collect,
    .close = close_counters,
};
