#include "collectors/nfs/mount_reader.h"

#include "collectors/reading/kernel_files.h"
#include "tables/nfs.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const int64_t client_check_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef struct NamespaceTurn {
    const Mounts *mounts;
    pid_t pid; // 0 for usetop's own
    KeyMap *found;
} NamespaceTurn;

static void free_mount(void *value)
{
    NfsMount *mount = value;
    row_release(mount->row);
    free(mount);
}

void nfs_mounts_free(KeyMap *mounts)
{
    key_map_free(mounts, free_mount);
}

void nfs_mount_reader_free(NfsMountReader *reader)
{
    nfs_namespaces_free(&reader->namespaces);
}

static bool has_client(NfsMountReader *reader, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (!collection->is_live) {
        return kernel_path_exists(collection->files, "proc/self/mountstats") ||
               kernel_path_exists(collection->files, "proc/1/mountstats");
    }
    if (!reader->has_client && now >= reader->next_check_nanoseconds) {
        reader->has_client = kernel_path_exists(collection->files, "proc/fs/nfsfs");
        reader->next_check_nanoseconds = now + client_check_nanoseconds;
    }
    return reader->has_client;
}

// Only mountinfo tells which mounts are one filesystem. A sysroot may lack it.
static Mount mount_of(const NamespaceTurn *turn, const NfsEntry *entry)
{
    for (size_t index = 0; index < turn->mounts->list.count; index++) {
        const Mount *mount = &turn->mounts->list.items[index];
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
static void take_entry(const NamespaceTurn *turn, const NfsEntry *entry)
{
    const Mount mount = mount_of(turn, entry);
    const Key key = {mount.device};
    NfsMount *known = key_map_get(turn->found, key);
    if (known == NULL) {
        known = NEW(NfsMount);
        known->row = row_new(&nfs_table, key);
        known->traffic = mountstats_fill(entry, known->row);
        key_map_put(turn->found, key, known);
    } else if (row_signed(known->row, NFS_SEEN_BY) != turn->pid ||
               strlen(row_text(known->row, NFS_MOUNT)) <= strlen(entry->point)) {
        return;
    }
    Span export;
    row_set_string(known->row, NFS_MOUNT, entry->point);
    row_set_text(known->row, NFS_SERVER, nfs_server_of(&mount, &export));
    row_set_text(known->row, NFS_EXPORT, export);
    if (turn->pid != 0) {
        row_set_signed(known->row, NFS_SEEN_BY, turn->pid);
    }
}

static void take_entries(const NamespaceTurn *turn, Span text)
{
    char *copy = copy_string(text.bytes);
    char *rest = copy;
    for (NfsEntry entry; mountstats_take_entry(&rest, &entry);) {
        take_entry(turn, &entry);
    }
    free(copy);
}

static bool lists_nfs(const Mounts *mounts, size_t first)
{
    for (size_t index = first; index < mounts->list.count; index++) {
        if (is_nfs_type(mounts->list.items[index].type)) {
            return true;
        }
    }
    return false;
}

// File capabilities close usetop's own file to it, and a sysroot may have only that of init.
static bool read_own_file(const Collection *collection, Span *text)
{
    return kernel_read(collection->files, text, "proc/self/mountstats") ||
           kernel_read(collection->files, text, "proc/%d/mountstats",
                       collection->is_live ? getppid() : 1);
}

static void read_own(NfsMountReader *reader, Collection *collection, const Mounts *own,
                     KeyMap *found)
{
    size_t first_new = 0;
    if (mounts_take_news(own, &reader->own_mounts, &first_new)) {
        reader->has_own_nfs = (first_new > 0 && reader->has_own_nfs) || lists_nfs(own, first_new);
    }
    if (!collection->is_live) { // It need not list its mounts otherwise.
        collection->status = (CollectorStatus){COLLECTOR_OK};
    } else if (!reader->has_own_nfs) {
        return;
    }
    Span text;
    if (read_own_file(collection, &text)) {
        take_entries(&(NamespaceTurn){own, 0, found}, text);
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
            take_entries(&(NamespaceTurn){&mounts, pid, found}, text);
        } else {
            are_all_there = false;
        }
        mounts_free(&mounts);
    }
    return are_all_there;
}

KeyMap nfs_mounts_read(NfsMountReader *reader, Collection *collection)
{
    KeyMap found = {};
    if (!has_client(reader, collection)) {
        return found;
    }
    const Mounts *own = collection_mounts(collection);
    read_own(reader, collection, own, &found);
    nfs_namespaces_refresh(&reader->namespaces, collection, own);
    if (!read_others(&reader->namespaces, collection->files, &found)) {
        reader->namespaces.pace = (Pace){};
        nfs_namespaces_refresh(&reader->namespaces, collection, own);
        read_others(&reader->namespaces, collection->files, &found);
    }
    return found;
}
