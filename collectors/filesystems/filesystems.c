// Space and inodes. A filesystem that could hang is asked on a worker thread, and not again until
// it answers. A sysroot has no sizes.
#include "base/clock.h"
#include "collectors/filesystems/errors.h"
#include "collectors/filesystems/size_errand.h"
#include "tables/filesystem.h"

#include <errno.h>
#include <stdlib.h>

static const int64_t patience_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;
// Asking these costs a message to a server or a daemon.
static const int64_t remote_period_milliseconds = 10000;

static const char kernel_or_image_types[] =
    "autofs binder binfmt_misc bpf cgroup cgroup2 configfs cpuset cramfs debugfs devpts efivarfs "
    "erofs fuse.gvfsd-fuse fuse.lxcfs fuse.portal fuse.snapfuse fuse.squashfuse fusectl hugetlbfs "
    "iso9660 mqueue nfsd nsfs proc pstore ramfs resctrl romfs rootfs rpc_pipefs securityfs "
    "selinuxfs squashfs sysfs tracefs";
static const char network_types[] = "9p afs beegfs ceph cifs gpfs lustre nfs nfs4 smb3 virtiofs";
// These tell their size from memory, whatever state their device is in.
static const char prompt_types[] = "devtmpfs ext2 ext3 ext4 rootfs sysfs tmpfs";

typedef struct Filesystem {
    Row *row; // a copy of it is published
    char *errors_path;
    int64_t asked_milliseconds; // 0 before the first time
    bool is_fuse;
    bool is_remote;
    bool is_prompt; // and so is every filesystem on the way to it
    bool is_waiting;
    bool is_slow;      // its last answer came late, so it is not waited for
    bool is_forbidden; // a directory above it is closed to this user
    bool has_no_size;
} Filesystem;

typedef struct Filesystems {
    Mounts mounts;
    KeyMap by_key;
    Errands *errands;
} Filesystems;

static bool has_type_among(const Mount *mount, const char *types)
{
    return span_lists(span_of(types), ' ', mount->type);
}

// An overlay only repeats the filesystem below it, unless that cannot be seen.
static bool can_fill(const Mount *mount)
{
    return !mount->is_hidden && !has_type_among(mount, kernel_or_image_types) &&
           (strcmp(mount->type, "overlay") != 0 || strcmp(mount->point, "/") == 0);
}

static bool is_prompt(const Mount *mount)
{
    for (int depth = 0; depth < MAX_MOUNT_ANCESTORS; depth++, mount = mount->parent) {
        if (mount == NULL || !has_type_among(mount, prompt_types)) {
            return false;
        }
        if (strcmp(mount->point, "/") == 0) {
            return true;
        }
    }
    return false;
}

static bool is_better_name(const Mount *mount, const Mount *other)
{
    if (mount->is_read_only != other->is_read_only) {
        return other->is_read_only;
    }
    return strlen(mount->point) < strlen(other->point);
}

static void free_filesystem(void *value)
{
    Filesystem *filesystem = value;
    row_release(filesystem->row);
    free(filesystem->errors_path);
    free(filesystem);
}

static Filesystem *obtain(KeyMap *known, KernelFiles *files, const Mount *mount)
{
    const Key key = {mount->device, mount->id};
    Filesystem *filesystem = key_map_remove(known, key);
    if (filesystem == NULL) {
        filesystem = NEW(Filesystem);
        filesystem->row = row_new(&filesystem_table, key);
    }
    free(filesystem->errors_path);
    filesystem->errors_path = find_error_counts(files, mount);
    filesystem->is_fuse = span_starts_with(span_of(mount->type), "fuse");
    filesystem->is_remote = filesystem->is_fuse || has_type_among(mount, network_types);
    filesystem->is_prompt = is_prompt(mount);
    row_set_string(filesystem->row, FILESYSTEM_MOUNT, mount->point);
    row_set_string(filesystem->row, FILESYSTEM_DEVICE, mount->source);
    row_set_string(filesystem->row, FILESYSTEM_TYPE, mount->type);
    row_set(filesystem->row, FILESYSTEM_READ_ONLY, mount->is_read_only);
    return filesystem;
}

static void choose_filesystems(Filesystems *state, KernelFiles *files)
{
    KeyMap by_device = {};
    for (size_t index = 0; index < state->mounts.list.count; index++) {
        Mount *mount = &state->mounts.list.items[index];
        const Mount *other = key_map_get(&by_device, (Key){mount->device});
        if (can_fill(mount) && (other == NULL || is_better_name(mount, other))) {
            key_map_put(&by_device, (Key){mount->device}, mount);
        }
    }
    KeyMap chosen = {};
    size_t cursor = 0;
    for (const Mount *mount; (mount = key_map_next(&by_device, &cursor)) != NULL;) {
        Filesystem *filesystem = obtain(&state->by_key, files, mount);
        key_map_put(&chosen, filesystem->row->key, filesystem);
    }
    key_map_free(&by_device, NULL);
    key_map_free(&state->by_key, free_filesystem);
    state->by_key = chosen;
}

static void set_size(Row *row, const struct statfs *size)
{
    const uint64_t unit = (uint64_t)(size->f_frsize != 0 ? size->f_frsize : size->f_bsize);
    const uint64_t used = size->f_blocks > size->f_bfree ? size->f_blocks - size->f_bfree : 0;
    row_set(row, FILESYSTEM_SIZE, size->f_blocks * unit);
    row_set(row, FILESYSTEM_USED, used * unit);
    row_set(row, FILESYSTEM_AVAILABLE, size->f_bavail * unit);
    if (size->f_files > 0 && size->f_files >= size->f_ffree) {
        row_set(row, FILESYSTEM_INODES_USED, size->f_files - size->f_ffree);
        row_set(row, FILESYSTEM_INODES_FREE, size->f_ffree);
    }
}

// Any other error, such as a stale handle or a dead daemon, leaves it marked as silent.
static void take_answer(Filesystem *filesystem, const SizeErrand *answer)
{
    const int error = answer->error_number;
    const bool is_refused = error == EACCES || error == EPERM;
    filesystem->is_waiting = false;
    filesystem->is_forbidden = is_refused && !filesystem->is_fuse;
    // Another user's FUSE mount is closed even to root.
    filesystem->has_no_size =
        error == 0 ? answer->size.f_blocks == 0
                   : error == ENOENT || error == ENOSYS || (is_refused && filesystem->is_fuse);
    if (error == 0 || is_refused) {
        row_forget(filesystem->row, FILESYSTEM_SILENT_SINCE);
    }
    if (error == 0) {
        set_size(filesystem->row, &answer->size);
    }
    if (error == 0 && filesystem->is_remote) {
        row_set_signed(filesystem->row, FILESYSTEM_ASKED_AT, filesystem->asked_milliseconds);
    }
}

static void take_answers(Filesystems *state, bool are_late)
{
    for (Errand *errand; (errand = errands_take(state->errands)) != NULL; free(errand)) {
        const SizeErrand *answer = (const SizeErrand *)errand;
        Filesystem *filesystem = key_map_get(&state->by_key, answer->key);
        if (filesystem != NULL) {
            filesystem->is_slow = are_late && filesystem->is_remote;
            take_answer(filesystem, answer);
        }
    }
}

// The first time, even a prompt one may have to read a directory's permissions or a quota.
static void ask(Filesystems *state, Filesystem *filesystem, int64_t now_milliseconds)
{
    Row *row = filesystem->row;
    const bool answers_at_once = filesystem->is_prompt && filesystem->asked_milliseconds > 0;
    filesystem->is_waiting = true;
    filesystem->asked_milliseconds = now_milliseconds;
    if (!row_knows(row, FILESYSTEM_SILENT_SINCE)) {
        row_set_signed(row, FILESYSTEM_SILENT_SINCE, now_milliseconds);
    }
    SizeErrand *request =
        size_errand_new(row->key, row_text(row, FILESYSTEM_MOUNT), filesystem->is_fuse);
    if (answers_at_once) {
        request->errand.run(&request->errand);
        take_answer(filesystem, request);
        free(request);
    } else {
        errands_submit(state->errands, &request->errand);
    }
}

static void ask_those(Filesystems *state, int64_t now_milliseconds, bool are_slow)
{
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_key, &cursor)) != NULL;) {
        const bool is_resting =
            each->is_remote && each->asked_milliseconds > 0 &&
            now_milliseconds - each->asked_milliseconds < remote_period_milliseconds;
        if (!each->is_waiting && !is_resting && each->is_slow == are_slow) {
            ask(state, each, now_milliseconds);
        }
    }
}

static void ask_for_sizes(Filesystems *state, const Moment *moment)
{
    const int64_t now_milliseconds = moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND;
    take_answers(state, true);
    ask_those(state, now_milliseconds, false);
    errands_wait(state->errands, patience_nanoseconds);
    take_answers(state, false);
    ask_those(state, now_milliseconds, true);
    errands_wait(state->errands, 0);
}

static void collect(void *opened, Collection *collection)
{
    Filesystems *state = opened;
    if (mounts_refresh(&state->mounts, collection)) {
        choose_filesystems(state, collection->files);
    }
    if (collection->status.state != COLLECTOR_OK) {
        return;
    }
    if (collection->is_live) {
        ask_for_sizes(state, collection->moment);
    } else {
        collection_partial(collection, "a sysroot has no sizes");
    }
    draft_begin(collection->draft, &filesystem_table);
    size_t forbidden_count = 0;
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_key, &cursor)) != NULL;) {
        uint64_t errors = 0;
        if (each->errors_path != NULL &&
            read_error_counts(collection->files, each->errors_path, &errors)) {
            row_set(each->row, FILESYSTEM_ERRORS, errors);
        }
        if (!each->has_no_size) {
            draft_put_copy(collection->draft, each->row);
        }
        forbidden_count += each->is_forbidden;
    }
    if (forbidden_count > 0) {
        collection_partial(collection, "mounts out of reach: %zu", forbidden_count);
        collection_advise_root(collection, "run as root", NULL);
    }
}

static void *open_filesystems(void)
{
    Filesystems *state = NEW(Filesystems);
    state->errands = errands_new();
    return state;
}

static void close_filesystems(void *opened)
{
    Filesystems *state = opened;
    errands_free(state->errands);
    key_map_free(&state->by_key, free_filesystem);
    mounts_free(&state->mounts);
    free(state);
}

const Collector filesystems_collector = {
    .name = "filesystems",
    .tables = {&filesystem_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_filesystems,
    .collect = collect,
    .close = close_filesystems,
};
