#include "collectors/nfs/namespaces.h"

#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

enum { REST_PER_COST = 2000 };

static const int64_t shortest_rest_nanoseconds = 3 * NANOSECONDS_PER_SECOND;
static const int64_t longest_rest_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct NamespaceSearch {
    KernelFiles *files;
    KeyMap namespaces; // those that were looked into
    KeyMap devices;    // of the NFS filesystems so far
    bool has_gaps;
} NamespaceSearch;

void nfs_namespaces_free(NfsNamespaces *namespaces)
{
    free(namespaces->pids.items);
}

// Returns whether the key is new.
static bool add_to_set(KeyMap *set, Key key)
{
    const bool is_new = key_map_get(set, key) == NULL;
    key_map_put(set, key, set);
    return is_new;
}

// Returns whether any is new.
static bool add_devices(NamespaceSearch *search, const Mounts *mounts)
{
    bool has_new = false;
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        has_new |= is_nfs_type(mount->type) && add_to_set(&search->devices, (Key){mount->device});
    }
    return has_new;
}

static bool has_device(const Mounts *mounts, dev_t device)
{
    for (size_t index = 0; index < mounts->list.count; index++) {
        if (mounts->list.items[index].device == device) {
            return true;
        }
    }
    return false;
}

// Each NFS filesystem, like some others, has a writeback device named "0:MINOR" in any namespace.
static bool may_lack_filesystems(KernelFiles *files, const Mounts *own)
{
    DIR *devices = kernel_open_directory(files, "sys/class/bdi");
    if (devices == NULL) {
        return true;
    }
    bool lacks = false;
    for (const struct dirent *entry; !lacks && (entry = readdir(devices)) != NULL;) {
        Span name = span_of(entry->d_name);
        uint64_t minor = 0;
        lacks = span_take_prefix(&name, "0:") && span_take_unsigned(&name, &minor) &&
                !has_device(own, makedev(0, (unsigned)minor));
    }
    closedir(devices);
    return lacks;
}

static bool has_new_filesystems(NamespaceSearch *search, pid_t pid)
{
    Span link;
    if (!kernel_read_link(search->files, &link, "proc/%d/ns/mnt", pid)) {
        search->has_gaps |= errno == EACCES || errno == EPERM;
        return false;
    }
    if (!add_to_set(&search->namespaces, (Key){span_hash(link)})) {
        return false;
    }
    Mounts mounts = {};
    mounts_read_of_process(&mounts, search->files, pid);
    const bool has_new = add_devices(search, &mounts);
    mounts_free(&mounts);
    return has_new;
}

void nfs_namespaces_refresh(NfsNamespaces *namespaces, Collection *collection, const Mounts *own)
{
    if (collection->is_live && !pace_begin(&namespaces->pace)) {
        return;
    }
    NamespaceSearch search = {collection->files};
    add_devices(&search, own);
    PidList pids = {};
    if (may_lack_filesystems(search.files, own)) {
        directory_ids_list(kernel_open_directory(search.files, "proc"), &pids);
    }
    namespaces->pids.count = 0;
    for (size_t index = 0; index < pids.count; index++) {
        if (has_new_filesystems(&search, pids.items[index])) {
            ARRAY_PUSH(&namespaces->pids, pids.items[index]);
        }
    }
    namespaces->has_gaps = search.has_gaps;
    free(pids.items);
    key_map_free(&search.namespaces, NULL);
    key_map_free(&search.devices, NULL);
    pace_end_within(&namespaces->pace, REST_PER_COST, shortest_rest_nanoseconds,
                    longest_rest_nanoseconds);
}
