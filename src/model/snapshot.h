// All raw values at one moment. A snapshot never changes once it is shared.
#pragma once

#include "model/table.h"

// When a snapshot was taken, and what is needed to interpret it on any machine.
struct Moment {
    int64_t wall_nanoseconds;
    int64_t uptime_nanoseconds; // 0 when unknown
    uint64_t boot_id;           // a hash of the kernel's; no rate spans two of them
    uint32_t ticks_per_second;  // never 0
    uint32_t page_bytes;
    bool is_baseline; // rates start here, and none ends here
};

// Whether a rate may span the two.
bool moment_continues(const Moment *before, const Moment *now);

typedef struct Snapshot Snapshot;

Snapshot *snapshot_new(const Moment *moment);
// Both take NULL.
const Snapshot *snapshot_retain(const Snapshot *snapshot);
void snapshot_release(const Snapshot *snapshot);

// Takes over the caller's reference to `table`.
void snapshot_put(Snapshot *snapshot, const Table *table);

// Shares those of the tables that `source` has and `snapshot` lacks. `source` may be NULL.
void snapshot_share(Snapshot *snapshot, const Snapshot *source, TableSet tables);

const Moment *snapshot_moment(const Snapshot *snapshot);
// NULL when the table was not collected, or the snapshot is NULL.
const Table *snapshot_table(const Snapshot *snapshot, const TableType *type);
// The same for all of them, by their ids. The snapshot must not be NULL.
const Table *const *snapshot_tables(const Snapshot *snapshot);
const Table *snapshot_table_with_id(const Snapshot *snapshot, size_t id);
