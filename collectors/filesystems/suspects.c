#include "collectors/filesystems/suspects.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/reading/kernel_files.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_SUSPECTS = 512,
    // A filesystem fills up once it has used this many times what is left, of space or inodes...
    USED_PER_FREE = 3,
    // ...or if so many more snapshots like the last one would use that up.
    SNAPSHOTS_TO_FULL = 3600,
};

static const int64_t lasting_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

static void empty(SuspectMountList *list)
{
    for (size_t index = 0; index < list->count; index++) {
        free(list->items[index].point);
        free(list->items[index].path);
    }
    free(list->items);
    *list = (SuspectMountList){};
}

void suspects_free(SuspectMounts *suspects)
{
    empty(&suspects->list);
    free(suspects->ipc_members.items);
    container_views_free(&suspects->views);
    *suspects = (SuspectMounts){};
}

const SuspectMount *suspect_on(const SuspectMounts *suspects, dev_t device)
{
    for (size_t index = 0; index < suspects->list.count; index++) {
        if (suspects->list.items[index].device == device) {
            return &suspects->list.items[index];
        }
    }
    return NULL;
}

SeenFile suspect_file_seen(SuspectMounts *suspects, const Collection *collection,
                           const SuspectMount *suspect, const char *path, int32_t user)
{
    if (suspect->viewer != 0) {
        return (SeenFile){path, container_of_process(collection, suspect->viewer)};
    }
    return container_views_see(&suspects->views, collection, collection_mounts_if_any(collection),
                               path, (FileUser){user});
}

int suspect_open(const char *path, dev_t device)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    // Each subvolume of a btrfs has a number of its own, from the range of those without a disk.
    if (directory >= 0 &&
        (fstat(directory, &status) != 0 ||
         (status.st_dev != device && major(status.st_dev) + major(device) != 0))) {
        close(directory);
        return -1;
    }
    return directory;
}

static bool runs_short(const Row *now, const Row *before, ColumnId used, ColumnId left)
{
    const int64_t rise =
        row_knows(before, used) ? row_signed(now, used) - row_signed(before, used) : 0;
    return row_number(now, used) / USED_PER_FREE > row_number(now, left) ||
           rise > row_signed(now, left) / SNAPSHOTS_TO_FULL;
}

static bool is_filling_up(const Collection *collection, const Mount *mount)
{
    const Key key = {mount->device, mount->id};
    const Row *now = draft_peek(collection->draft, &filesystem_table, key);
    const Row *before = collection_previous_row(collection, &filesystem_table, key);
    return now != NULL && !row_knows(now, FILESYSTEM_SILENT_SINCE) &&
           (runs_short(now, before, FILESYSTEM_USED, FILESYSTEM_AVAILABLE) ||
            runs_short(now, before, FILESYSTEM_INODES_USED, FILESYSTEM_INODES_FREE));
}

static bool can_hang(const Mount *mount)
{
    for (int depth = 0; mount != NULL && depth < MAX_MOUNT_ANCESTORS; depth++) {
        if (mount_is_remote(mount)) {
            return true;
        }
        mount = mount->parent;
    }
    return false;
}

// `viewer` is a process that has those mounts, or 0 for usetop.
static void add_mounts(SuspectMounts *suspects, const Collection *collection, const Mounts *mounts,
                       int32_t viewer)
{
    char root[32] = "";
    if (viewer != 0) {
        snprintf(root, sizeof root, "/proc/%d/root", viewer);
    }
    for (size_t index = 0; index < mounts->list.count && suspects->list.count < MAX_SUSPECTS;
         index++) {
        const Mount *mount = &mounts->list.items[index];
        const bool is_in_memory = is_in_memory_type(mount->type);
        // Containers have empty ones that only hide parts of /proc and /sys.
        if ((is_in_memory ? strcmp(mount->root, "/") == 0 : is_filling_up(collection, mount)) &&
            !mount->is_hidden && !mount_is_read_only(mount) && !can_hang(mount) &&
            suspect_on(suspects, mount->device) == NULL) {
            ARRAY_PUSH(&suspects->list, (SuspectMount){mount->device, copy_string(mount->point),
                                                       format_string("%s%s", root, mount->point),
                                                       is_in_memory, viewer});
        }
    }
}

static NamespaceMembers other_namespaces(const Collection *collection, const char *kind)
{
    NamespaceMembers members = {};
    KeyMap seen = {};
    struct stat space;
    if (kernel_stat(collection->files, &space, "proc/%s/ns/%s", kernel_mounts_folder(), kind)) {
        key_map_put(&seen, (Key){space.st_ino}, &members);
    }
    const Table *processes = draft_settle(collection->draft, &process_table);
    for (size_t index = 0; index < table_count(processes); index++) {
        const int pid = living_id_of(processes->rows.items[index]);
        if (row_number(processes->rows.items[index], TASK_VIRTUAL) != 0 &&
            kernel_stat(collection->files, &space, "proc/%d/ns/%s", pid, kind) &&
            key_map_get(&seen, (Key){space.st_ino}) == NULL) {
            key_map_put(&seen, (Key){space.st_ino}, &members);
            ARRAY_PUSH(&members, pid);
        }
    }
    key_map_free(&seen, NULL);
    return members;
}

static void add_other_namespaces(SuspectMounts *suspects, const Collection *collection)
{
    const NamespaceMembers members = other_namespaces(collection, "mnt");
    for (size_t index = 0; index < members.count; index++) {
        Mounts theirs = {};
        mounts_read_of_process(&theirs, collection->files, members.items[index]);
        add_mounts(suspects, collection, &theirs, members.items[index]);
        mounts_free(&theirs);
    }
    free(members.items);
}

bool suspects_refresh(SuspectMounts *suspects, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (suspects->listed_nanoseconds != 0 &&
        now - suspects->listed_nanoseconds < lasting_nanoseconds) {
        return false;
    }
    suspects->listed_nanoseconds = now;
    empty(&suspects->list);
    add_mounts(suspects, collection, collection_mounts_if_any(collection), 0);
    add_other_namespaces(suspects, collection);
    free(suspects->ipc_members.items);
    suspects->ipc_members = other_namespaces(collection, "ipc");
    return true;
}
