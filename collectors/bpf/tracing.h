// A collector of one table that a BPF program counts for. The program is loaded when the table is
// first wanted, and everything is freed when it no longer is. Rows that stay idle are retired.
#pragma once

#include "base/error.h"
#include "collectors/bpf/owner_layout.h"
#include "collectors/collector.h"

typedef struct Tracing Tracing;

typedef struct Tracer {
    const TableType *table;
    // Returns the program's state, or NULL with `error` and errno set. NULL itself without libbpf.
    void *(*start)(Collection *collection, Error *error);
    // Adds what has been counted since the last time, through tracing_row().
    void (*read)(void *program, Tracing *tracing, Collection *collection);
    void (*stop)(void *program);
} Tracer;

// For the members of a Collector.
void *tracing_open(const Tracer *tracer);
void tracing_collect(void *state, Collection *collection);
void tracing_stop(void *state);
void tracing_close(void *state);

// A row that is active in this read, to write to. A new one has its counters at 0, and no more.
Row *tracing_row(Tracing *tracing, Key key);

// 0 where it is unknown.
static inline uint32_t owner_pid(const OwnerProcess *owner)
{
    return owner->id & ((1U << OWNER_PID_BITS) - 1);
}

// Fills the four columns from `pid` on: pid, start time, parent and name.
void row_set_owner(Row *row, ColumnId pid, const OwnerProcess *owner);
