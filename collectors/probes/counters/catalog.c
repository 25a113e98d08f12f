#include "collectors/probes/counters/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

// clang-format off
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_##name}
#define HARDWARE(name) PERF_TYPE_HARDWARE, {PERF_COUNT_HW_##name}
#define CACHE(cache, operation, result) PERF_TYPE_HW_CACHE, \
    {PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16}

static const CounterEvent generic_events[] = {
    {"task-clock", "CPU time of the target", SOFTWARE(TASK_CLOCK), ROLE_TASK_CLOCK},
    {"cpu-clock", "Time on the CPUs' own timers", SOFTWARE(CPU_CLOCK)},
    {"context-switches", "Times that a task left its CPU", SOFTWARE(CONTEXT_SWITCHES), ROLE_CONTEXT_SWITCHES},
    {"cpu-migrations", "Moves of a task to another CPU", SOFTWARE(CPU_MIGRATIONS), ROLE_MIGRATIONS},
    {"page-faults", "Page faults of both kinds", SOFTWARE(PAGE_FAULTS), ROLE_FAULTS},
    {"minor-faults", "Page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "Page faults that waited for storage", SOFTWARE(PAGE_FAULTS_MAJ), ROLE_MAJOR_FAULTS},
    {"alignment-faults", "Unaligned accesses that the kernel completed", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "Instructions that the kernel emulated", SOFTWARE(EMULATION_FAULTS)},
    {"cycles", "Processor cycles", HARDWARE(CPU_CYCLES), ROLE_CYCLES},
    {"instructions", "Instructions completed", HARDWARE(INSTRUCTIONS), ROLE_INSTRUCTIONS},
    {"branches", "Branches completed", HARDWARE(BRANCH_INSTRUCTIONS), ROLE_BRANCHES},
    {"branch-misses", "Branches that were mispredicted", HARDWARE(BRANCH_MISSES), ROLE_BRANCH_MISSES},
    {"cache-references", "Accesses, usually to the last-level cache", HARDWARE(CACHE_REFERENCES), ROLE_CACHE_REFERENCES},
    {"cache-misses", "Those of them that missed", HARDWARE(CACHE_MISSES), ROLE_CACHE_MISSES},
    {"ref-cycles", "Cycles at the nominal frequency", HARDWARE(REF_CPU_CYCLES)},
    {"bus-cycles", "Cycles of the bus clock", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "Cycles without instructions to issue", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "Cycles in which issued instructions waited", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", "Reads of the first-level data cache", CACHE(L1D, READ, ACCESS)},
    {"L1-dcache-load-misses", "Those of them that missed", CACHE(L1D, READ, MISS)},
    {"L1-dcache-stores", "Writes to the first-level data cache", CACHE(L1D, WRITE, ACCESS)},
    {"L1-icache-load-misses", "Misses of the first-level instruction cache", CACHE(L1I, READ, MISS)},
    {"LLC-loads", "Reads of the last-level cache", CACHE(LL, READ, ACCESS)},
    {"LLC-load-misses", "Those of them that missed", CACHE(LL, READ, MISS)},
    {"LLC-stores", "Writes to the last-level cache", CACHE(LL, WRITE, ACCESS)},
    {"LLC-store-misses", "Those of them that missed", CACHE(LL, WRITE, MISS)},
    {"dTLB-loads", "Address translations for reads", CACHE(DTLB, READ, ACCESS)},
    {"dTLB-load-misses", "Reads whose translation was not in the TLB", CACHE(DTLB, READ, MISS), ROLE_TLB_MISSES},
    {"dTLB-store-misses", "Writes whose translation was not in the TLB", CACHE(DTLB, WRITE, MISS)},
    {"iTLB-load-misses", "Instruction fetches whose translation was not in the TLB", CACHE(ITLB, READ, MISS)},
    {"node-loads", "Reads of main memory", CACHE(NODE, READ, ACCESS)},
    {"node-load-misses", "Those of them that went to another NUMA node", CACHE(NODE, READ, MISS)},
};

static const char *const short_names[][2] = {
    {"cs", "context-switches"}, {"migrations", "cpu-migrations"}, {"faults", "page-faults"},
    {"cpu-cycles", "cycles"}, {"branch-instructions", "branches"},
};
// clang-format on

// Names with a dot are an event's unit or scale.
static int is_plain_name(const struct dirent *entry)
{
    return strchr(entry->d_name, '.') == NULL;
}

static void list_source(CounterEvents *events, const char *folder, const char *source)
{
    uint64_t type = 0;
    if (!event_source_is_of_cpus(folder) || !event_source_number(folder, "type", &type)) {
        return;
    }
    char *path = format_string("%s/events", folder);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_plain_name, alphasort);
    for (int index = 0; index < count; index++) {
        CounterEvent event = {.type = (uint32_t)type};
        const char *name = entries[index]->d_name;
        if (snprintf(event.name, sizeof event.name, "%s/%s/", source, name) <
                (int)sizeof event.name &&
            event_source_encode(folder, name, event.config)) {
            ARRAY_PUSH(events, event);
        }
        free(entries[index]);
    }
    free(entries);
    free(path);
}

void counter_events_list(CounterEvents *events, const char *devices)
{
    for (size_t index = 0; index < LENGTH_OF(generic_events); index++) {
        ARRAY_PUSH(events, generic_events[index]);
    }
    struct dirent **sources = NULL;
    const int count = scandir(devices, &sources, is_plain_name, alphasort);
    for (int index = 0; index < count; index++) {
        char *folder = format_string("%s/%s", devices, sources[index]->d_name);
        list_source(events, folder, sources[index]->d_name);
        free(folder);
        free(sources[index]);
    }
    free(sources);
}

static bool take_raw_code(CounterEvent *event)
{
    Span code = span_of(event->name);
    event->type = PERF_TYPE_RAW;
    return span_take_prefix(&code, "r") && span_take_hex(&code, &event->config[0]) &&
           code.length == 0;
}

static bool take_tracepoint(CounterEvent *event)
{
    const char *colon = strchr(event->name, ':');
    if (colon == NULL || strchr(event->name, '/') != NULL) {
        return false;
    }
    event->type = PERF_TYPE_TRACEPOINT;
    char *folder = format_string(TRACEFS "/events/%.*s/%s", (int)(colon - event->name), event->name,
                                 colon + 1);
    const bool exists = event_source_number(folder, "id", &event->config[0]);
    free(folder);
    return exists;
}

bool counter_tracepoints_read(Buffer *names, Error *error)
{
    if (small_file_read(TRACEFS "/available_events", names)) {
        return true;
    }
    return errno == ENOENT ? fail(error, "tracepoints need tracefs: mount -t tracefs none " TRACEFS)
                           : fail(error, "tracepoints need the permission to read " TRACEFS);
}

bool counter_event_find(const CounterEvents *known, Span name, CounterEvent *event)
{
    for (size_t index = 0; index < LENGTH_OF(short_names); index++) {
        name = span_equals(name, short_names[index][0]) ? span_of(short_names[index][1]) : name;
    }
    *event = (CounterEvent){};
    if (name.length >= sizeof event->name) {
        return false;
    }
    memcpy(event->name, name.bytes, name.length);
    for (size_t index = 0; index < known->count; index++) {
        if (strcasecmp(event->name, known->items[index].name) == 0) {
            *event = known->items[index];
            return true;
        }
    }
    return take_raw_code(event) || take_tracepoint(event);
}

struct perf_event_attr counter_attributes(const CounterEvent *event)
{
    return (struct perf_event_attr){
        .type = event->type,
        .config = event->config[0],
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
}

static bool is_software(const CounterEvent *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config[0] == config;
}

bool counter_counts_nanoseconds(const CounterEvent *event)
{
    return is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
           is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool counter_needs_kernel(const CounterEvent *event)
{
    return is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) || event->type == PERF_TYPE_TRACEPOINT;
}
