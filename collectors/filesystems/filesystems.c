// Space, inodes and health of each mounted filesystem. A sysroot has no sizes.
#include "base/clock.h"
#include "collectors/filesystems/sizes.h"

#include <stdlib.h>

static const char kernel_or_image_types[] =
    "autofs binder binfmt_misc bpf cgroup cgroup2 configfs cpuset cramfs debugfs devpts efivarfs "
    "erofs fuse.gvfsd-fuse fuse.lxcfs fuse.portal fuse.snapfuse fuse.squashfuse fusectl hugetlbfs "
    "iso9660 mqueue nfsd nsfs proc pstore ramfs resctrl romfs rootfs rpc_pipefs securityfs "
    "selinuxfs squashfs sysfs tracefs";
// These tell their size from memory, whatever state their device is in.
static const char prompt_types[] = "devtmpfs ext2 ext3 ext4 rootfs sysfs tmpfs";

typedef struct Filesystems {
    Mounts mounts;
    KeyMap by_key;
    Workers *workers;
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
    if (mount->is_made_read_only != other->is_made_read_only) {
        return other->is_made_read_only;
    }
    return strlen(mount->point) < strlen(other->point);
}

static void free_filesystem(void *value)
{
    Filesystem *filesystem = value;
    row_release(filesystem->row);
    health_free(&filesystem->health);
    free(filesystem);
}

static Filesystem *obtain(KeyMap *known, const Mount *mount)
{
    const Key key = {mount->device, mount->id};
    Filesystem *filesystem = key_map_remove(known, key);
    if (filesystem == NULL) {
        filesystem = NEW(Filesystem);
        filesystem->row = row_new(&filesystem_table, key);
    }
    filesystem->is_fuse = span_starts_with(span_of(mount->type), "fuse");
    filesystem->is_remote = mount_is_remote(mount);
    filesystem->is_prompt = is_prompt(mount);
    row_set_string(filesystem->row, FILESYSTEM_MOUNT, mount->point);
    row_set_string(filesystem->row, FILESYSTEM_DEVICE, mount->source);
    row_set_string(filesystem->row, FILESYSTEM_TYPE, mount->type);
    return filesystem;
}

static void choose_filesystems(Filesystems *state, KernelFiles *files)
{
    KeyMap by_device = {};
    KeyMap read_only_by_device = {};
    for (size_t index = 0; index < state->mounts.list.count; index++) {
        Mount *mount = &state->mounts.list.items[index];
        const Mount *other = key_map_get(&by_device, (Key){mount->device});
        if (can_fill(mount) && (other == NULL || is_better_name(mount, other))) {
            key_map_put(&by_device, (Key){mount->device}, mount);
        }
        if (mount->is_made_read_only) {
            key_map_put(&read_only_by_device, (Key){mount->device}, mount);
        }
    }
    KeyMap chosen = {};
    size_t cursor = 0;
    for (const Mount *mount; (mount = key_map_next(&by_device, &cursor)) != NULL;) {
        Filesystem *filesystem = obtain(&state->by_key, mount);
        health_take_mount(&filesystem->health, files, mount,
                          key_map_get(&read_only_by_device, (Key){mount->device}) != NULL);
        key_map_put(&chosen, filesystem->row->key, filesystem);
    }
    key_map_free(&by_device, NULL);
    key_map_free(&read_only_by_device, NULL);
    key_map_free(&state->by_key, free_filesystem);
    state->by_key = chosen;
}

// An error changes a mount's options without notice. Returns whether it may have.
static bool count_errors(const Filesystems *state, const Collection *collection)
{
    bool has_changed = false;
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_key, &cursor)) != NULL;) {
        health_count_errors(&each->health, collection, each->row);
        has_changed |= each->health.has_changed;
    }
    return has_changed;
}

// One that had no size to tell is still worth a row when it stops answering.
static bool is_worth_listing(const Filesystem *filesystem, int64_t now_milliseconds)
{
    return !filesystem->has_no_size ||
           (filesystem->question != NULL && filesystem->asked_milliseconds < now_milliseconds);
}

static void publish(const Filesystems *state, Collection *collection, int64_t now_milliseconds)
{
    draft_begin(collection->draft, &filesystem_table);
    size_t forbidden_count = 0;
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_key, &cursor)) != NULL;) {
        health_judge(&each->health, collection, each->row);
        if (is_worth_listing(each, now_milliseconds)) {
            draft_put_copy(collection->draft, each->row);
        }
        forbidden_count += each->is_forbidden;
    }
    if (forbidden_count > 0) {
        collection_partial(collection, "mounts out of reach: %zu", forbidden_count);
        collection_advise_root(collection, "run as root", NULL);
    }
}

static void read_sizes(Filesystems *state, Collection *collection, int64_t now_milliseconds)
{
    if (!collection->is_live) {
        collection_partial(collection, "a sysroot has no sizes");
        return;
    }
    const size_t unasked_count = ask_for_sizes(&state->by_key, state->workers, now_milliseconds);
    if (unasked_count > 0) {
        collection_partial(collection, "mounts not asked for want of threads: %zu", unasked_count);
    }
}

static void follow_mounts(Filesystems *state, Collection *collection)
{
    if (mounts_refresh(&state->mounts, collection)) {
        choose_filesystems(state, collection->files);
    }
}

static void collect(void *opened, Collection *collection)
{
    Filesystems *state = opened;
    follow_mounts(state, collection);
    if (collection->status.state != COLLECTOR_OK) {
        return;
    }
    const int64_t now_milliseconds =
        collection->moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND;
    read_sizes(state, collection, now_milliseconds);
    if (count_errors(state, collection)) {
        mounts_forget(&state->mounts);
        follow_mounts(state, collection);
    }
    publish(state, collection, now_milliseconds);
}

static void *open_filesystems(void)
{
    Filesystems *state = NEW(Filesystems);
    state->workers = workers_new();
    return state;
}

static void close_filesystems(void *opened)
{
    Filesystems *state = opened;
    workers_free(state->workers);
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
