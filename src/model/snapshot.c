#include "model/snapshot.h"

#include <stdlib.h>

struct Snapshot {
    atomic_uint references;
    Moment moment;
    const Table *tables[TABLE_COUNT];
};

bool moment_continues(const Moment *before, const Moment *now)
{
    return !now->is_baseline && before->boot_id == now->boot_id &&
           before->uptime_nanoseconds <= now->uptime_nanoseconds;
}

Snapshot *snapshot_new(const Moment *moment)
{
    Snapshot *snapshot = NEW(Snapshot);
    atomic_init(&snapshot->references, 1);
    snapshot->moment = *moment;
    return snapshot;
}

const Snapshot *snapshot_retain(const Snapshot *snapshot)
{
    if (snapshot != NULL) {
        atomic_fetch_add_explicit(&((Snapshot *)snapshot)->references, 1, memory_order_relaxed);
    }
    return snapshot;
}

void snapshot_release(const Snapshot *snapshot)
{
    Snapshot *owned = (Snapshot *)snapshot;
    if (snapshot == NULL || atomic_fetch_sub(&owned->references, 1) != 1) {
        return;
    }
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (snapshot->tables[id] != NULL) {
            table_release(snapshot->tables[id]);
        }
    }
    free(owned);
}

void snapshot_put(Snapshot *snapshot, const Table *table)
{
    table_release(snapshot->tables[table->type->id]);
    snapshot->tables[table->type->id] = table;
}

void snapshot_share(Snapshot *snapshot, const Snapshot *source, TableSet tables)
{
    for (size_t id = 0; source != NULL && id < TABLE_COUNT; id++) {
        const Table *table = source->tables[id];
        if (table != NULL && snapshot->tables[id] == NULL &&
            (tables & table_bit(table->type)) != 0) {
            snapshot->tables[id] = table_retain(table);
        }
    }
}

const Moment *snapshot_moment(const Snapshot *snapshot)
{
    return &snapshot->moment;
}

const Table *snapshot_table(const Snapshot *snapshot, const TableType *type)
{
    return snapshot_table_with_id(snapshot, type->id);
}

const Table *const *snapshot_tables(const Snapshot *snapshot)
{
    return snapshot->tables;
}

const Table *snapshot_table_with_id(const Snapshot *snapshot, size_t id)
{
    return snapshot != NULL ? snapshot->tables[id] : NULL;
}
