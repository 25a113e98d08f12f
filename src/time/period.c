#include "time/period.h"

#include "model/sample_parts.h"
#include "tables/filesystem.h"
#include "tables/irq.h"
#include "tables/socket.h"
#include "tables/task.h"
#include "tables/tcp_traffic.h"

#include <stdlib.h>

static constexpr size_t BRIEF_PROCESSES_KEPT_APART = 8;
static constexpr size_t LEAST_PROCESSES_TO_POOL = 256;

// No process has pid 0.
static const Key pool_key = {0, 0};

typedef struct PeriodTable {
    KeyMap sums;
    Sum total;
    double seconds;
} PeriodTable;

struct Period {
    PeriodSettings settings;
    PeriodTable tables[TABLE_COUNT];
    size_t count;
    double seconds;
    Sum pool;
    size_t processes_after_pooling;
};

typedef ARRAY_OF(Sum *) SumList;

TableSet bulky_tables(void)
{
    return table_bit(&thread_table) | table_bit(&socket_table) | table_bit(&tcp_traffic_table) |
           table_bit(&open_file_table) | table_bit(&irq_cpu_table);
}

Period *period_new(PeriodSettings settings)
{
    Period *period = NEW(Period);
    period->settings = settings;
    return period;
}

static void free_sum(void *sum)
{
    sum_free(sum);
    free(sum);
}

void period_empty(Period *period)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        key_map_free(&period->tables[id].sums, free_sum);
        sum_free(&period->tables[id].total);
    }
    sum_free(&period->pool);
    *period = (Period){period->settings};
}

void period_free(Period *period)
{
    if (period != NULL) {
        period_empty(period);
        free(period);
    }
}

bool is_pool(const Reading *process)
{
    return key_equals(process->now->key, pool_key);
}

static uint64_t run_time_of(const Sum *process)
{
    return row_number(process->rise, TASK_RUN_TIME);
}

static int compare_run_times(const void *left, const void *right)
{
    return COMPARE(run_time_of(*(Sum *const *)right), run_time_of(*(Sum *const *)left));
}

static void pool_brief_processes(Period *period, const Sample *latest)
{
    KeyMap *sums = &period->tables[process_table.id].sums;
    SumList brief = {};
    size_t cursor = 0;
    for (Sum *sum; (sum = key_map_next(sums, &cursor)) != NULL;) {
        if (run_time_of(sum) == row_number(sum->now, TASK_RUN_TIME) &&
            sample_find(latest, &process_table, sum->now->key) == NULL) {
            ARRAY_PUSH(&brief, sum);
        }
    }
    ARRAY_SORT(&brief, compare_run_times);
    for (size_t rank = BRIEF_PROCESSES_KEPT_APART; rank < brief.count; rank++) {
        Sum *sum = key_map_remove(sums, brief.items[rank]->now->key);
        const Reading process = sum_finish(sum, latest);
        if (period->pool.now == NULL) {
            sum_begin(&period->pool, &process_table, pool_key);
        }
        sum_add_member(&period->pool, &process);
        reading_release(&process);
        free(sum);
    }
    free(brief.items);
    period->processes_after_pooling = sums->count;
}

static void add_table(PeriodTable *table, const Readings *rows, const Reading *total)
{
    table->seconds += rows->seconds;
    for (size_t index = 0; index < rows->moved_count; index++) {
        const Reading *reading = moved_reading(rows, index);
        Sum *sum = key_map_get_or_add(&table->sums, reading->now->key, sizeof *sum);
        sum_add_later(sum, reading, rows->seconds);
    }
    if (total != NULL) {
        sum_add_later(&table->total, total, rows->seconds);
    }
}

void period_add(Period *period, const Sample *sample)
{
    period->count++;
    period->seconds += sample_seconds(sample);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *type = all_tables[id];
        const Readings *rows = sample_table(sample, type);
        if (readings_are_fresh(rows) && (period->settings.latest_only & table_bit(type)) == 0) {
            add_table(&period->tables[id], rows, sample_total(sample, type));
        }
    }
    if (period->settings.pools_brief_processes &&
        sample_table(sample, &process_table)->is_present &&
        period->tables[process_table.id].sums.count >
            2 * period->processes_after_pooling + LEAST_PROCESSES_TO_POOL) {
        pool_brief_processes(period, sample);
    }
}

size_t period_count(const Period *period)
{
    return period->count;
}

double period_seconds(const Period *period)
{
    return period->seconds;
}

Sample *period_finish(Period *period, const Sample *last)
{
    Sample *sample = sample_blank(sample_moment(last), period->seconds);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        PeriodTable *table = &period->tables[id];
        TableSums sums = {all_tables[id], table->seconds, table->total};
        size_t cursor = 0;
        for (Sum *sum; (sum = key_map_next(&table->sums, &cursor)) != NULL;) {
            ARRAY_PUSH(&sums.rows, *sum);
        }
        if (sums.type == &process_table && period->pool.now != NULL) {
            ARRAY_PUSH(&sums.rows, period->pool);
        }
        key_map_free(&table->sums, free);
        sample_put_sums(sample, &sums, last);
    }
    *period = (Period){period->settings};
    return sample;
}
