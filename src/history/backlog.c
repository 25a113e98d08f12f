#include "history/backlog.h"

// The ring starts with the snapshot before, so that the first packed one has its rates.
static void open_ring(Backlog *backlog)
{
    backlog->ring = ring_new((RingLimits){backlog->budget_bytes});
    backlog->ring_view = ring_store(backlog->ring);
    backlog->reader = history_new(backlog->ring_view, &(HistorySettings){.follows = true});
    backlog->has_read_ring = false;
    ring_append(backlog->ring, backlog->unpacked[backlog->unpacked_count - 1]);
}

static void close_ring(Backlog *backlog)
{
    if (backlog->ring != NULL) {
        history_free(backlog->reader);
        backlog->ring_view->close(backlog->ring_view);
        ring_release(backlog->ring);
        backlog->ring = NULL;
    }
}

void backlog_free(Backlog *backlog)
{
    while (backlog->unpacked_count > 0) {
        snapshot_release(backlog->unpacked[--backlog->unpacked_count]);
    }
    close_ring(backlog);
}

void backlog_add(Backlog *backlog, const Snapshot *snapshot)
{
    if (backlog->ring == NULL && backlog->unpacked_count < BACKLOG_UNPACKED) {
        backlog->unpacked[backlog->unpacked_count++] = snapshot_retain(snapshot);
        return;
    }
    if (backlog->ring == NULL) {
        open_ring(backlog);
    }
    ring_append(backlog->ring, snapshot);
    backlog->packed_count++;
}

static const Snapshot *take_packed(Backlog *backlog)
{
    // Only while the ring has given up nothing is its first snapshot the one before.
    if (!backlog->has_read_ring &&
        backlog->ring_view->volume(backlog->ring_view, 0).extent.begin == 0) {
        history_next(backlog->reader);
    }
    backlog->has_read_ring = true;
    const Entry *entry = history_next(backlog->reader);
    if (entry != NULL) {
        backlog->packed_count--;
        return snapshot_retain(entry->snapshot);
    }
    backlog->lost_count += backlog->packed_count;
    backlog->packed_count = 0;
    close_ring(backlog);
    return NULL;
}

const Snapshot *backlog_take(Backlog *backlog)
{
    if (backlog->unpacked_count == 0) {
        return backlog->ring != NULL ? take_packed(backlog) : NULL;
    }
    const Snapshot *oldest = backlog->unpacked[0];
    memmove(backlog->unpacked, backlog->unpacked + 1,
            --backlog->unpacked_count * sizeof *backlog->unpacked);
    return oldest;
}
