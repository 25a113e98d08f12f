#include "history/codec/pace.h"

#include "base/clock.h"
#include "tables/catalog.h"
#include "tables/collector.h"
#include "tables/probes/probe.h"

enum {
    ROWS_PER_SECOND = 100,
    // Every key frame repeats the results. Larger ones are not recorded at all.
    MOST_ROWS = 4000,
    SNAPSHOTS_PER_COST = 10,
};

// Tables of counters are left alone: their rates need every read.
static TableSet result_tables(void)
{
    TableSet tables = 0;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (all_tables[id]->from_probe && all_tables[id]->shape != TABLE_OF_ROWS) {
            tables |= table_bit(all_tables[id]);
        }
    }
    return tables;
}

static int64_t count_rows(const Snapshot *snapshot, TableSet tables)
{
    size_t count = 0;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if ((tables & table_bit(all_tables[id])) != 0) {
            count += table_count(snapshot_table_with_id(snapshot, id));
        }
    }
    return (int64_t)count;
}

static bool are_same_runs(const Table *before, const Table *now)
{
    static const ColumnId telling[] = {PROBE_NAME, PROBE_RUN_ID, PROBE_PID, PROBE_STATE};
    bool are_same = table_count(before) == table_count(now);
    for (size_t index = 0; are_same && index < table_count(now); index++) {
        for (size_t place = 0; place < LENGTH_OF(telling); place++) {
            are_same &=
                row_cell_equals(before->rows.items[index], now->rows.items[index], telling[place]);
        }
    }
    return are_same;
}

// The tables that a snapshot gives up, and those among them that it takes from the one before.
typedef struct Withheld {
    TableSet dropped;
    TableSet carried;
} Withheld;

static Withheld pace_results(RecordingPace *pace, const Snapshot *recorded,
                             const Snapshot *snapshot)
{
    const Table *runs = snapshot_table(snapshot, &probe_table);
    if (runs == NULL) {
        return (Withheld){};
    }
    const TableSet results = result_tables();
    const int64_t rows = count_rows(snapshot, results);
    const int64_t now = snapshot_moment(snapshot)->uptime_nanoseconds;
    const bool goes_on = are_same_runs(snapshot_table(recorded, &probe_table), runs);
    if (rows <= MOST_ROWS && (!goes_on || now >= pace->results_due_nanoseconds)) {
        pace->results_due_nanoseconds = now + rows * NANOSECONDS_PER_SECOND / ROWS_PER_SECOND;
        return (Withheld){};
    }
    return (Withheld){results, goes_on ? results : 0};
}

static bool differ_only_in_costs(const Table *before, const Table *now)
{
    bool is_alike = before != NULL && now != NULL && before->rows.count == now->rows.count;
    for (size_t index = 0; is_alike && index < now->rows.count; index++) {
        for (ColumnId column = 0; column < collector_table.column_count; column++) {
            is_alike &= column == COLLECTOR_CPU_TIME ||
                        row_cell_equals(before->rows.items[index], now->rows.items[index], column);
        }
    }
    return is_alike;
}

// These costs are a sixth of a quiet machine's deltas. Their sums stay exact.
static bool carries_costs(RecordingPace *pace, const Snapshot *recorded, const Snapshot *snapshot)
{
    const bool continues =
        recorded != NULL && moment_continues(snapshot_moment(recorded), snapshot_moment(snapshot));
    const bool carries = pace->paces_costs && continues && pace->has_cost_rates &&
                         pace->carried_costs + 1 < SNAPSHOTS_PER_COST &&
                         differ_only_in_costs(snapshot_table(recorded, &collector_table),
                                              snapshot_table(snapshot, &collector_table));
    pace->has_cost_rates = continues;
    pace->carried_costs = carries ? pace->carried_costs + 1 : 0;
    return carries;
}

const Snapshot *recording_pace_apply(RecordingPace *pace, const Snapshot *recorded,
                                     const Snapshot *snapshot)
{
    const Withheld results = pace_results(pace, recorded, snapshot);
    const TableSet costs =
        carries_costs(pace, recorded, snapshot) ? table_bit(&collector_table) : 0;
    if ((results.dropped | costs) == 0) {
        return snapshot_retain(snapshot);
    }
    Snapshot *copy = snapshot_new(snapshot_moment(snapshot));
    snapshot_share(copy, snapshot, ~(results.dropped | costs));
    snapshot_share(copy, recorded, results.carried | costs);
    return copy;
}
