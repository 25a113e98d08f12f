#include "collectors/nfs/silence.h"

#include "tables/filesystem.h"
#include "tables/nfs.h"

// The threads that have been blocked for a whole interval.
typedef struct StuckThreads {
    bool are_surely_here;
    bool are_probably_here;
    bool may_be_here;
} StuckThreads;

static StuckThreads find_stuck(const BlockedThreads *threads, dev_t device)
{
    StuckThreads stuck = {};
    for (size_t index = 0; index < threads->count; index++) {
        const BlockedThread *thread = &threads->items[index];
        const bool is_here = thread->is_stuck && thread->device == device;
        stuck.are_surely_here |= is_here && thread->is_certain;
        stuck.are_probably_here |= is_here;
        stuck.may_be_here |=
            is_here || (thread->is_stuck && thread->is_in_nfs && thread->device == 0);
    }
    return stuck;
}

// The filesystem table's question about the size. An error ends no silence, since that is how a
// soft mount gives up, but neither does it begin one.
static bool is_being_asked(const Row *filesystem, bool was_silent)
{
    return row_knows(filesystem, FILESYSTEM_SILENT_SINCE) &&
           (was_silent || !row_knows(filesystem, FILESYSTEM_REFUSAL));
}

static bool is_awaited(const NfsMount *mount, const NfsMount *before, const NfsDemand *demand)
{
    const uint64_t device = mount->row->key.major;
    const Row *filesystem = table_find_last(demand->filesystems, device);
    const StuckThreads stuck = find_stuck(demand->threads, (dev_t)device);
    const bool was_silent = row_knows(before->row, NFS_SILENT_SINCE);
    if (stuck.are_surely_here || is_being_asked(filesystem, was_silent)) {
        return true;
    }
    if (mount->traffic.replies != before->traffic.replies) {
        return false;
    }
    // A guess at the mount has to do for one that the filesystem table does not ask.
    return mount->traffic.sends != before->traffic.sends ||
           (stuck.are_probably_here && filesystem == NULL) ||
           (stuck.may_be_here && (was_silent || demand->has_one_server));
}

void silence_judge(const NfsMount *mount, const NfsMount *before, const NfsDemand *demand)
{
    before = before != NULL ? before : mount;
    if (!row_knows(mount->row, NFS_OPERATIONS) ||
        mount->traffic.answered_bytes != before->traffic.answered_bytes ||
        !is_awaited(mount, before, demand)) {
        return;
    }
    row_set_signed(mount->row, NFS_SILENT_SINCE,
                   row_knows(before->row, NFS_SILENT_SINCE)
                       ? row_signed(before->row, NFS_SILENT_SINCE)
                       : demand->now_milliseconds);
}
