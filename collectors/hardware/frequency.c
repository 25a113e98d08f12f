// Each CPU's frequency and thermal throttling, added to the rows of /proc/stat. That takes several
// files for each CPU, so they are read at a pace that follows their cost, and repeated in between.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cpu.h"

#include <stdlib.h>
#include <sys/param.h>

enum { REST_PER_COST = 5000 };

static const int64_t longest_rest_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

static const struct {
    const char *file;
    ColumnId column;
    bool is_constant;
} sources[] = {
    {"cpufreq/scaling_cur_freq", CPU_FREQUENCY},
    {"cpufreq/cpuinfo_max_freq", CPU_MAX_FREQUENCY, true},
    {"thermal_throttle/core_throttle_count", CPU_CORE_THROTTLES},
    {"thermal_throttle/package_throttle_count", CPU_PACKAGE_THROTTLES},
};

typedef struct Frequencies {
    int64_t next_read_nanoseconds;
    bool has_values;
} Frequencies;

// Returns whether the first CPU has the file; if not, the others are not tried.
static bool fill_column(Collection *collection, const Table *cpus, size_t source, bool reads)
{
    const Table *before = snapshot_table(collection->previous, &cpu_table);
    const ColumnId column = sources[source].column;
    for (size_t index = 0; index < table_count(cpus); index++) {
        const Key key = cpus->rows.items[index]->key;
        const Row *old = table_find(before, key);
        uint64_t number = row_number(old, column);
        bool is_known = row_knows(old, column);
        if (reads && !(is_known && sources[source].is_constant)) {
            is_known =
                kernel_read_number(collection->files, &number, "sys/devices/system/cpu/cpu%u/%s",
                                   (unsigned)key.major, sources[source].file);
        }
        if (is_known) {
            row_set(draft_row(collection->draft, &cpu_table, key), column, number);
        } else if (index == 0) {
            return false;
        }
    }
    return true;
}

static void collect(void *state, Collection *collection)
{
    Frequencies *frequencies = state;
    const int64_t now = collection->moment->uptime_nanoseconds;
    const bool reads = !collection->is_live || now >= frequencies->next_read_nanoseconds ||
                       snapshot_table(collection->previous, &cpu_table) == NULL;
    if (!draft_has(collection->draft, &cpu_table) || !(reads || frequencies->has_values)) {
        return;
    }
    const int64_t start = clock_thread_cpu_nanoseconds();
    const Table *cpus = draft_settle(collection->draft, &cpu_table);
    frequencies->has_values = false;
    for (size_t source = 0; source < LENGTH_OF(sources); source++) {
        frequencies->has_values |= fill_column(collection, cpus, source, reads);
    }
    if (reads) {
        const int64_t rest = REST_PER_COST * (clock_thread_cpu_nanoseconds() - start);
        frequencies->next_read_nanoseconds =
            now + (frequencies->has_values ? MIN(rest, longest_rest_nanoseconds)
                                           : longest_rest_nanoseconds);
    }
}

static void *open_frequencies(void)
{
    return NEW(Frequencies);
}

const Collector frequency_collector = {
    .name = "frequency",
    .tables = {&cpu_table},
    .open = open_frequencies,
    .collect = collect,
    .close = free,
};
