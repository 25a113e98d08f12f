// Each NFS mount, who waits for it, and whether its server answers.
#include "tables/nfs.h"
#include "collectors/nfs/silence.h"
#include "tables/filesystem.h"

#include <stdlib.h>

typedef struct NfsCollector {
    NfsMountReader reader;
    WaiterSearch *search; // NULL until there is a mount
    KeyMap mounts;        // as last read
} NfsCollector;

// A mount of it, or NULL where there are several.
static const NfsMount *only_server(const KeyMap *mounts)
{
    size_t cursor = 0;
    const NfsMount *first = key_map_next(mounts, &cursor);
    for (const NfsMount *each; (each = key_map_next(mounts, &cursor)) != NULL;) {
        if (!row_cell_equals(first->row, each->row, NFS_SERVER)) {
            return NULL;
        }
    }
    return first;
}

static void publish_waiters(Draft *draft, const KeyMap *mounts, const BlockedThreads *threads)
{
    const NfsMount *of_only_server = only_server(mounts);
    for (size_t index = 0; index < threads->count; index++) {
        const BlockedThread *thread = &threads->items[index];
        const NfsMount *mount = key_map_get(mounts, (Key){thread->device});
        if (mount == NULL && !thread->is_in_nfs) {
            continue;
        }
        const Key key = {(uint64_t)thread->task.pid, (uint64_t)thread->task.tid};
        Row *row = draft_row(draft, &nfs_waiter_table, key);
        row_set_many(row, NFS_WAITER_PID, (uint64_t[]){key.major, key.minor}, 2);
        const NfsMount *of_server = mount != NULL ? mount : of_only_server;
        if (of_server != NULL) {
            row_set_string(row, NFS_WAITER_SERVER, row_text(of_server->row, NFS_SERVER));
        }
        if (mount != NULL) {
            row_set_string(row, NFS_WAITER_MOUNT, row_text(mount->row, NFS_MOUNT));
        }
    }
}

static void publish(NfsCollector *state, Collection *collection, const KeyMap *mounts)
{
    state->search = state->search != NULL ? state->search : waiter_search_new();
    const NfsDemand demand = {
        .threads = waiter_search_run(state->search, collection),
        .filesystems = draft_settle(collection->draft, &filesystem_table),
        .has_one_server = only_server(mounts) != NULL,
        .now_milliseconds = collection->moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND,
    };
    size_t cursor = 0;
    for (const NfsMount *mount; (mount = key_map_next(mounts, &cursor)) != NULL;) {
        silence_judge(mount, key_map_get(&state->mounts, mount->row->key), &demand);
        draft_put_copy(collection->draft, mount->row);
    }
    publish_waiters(collection->draft, mounts, demand.threads);
    if (state->reader.namespaces.has_gaps) {
        collection_partial(collection, "nfs: the mounts of other users' containers are hidden");
        collection_advise_root(collection, "run as root", "add CAP_SYS_PTRACE");
    }
}

static void collect(void *opened, Collection *collection)
{
    NfsCollector *state = opened;
    draft_begin(collection->draft, &nfs_table);
    draft_begin(collection->draft, &nfs_waiter_table);
    const KeyMap mounts = nfs_mounts_read(&state->reader, collection);
    if (mounts.count > 0) {
        publish(state, collection, &mounts);
    }
    nfs_mounts_free(&state->mounts);
    state->mounts = mounts;
}

static void *open_nfs(void)
{
    return NEW(NfsCollector);
}

static void close_nfs(void *opened)
{
    NfsCollector *state = opened;
    nfs_mount_reader_free(&state->reader);
    waiter_search_free(state->search);
    nfs_mounts_free(&state->mounts);
    free(state);
}

const Collector nfs_collector = {
    .name = "nfs",
    .tables = {&nfs_table, &nfs_waiter_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_nfs,
    .collect = collect,
    .close = close_nfs,
};
