#include "history/codec/probe_pace.h"

#include "base/clock.h"
#include "tables/catalog.h"
#include "tables/probes/probe.h"

enum {
    ROWS_PER_SECOND = 100,
    // Every key frame repeats the results. Larger ones are not recorded at all.
    MOST_ROWS = 4000,
};

// Tables of counters are left alone: their rates need every read.
static TableSet paced_tables(void)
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

const Snapshot *probe_pace_apply(ProbePace *pace, const Snapshot *recorded,
                                 const Snapshot *snapshot)
{
    const Table *runs = snapshot_table(snapshot, &probe_table);
    if (runs == NULL) {
        return snapshot_retain(snapshot);
    }
    const TableSet paced = paced_tables();
    const int64_t rows = count_rows(snapshot, paced);
    const int64_t now = snapshot_moment(snapshot)->uptime_nanoseconds;
    const bool goes_on = are_same_runs(snapshot_table(recorded, &probe_table), runs);
    if (rows <= MOST_ROWS && (!goes_on || now >= pace->due_nanoseconds)) {
        pace->due_nanoseconds = now + rows * NANOSECONDS_PER_SECOND / ROWS_PER_SECOND;
        return snapshot_retain(snapshot);
    }
    Snapshot *copy = snapshot_new(snapshot_moment(snapshot));
    snapshot_share(copy, snapshot, ~paced);
    snapshot_share(copy, goes_on ? recorded : NULL, paced);
    return copy;
}
