// The next snapshot while it is being filled. Rows that come out as they were are shared with the
// previous snapshot, so everything downstream tells "unchanged" by comparing two pointers.
//
// A table is either written afresh (rows that are not mentioned are gone), amended (they stay), or
// carried over whole. One that is not touched is absent.
#pragma once

#include "model/snapshot.h"

typedef struct Draft Draft;

// `previous` may be NULL.
Draft *draft_new(const Snapshot *previous, const Moment *moment);
// Frees the draft.
Snapshot *draft_finish(Draft *draft);

// The read time of the tables that are begun from now on. At first it is the moment's uptime.
void draft_set_read_time(Draft *draft, int64_t uptime_nanoseconds);
// That of a table which has been begun.
int64_t draft_read_time(const Draft *draft, const TableType *type);

// Begins a table afresh, so that it is there even with no rows. Does nothing once begun.
void draft_begin(Draft *draft, const TableType *type);
// Begins a table from its previous rows. Does nothing once begun.
void draft_amend(Draft *draft, const TableType *type);
// Keeps the previous table with its read time, for a collector that sits this snapshot out.
// The table must not be written to afterwards.
void draft_carry(Draft *draft, const TableType *type);
// Whether the table has been begun or amended in this draft.
bool draft_has(const Draft *draft, const TableType *type);

// The row to write to, the same one each time; it begins the table. A row is blank at first,
// except in an amended table, where it starts as a copy of the previous one.
Row *draft_row(Draft *draft, const TableType *type, Key key);
// The same for a TABLE_OF_ONE.
Row *draft_only_row(Draft *draft, const TableType *type);
// Sets a whole row that the caller has built and will not change again.
void draft_put(Draft *draft, const Row *row);
// The same for a row that the caller goes on changing.
void draft_put_copy(Draft *draft, const Row *row);
void draft_remove(Draft *draft, const TableType *type, Key key);

// The row as it stands in this draft, without touching it. NULL if there is none.
const Row *draft_peek(const Draft *draft, const TableType *type, Key key);
// The whole table as it stands, for a collector that builds on another's rows. NULL if absent.
// The table can still be written to, but earlier draft_row pointers into it end here.
const Table *draft_settle(Draft *draft, const TableType *type);
