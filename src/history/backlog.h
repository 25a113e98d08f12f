// Snapshots that wait to be written, first in and first out, in bounded memory. It has no lock.
//
// A few wait as they are. More are packed into a ring, which holds hours of them and then gives up
// the oldest.
#pragma once

#include "history/history.h"

enum { BACKLOG_UNPACKED = 4 };

// It starts zeroed but for the budget.
typedef struct Backlog {
    size_t budget_bytes;
    const Snapshot *unpacked[BACKLOG_UNPACKED];
    size_t unpacked_count;

    Ring *ring; // NULL while nothing is packed
    Store *ring_view;
    History *reader;
    bool has_read_ring;
    size_t packed_count; // those that the ring gave up count until the rest is taken

    size_t lost_count; // the owner resets it
} Backlog;

void backlog_free(Backlog *backlog);
void backlog_add(Backlog *backlog, const Snapshot *snapshot);
// The oldest one, which the caller releases, or NULL.
const Snapshot *backlog_take(Backlog *backlog);
