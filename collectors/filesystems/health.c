// No one sign holds on every kernel. After an error, ext4 used to set its superblock read-only and
// leave the mount "rw", as other filesystems still do. Since 6.15 it lists "emergency_ro" or
// "shutdown" instead, and the kernels between show nothing but their log and the error's record.
#include "collectors/filesystems/health.h"

#include "collectors/filesystems/errors.h"
#include "collectors/reading/row_update.h"

#include <stdlib.h>

// Others, such as udf and hfsplus, turn read-only when they cannot write that format.
static const char types_that_stop[] =
    "bcachefs btrfs exfat ext2 ext3 ext4 f2fs jfs msdos nilfs2 ocfs2 reiserfs ubifs vfat";

void health_free(Health *health)
{
    free(health->device);
    free(health->errors_path);
}

void health_take_mount(Health *health, KernelFiles *files, const Mount *mount,
                       bool has_read_only_mount)
{
    health_free(health);
    health->device = find_device_name(files, mount);
    health->errors_path = find_error_counts(files, mount, health->device);
    health->has_changed = false;
    health->is_listed_read_only = mount_is_read_only(mount);
    health->is_listed_as_shut_down = mount_has_option(mount, "shutdown");
    health->is_listed_as_stopped = mount_has_option(mount, "emergency_ro");
    health->is_read_only_unasked = mount_has_option(mount, "ro") && !mount->is_made_read_only &&
                                   span_lists(span_of(types_that_stop), ' ', mount->type);
    health->has_read_only_mount = has_read_only_mount;
}

static bool is_ext4(const Row *row)
{
    return span_starts_with(span_of(row_text(row, FILESYSTEM_TYPE)), "ext");
}

void health_count_errors(Health *health, const Collection *collection, Row **row)
{
    uint64_t errors = 0;
    if (health->errors_path == NULL ||
        !read_error_counts(collection->files, health->errors_path, &errors)) {
        return;
    }
    if (errors != row_number(*row, FILESYSTEM_ERRORS)) {
        health->has_changed |= row_knows(*row, FILESYSTEM_ERRORS);
        health->has_erred_to_a_stop = is_ext4(*row) && ext4_has_stopped(collection, health->device);
    }
    row_update(row, FILESYSTEM_ERRORS, errors);
}

// "mount -o remount,ro" leaves the other mounts of a filesystem "rw" too. ext4 counts every error
// that stops it; btrfs counts only its devices'.
static bool was_forced_read_only(const Health *health, const Row *row)
{
    if (row_number(row, FILESYSTEM_ERRORS) > 0) {
        return health->is_read_only_unasked;
    }
    return health->is_read_only_unasked && !health->has_read_only_mount &&
           !(is_ext4(row) && row_knows(row, FILESYSTEM_ERRORS));
}

static FilesystemFailure failure_of(const Health *health, const Notes *notes, const Row *row)
{
    const FilesystemFailure *logged =
        health->device != NULL && notes->stopped_filesystems != NULL
            ? key_map_get(notes->stopped_filesystems, (Key){span_hash(span_of(health->device))})
            : NULL;
    if (health->is_listed_as_shut_down || health->refuses_access) {
        return FILESYSTEM_SHUT_DOWN;
    }
    if (logged != NULL) {
        return *logged;
    }
    const bool is_stopped = health->is_listed_as_stopped || was_forced_read_only(health, row) ||
                            (health->has_erred_to_a_stop && !health->is_listed_read_only);
    return is_stopped ? FILESYSTEM_FORCED_READ_ONLY : FILESYSTEM_SOUND;
}

void health_judge(const Health *health, const Collection *collection, Row **row)
{
    const FilesystemFailure failure = failure_of(health, collection->notes, *row);
    row_update(row, FILESYSTEM_FAILURE, failure);
    row_update(row, FILESYSTEM_READ_ONLY,
               health->is_listed_read_only || failure != FILESYSTEM_SOUND);
}
