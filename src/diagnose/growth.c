#include "diagnose/growth.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "diagnose/processes.h"
#include "tables/cgroup.h"
#include "tables/filesystem.h"
#include "tables/memory.h"
#include "tables/system_limits.h"
#include "tables/task.h"

#include <stdlib.h>

// A gain of fewer descriptors, tasks or inodes is chance.
static constexpr double LEAST_COUNT_GAIN = 8;

enum { MAX_GAUGE_COLUMNS = 3 };

typedef struct GaugeType {
    const TableType *table;
    const Field *field;
    size_t column_count;
    ColumnId columns[MAX_GAUGE_COLUMNS]; // it stands still while these do
    const Field *ceiling;                // optional: it is followed only in rows that know this
} GaugeType;

// clang-format off
static const GaugeType gauge_types[GAUGE_COUNT] = {
    [GAUGE_PROCESS_MEMORY]  = {&process_table, &task_own_bytes, 2, {TASK_RESIDENT, TASK_SWAP}},
    [GAUGE_PROCESS_FILES]   = {&process_table, &task_open_files, 1, {TASK_OPEN_FILES}},
    [GAUGE_PROCESS_THREADS] = {&process_table, &task_threads, 1, {TASK_THREADS}},
    [GAUGE_CGROUP_MEMORY]   = {&cgroup_table, &cgroup_held_bytes, 3, {CGROUP_ANONYMOUS, CGROUP_SHARED, CGROUP_KERNEL},
                               &cgroup_memory_limit_bytes},
    [GAUGE_CGROUP_TASKS]    = {&cgroup_table, &cgroup_pids, 1, {CGROUP_PIDS}, &cgroup_pids_max},
    [GAUGE_KERNEL_MEMORY]   = {&memory_table, &memory_slab_unreclaimable_bytes, 1, {MEMORY_SLAB}},
    [GAUGE_MACHINE_MEMORY]  = {&memory_table, &memory_used_bytes, 1, {MEMORY_AVAILABLE}},
    [GAUGE_MACHINE_FILES]   = {&limits_table, &limits_files, 1, {LIMITS_FILES}},
    [GAUGE_MACHINE_TASKS]   = {&limits_table, &limits_pids, 1, {LIMITS_TASKS}},
    [GAUGE_CONNTRACK]       = {&limits_table, &limits_conntrack, 1, {LIMITS_CONNTRACK}},
    [GAUGE_SPACE]           = {&filesystem_table, &filesystem_used_bytes, 1, {FILESYSTEM_USED}},
    [GAUGE_INODES]          = {&filesystem_table, &filesystem_inodes_used, 1, {FILESYSTEM_INODES_USED}},
};
// clang-format on

typedef struct GaugeHistory {
    Key row;
    FloorHistory floor;
    int64_t changed_nanoseconds;
    int64_t judged_nanoseconds;
} GaugeHistory;

double gauge_level(Gauge gauge, const Reading *row)
{
    return gauge == GAUGE_PROCESS_MEMORY ? process_footprint(row)
                                         : reading_number(row, gauge_types[gauge].field);
}

bool gauge_is_in_bytes(Gauge gauge)
{
    return gauge_types[gauge].field->unit == UNIT_BYTES;
}

const Reading *growing_row(const Growing *growing, const Sample *sample)
{
    return sample_find(sample, gauge_types[growing->gauge].table, growing->row);
}

const Growing *growth_find(const Growth *growth, Gauge gauge, const Reading *row)
{
    for (size_t index = 0; row != NULL && index < growth->growing.count; index++) {
        const Growing *growing = &growth->growing.items[index];
        if (growing->gauge == gauge && key_equals(growing->row, row->now->key)) {
            return growing;
        }
    }
    return NULL;
}

static bool may_have_changed(const GaugeType *type, const Reading *row)
{
    for (size_t index = 0; row->before != NULL && index < type->column_count; index++) {
        if (row->now->cells[type->columns[index]].number !=
            row->before->cells[type->columns[index]].number) {
            return type->ceiling == NULL || reading_knows(row, type->ceiling);
        }
    }
    return false;
}

// NULL if the level is as it was.
static GaugeHistory *extend_history(KeyMap *histories, const Reading *row, double level)
{
    const int64_t now = sample_moment(row->sample)->uptime_nanoseconds;
    GaugeHistory *history = key_map_get(histories, row->now->key);
    double rest_seconds = 0;
    if (history == NULL) {
        history = NEW(GaugeHistory);
        history->row = row->now->key;
        key_map_put(histories, history->row, history);
    } else if (level == history->floor.latest) {
        return NULL;
    } else {
        rest_seconds = seconds_from_nanoseconds(now - history->changed_nanoseconds) - row->seconds;
    }
    floor_history_add(&history->floor, level, row->seconds,
                      rest_seconds > row->seconds / 2 ? rest_seconds : 0);
    history->changed_nanoseconds = now;
    return history;
}

static void follow(Growth *growth, Gauge gauge, const Reading *row, const Thresholds *limit)
{
    const double level = gauge_level(gauge, row);
    if (isnan(level) || (row->now->type == &process_table && has_ended(row))) {
        return;
    }
    GaugeHistory *history = extend_history(&growth->histories[gauge], row, level);
    const RiseTerms terms = {
        .least_gain = gauge_is_in_bytes(gauge)
                          ? fmin(limit->growth_bytes_per_s, limit->growth_bytes)
                          : fmin(LEAST_COUNT_GAIN, limit->growth_count),
        .least_seconds = fmax(limit->recent_seconds, 3 * sample_seconds(row->sample)),
        .settled_seconds = limit->growth_seconds,
    };
    if (history == NULL || !floor_may_rise(&history->floor, terms.least_gain,
                                           seconds_from_nanoseconds(history->changed_nanoseconds -
                                                                    history->judged_nanoseconds))) {
        return;
    }
    history->judged_nanoseconds = history->changed_nanoseconds;
    const Rise rise = floor_rise(&history->floor, terms);
    if (rise.per_second == 0) {
        return;
    }
    const Growing growing = {gauge, history->row, rise,
                             history->changed_nanoseconds +
                                 nanoseconds_from_seconds(rise.longest_pause_seconds)};
    const Growing *known = growth_find(growth, gauge, row);
    if (known != NULL) {
        growth->growing.items[known - growth->growing.items] = growing;
    } else {
        ARRAY_PUSH(&growth->growing, growing);
    }
}

static void free_history(void *history)
{
    floor_history_free(&((GaugeHistory *)history)->floor);
    free(history);
}

static void forget_rows_that_are_gone(Growth *growth, Gauge gauge, const Sample *sample)
{
    KeyMap *histories = &growth->histories[gauge];
    KeyMapSweep sweep = {histories};
    for (const GaugeHistory *history; (history = key_map_sweep_next(&sweep)) != NULL;) {
        if (sample_find(sample, gauge_types[gauge].table, history->row) == NULL) {
            free_history(key_map_sweep_remove(&sweep));
        }
    }
    growth->histories_after_sweep[gauge] = histories->count;
}

static void forget_what_stopped_growing(Growth *growth, const Sample *sample)
{
    size_t kept = 0;
    for (size_t index = 0; index < growth->growing.count; index++) {
        Growing growing = growth->growing.items[index];
        const double level = gauge_level(growing.gauge, growing_row(&growing, sample));
        if (growing.expires_nanoseconds >= sample_moment(sample)->uptime_nanoseconds &&
            !growing.has_fallen && !isnan(level)) {
            growing.has_fallen = level < growing.rise.lowest_level;
            growth->growing.items[kept++] = growing;
        }
    }
    growth->growing.count = kept;
}

static int compare_gauges(const void *left, const void *right)
{
    const Growing *first = left;
    const Growing *second = right;
    return first->gauge != second->gauge ? COMPARE(first->gauge, second->gauge)
                                         : key_compare(first->row, second->row);
}

void growth_update(Growth *growth, const Sample *sample, const Thresholds *limit)
{
    if (!sample_has_interval(sample)) {
        growth_clear(growth);
    }
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        const GaugeType *type = &gauge_types[gauge];
        const Readings *rows = sample_table(sample, type->table);
        if (!readings_are_fresh(rows)) {
            continue;
        }
        for (size_t index = 0; index < rows->moved_count; index++) {
            if (may_have_changed(type, moved_reading(rows, index))) {
                follow(growth, gauge, moved_reading(rows, index), limit);
            }
        }
        if (growth->histories[gauge].count > 2 * growth->histories_after_sweep[gauge]) {
            forget_rows_that_are_gone(growth, gauge, sample);
        }
    }
    forget_what_stopped_growing(growth, sample);
    ARRAY_SORT(&growth->growing, compare_gauges);
}

void growth_clear(Growth *growth)
{
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        key_map_free(&growth->histories[gauge], free_history);
    }
    free(growth->growing.items);
    *growth = (Growth){};
}
