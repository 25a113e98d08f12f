// The NFS mounts of usetop's namespace, and then those that only others have. Nothing is read while
// the kernel has no NFS client.
#include "tables/nfs.h"
#include "collectors/nfs/namespaces.h"
#include "collectors/nfs/silence.h"
#include "collectors/reading/kernel_files.h"
#include "tables/filesystem.h"

#include <errno.h>
#include <stdlib.h>

static const int64_t client_check_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef struct NfsCollector {
    bool has_client;
    int64_t next_check_nanoseconds;
    Mounts own_mounts;
    bool has_own_nfs;
    NfsNamespaces namespaces;
    WaiterSearch *search; // NULL until there is a mount
    KeyMap mounts;        // an NfsMount by its row's key
} NfsCollector;

// One namespace's turn.
typedef struct MountView {
    const Mounts *mounts;
    pid_t pid; // 0 for usetop's own
    KeyMap *found;
} MountView;

static void free_mount(void *value)
{
    NfsMount *mount = value;
    row_release(mount->row);
    free(mount);
}

static bool has_client(NfsCollector *state, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (!collection->is_live) {
        return kernel_path_exists(collection->files, "proc/self/mountstats") ||
               kernel_path_exists(collection->files, "proc/1/mountstats");
    }
    if (!state->has_client && now >= state->next_check_nanoseconds) {
        state->has_client = kernel_path_exists(collection->files, "proc/fs/nfsfs");
        state->next_check_nanoseconds = now + client_check_nanoseconds;
    }
    return state->has_client;
}

// Only mountinfo tells which mounts are one filesystem. A sysroot may lack it.
static Mount mount_of(const MountView *view, const NfsEntry *entry)
{
    for (size_t index = 0; index < view->mounts->list.count; index++) {
        const Mount *mount = &view->mounts->list.items[index];
        if (is_nfs_type(mount->type) && strcmp(mount->point, entry->point) == 0 &&
            strcmp(mount->source, entry->source) == 0) {
            return *mount;
        }
    }
    return (Mount){.device = span_hash(span_of(entry->source)) | 1ULL << 62,
                   .source = entry->source,
                   .options = ""};
}

// Of several mounts of one filesystem, the shortest path in the first namespace names it.
static void take_entry(const MountView *view, const NfsEntry *entry)
{
    const Mount mount = mount_of(view, entry);
    const Key key = {mount.device};
    NfsMount *known = key_map_get(view->found, key);
    if (known == NULL) {
        known = NEW(NfsMount);
        known->row = row_new(&nfs_table, key);
        known->traffic = mountstats_fill(entry, known->row);
        key_map_put(view->found, key, known);
    } else if (row_signed(known->row, NFS_SEEN_BY) != view->pid ||
               strlen(row_text(known->row, NFS_MOUNT)) <= strlen(entry->point)) {
        return;
    }
    Span export;
    row_set_string(known->row, NFS_MOUNT, entry->point);
    row_set_text(known->row, NFS_SERVER, nfs_server_of(&mount, &export));
    row_set_text(known->row, NFS_EXPORT, export);
    if (view->pid != 0) {
        row_set_signed(known->row, NFS_SEEN_BY, view->pid);
    }
}

static void take_entries(const MountView *view, Span text)
{
    char *copy = copy_string(text.bytes);
    char *rest = copy;
    for (NfsEntry entry; mountstats_take_entry(&rest, &entry);) {
        take_entry(view, &entry);
    }
    free(copy);
}

static bool lists_nfs(const Mounts *mounts)
{
    for (size_t index = 0; index < mounts->list.count; index++) {
        if (is_nfs_type(mounts->list.items[index].type)) {
            return true;
        }
    }
    return false;
}

static void read_own(NfsCollector *state, Collection *collection, KeyMap *found)
{
    if (mounts_refresh(&state->own_mounts, collection)) {
        state->has_own_nfs = !collection->is_live || lists_nfs(&state->own_mounts);
    }
    if (!collection->is_live) {
        collection->status = (CollectorStatus){COLLECTOR_OK};
    }
    Span text;
    if (!state->has_own_nfs) {
        return;
    }
    if (kernel_read(collection->files, &text, "proc/self/mountstats") ||
        (errno == ENOENT && kernel_read(collection->files, &text, "proc/1/mountstats"))) {
        take_entries(&(MountView){&state->own_mounts, 0, found}, text);
    } else {
        collection_fail(collection, errno, "/proc/self/mountstats");
    }
}

// False if any of those processes has ended.
static bool read_others(const NfsNamespaces *namespaces, KernelFiles *files, KeyMap *found)
{
    bool are_all_there = true;
    for (size_t index = 0; index < namespaces->pids.count; index++) {
        const pid_t pid = namespaces->pids.items[index];
        Mounts mounts = {};
        mounts_read_of_process(&mounts, files, pid);
        Span text;
        if (mounts.list.count > 0 && kernel_read(files, &text, "proc/%d/mountstats", pid)) {
            take_entries(&(MountView){&mounts, pid, found}, text);
        } else {
            are_all_there = false;
        }
        mounts_free(&mounts);
    }
    return are_all_there;
}

static KeyMap read_mounts(NfsCollector *state, Collection *collection)
{
    KeyMap found = {};
    read_own(state, collection, &found);
    nfs_namespaces_refresh(&state->namespaces, collection, &state->own_mounts);
    if (!read_others(&state->namespaces, collection->files, &found)) {
        state->namespaces.pace = (Pace){};
        nfs_namespaces_refresh(&state->namespaces, collection, &state->own_mounts);
        read_others(&state->namespaces, collection->files, &found);
    }
    return found;
}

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
    if (state->namespaces.has_gaps) {
        collection_partial(collection, "nfs: the mounts of other users' containers are hidden");
        collection_advise_root(collection, "run as root", "add CAP_SYS_PTRACE");
    }
}

static void collect(void *opened, Collection *collection)
{
    NfsCollector *state = opened;
    draft_begin(collection->draft, &nfs_table);
    draft_begin(collection->draft, &nfs_waiter_table);
    const KeyMap mounts =
        has_client(state, collection) ? read_mounts(state, collection) : (KeyMap){};
    if (mounts.count > 0) {
        publish(state, collection, &mounts);
    }
    key_map_free(&state->mounts, free_mount);
    state->mounts = mounts;
}

static void *open_nfs(void)
{
    return NEW(NfsCollector);
}

static void close_nfs(void *opened)
{
    NfsCollector *state = opened;
    mounts_free(&state->own_mounts);
    nfs_namespaces_free(&state->namespaces);
    waiter_search_free(state->search);
    key_map_free(&state->mounts, free_mount);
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
