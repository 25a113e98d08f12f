// Each CPU's frequency and thermal throttling, added to the rows of /proc/stat. That takes several
// files for each CPU, and a kernel may measure for 10 ms before it tells one frequency. So they are
// read on worker threads, at a pace that follows their cost, and repeated in between.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/workers.h"
#include "tables/cpu.h"

#include <stdlib.h>
#include <sys/param.h>

#define CPU_FILE "sys/devices/system/cpu/cpu%u/%s"

enum { REST_PER_COST = 5000, CPUS_PER_WORK_ITEM = 32 };

static const int64_t longest_rest_nanoseconds = 10 * NANOSECONDS_PER_SECOND;
// The second read comes soon, so that a short check has a rise of the counters to go by.
static const int64_t first_rest_nanoseconds = NANOSECONDS_PER_SECOND;
// Later answers go into a later snapshot.
static const int64_t patience_nanoseconds = 3 * NANOSECONDS_PER_MILLISECOND;

static const struct {
    const char *file;
    ColumnId column;
} sources[] = {
    {"thermal_throttle/core_throttle_count", CPU_CORE_THROTTLES},
    {"thermal_throttle/package_throttle_count", CPU_PACKAGE_THROTTLES},
    {"thermal_throttle/core_throttle_total_time_ms", CPU_CORE_HOT_TIME},
    {"thermal_throttle/package_throttle_total_time_ms", CPU_PACKAGE_HOT_TIME},
    {"thermal_throttle/core_power_limit_count", CPU_CORE_POWER_HITS},
    {"thermal_throttle/package_power_limit_count", CPU_PACKAGE_POWER_HITS},
    {"cpufreq/scaling_max_freq", CPU_FREQUENCY_LIMIT},
    {"cpufreq/cpuinfo_max_freq", CPU_MAX_FREQUENCY},
    {"cpufreq/scaling_cur_freq", CPU_FREQUENCY},
};

enum { SOURCE_COUNT = LENGTH_OF(sources) };

typedef struct CpuValues {
    unsigned cpu;
    bool is_known[SOURCE_COUNT];
    uint64_t numbers[SOURCE_COUNT];
} CpuValues;

typedef struct FrequencyWork {
    WorkItem work;
    bool reads[SOURCE_COUNT];
    size_t count;
    CpuValues cpus[CPUS_PER_WORK_ITEM];
    int64_t cost_nanoseconds; // of elapsed time, since the slow reads sleep
} FrequencyWork;

typedef struct Frequencies {
    Workers *workers;
    size_t pending_count;
    int64_t asked_nanoseconds;
    int64_t cost_nanoseconds; // of the work items that were last asked for
    bool has_sources;
    bool has_asked_twice;
} Frequencies;

static void read_values(FrequencyWork *work, KernelFiles *files)
{
    for (CpuValues *values = work->cpus; values < work->cpus + work->count; values++) {
        for (size_t source = 0; source < SOURCE_COUNT; source++) {
            values->is_known[source] =
                work->reads[source] && kernel_read_number(files, &values->numbers[source], CPU_FILE,
                                                          values->cpu, sources[source].file);
        }
    }
}

static void run_work(WorkItem *base)
{
    FrequencyWork *work = (FrequencyWork *)base;
    const int64_t start = clock_monotonic_nanoseconds();
    KernelFiles *files = kernel_files_open("/");
    if (files != NULL) {
        read_values(work, files);
        kernel_files_close(files);
    }
    work->cost_nanoseconds = clock_monotonic_nanoseconds() - start;
}

static void take_values(const FrequencyWork *work, Supplement *supplement)
{
    for (const CpuValues *values = work->cpus; values < work->cpus + work->count; values++) {
        Row *row = supplement_row(supplement, (Key){values->cpu});
        for (size_t source = 0; source < SOURCE_COUNT; source++) {
            row_forget(row, sources[source].column);
            if (values->is_known[source]) {
                row_set(row, sources[source].column, values->numbers[source]);
            }
        }
    }
}

// Returns whether there is anything to read. What the first CPU lacks is not tried for the others.
static bool choose_sources(FrequencyWork *pattern, KernelFiles *files, const Table *cpus)
{
    bool has_any = false;
    for (size_t source = 0; source < SOURCE_COUNT && table_count(cpus) > 0; source++) {
        pattern->reads[source] = kernel_path_exists(
            files, CPU_FILE, (unsigned)cpus->rows.items[0]->key.major, sources[source].file);
        has_any |= pattern->reads[source];
    }
    return has_any;
}

// Each work item is started at once, so that slow ones run side by side.
static void dispatch(Frequencies *state, Collection *collection, FrequencyWork *work,
                     int64_t wait_nanoseconds)
{
    if (collection->is_live) {
        state->pending_count++;
        workers_submit(state->workers, &work->work);
        workers_wait(state->workers, wait_nanoseconds);
    } else {
        read_values(work, collection->files);
        take_values(work, collection->supplement);
        free(work);
    }
}

static void ask(Frequencies *state, Collection *collection)
{
    const Table *cpus = draft_settle(collection->draft, &cpu_table);
    const size_t count = table_count(cpus);
    const bool is_quick =
        state->cost_nanoseconds < patience_nanoseconds && count <= CPUS_PER_WORK_ITEM;
    FrequencyWork pattern = {{run_work}};
    state->has_sources = choose_sources(&pattern, collection->files, cpus);
    if (!state->has_sources) {
        supplement_clear(collection->supplement);
    }
    state->has_asked_twice = state->asked_nanoseconds != 0;
    state->asked_nanoseconds = collection->moment->uptime_nanoseconds;
    state->cost_nanoseconds = 0;
    for (size_t first = 0; state->has_sources && first < count; first += CPUS_PER_WORK_ITEM) {
        FrequencyWork *work = NEW(FrequencyWork);
        *work = pattern;
        work->count = MIN(count - first, CPUS_PER_WORK_ITEM);
        for (size_t index = 0; index < work->count; index++) {
            work->cpus[index].cpu = (unsigned)cpus->rows.items[first + index]->key.major;
        }
        dispatch(state, collection, work, is_quick ? patience_nanoseconds : 0);
    }
}

static void take_answers(Frequencies *state, Supplement *supplement)
{
    for (WorkItem *base;
         state->pending_count > 0 && (base = workers_take(state->workers)) != NULL;) {
        FrequencyWork *work = (FrequencyWork *)base;
        take_values(work, supplement);
        state->cost_nanoseconds += work->cost_nanoseconds;
        state->pending_count--;
        free(work);
    }
}

static bool is_due(const Frequencies *state, const Collection *collection)
{
    if (!collection->is_live || state->asked_nanoseconds == 0 ||
        snapshot_table(collection->previous, &cpu_table) == NULL) {
        return true;
    }
    const int64_t longest =
        state->has_asked_twice ? longest_rest_nanoseconds : first_rest_nanoseconds;
    const int64_t rest = state->has_sources ? MIN(REST_PER_COST * state->cost_nanoseconds, longest)
                                            : longest_rest_nanoseconds;
    return collection->moment->uptime_nanoseconds - state->asked_nanoseconds >= rest;
}

static void collect(void *opened, Collection *collection)
{
    Frequencies *state = opened;
    if (!draft_has(collection->draft, &cpu_table)) {
        return;
    }
    if (!collection->is_live || snapshot_table(collection->previous, &cpu_table) == NULL) {
        supplement_clear(collection->supplement);
    }
    take_answers(state, collection->supplement);
    if (state->pending_count == 0 && is_due(state, collection)) {
        ask(state, collection);
        take_answers(state, collection->supplement);
    }
}

static void *open_frequencies(void)
{
    Frequencies *state = NEW(Frequencies);
    state->workers = workers_new();
    return state;
}

static void close_frequencies(void *opened)
{
    Frequencies *state = opened;
    workers_free(state->workers);
    free(state);
}

const Collector frequency_collector = {
    .name = "frequency",
    .tables = {&cpu_table},
    .supplies = {&cpu_table, CPU_FREQUENCY, CPU_PACKAGE_THROTTLES},
    .is_slow_to_start = true,
    .open = open_frequencies,
    .collect = collect,
    .close = close_frequencies,
};
