// Space, inodes and health of each mounted filesystem. A sysroot has no sizes.
#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/filesystems/sizes.h"
#include "collectors/reading/row_update.h"

#include <stdlib.h>

static const char kernel_or_image_types[] =
    "autofs binder binfmt_misc bpf cgroup cgroup2 configfs cpuset cramfs debugfs devpts efivarfs "
    "erofs fuse.gvfsd-fuse fuse.lxcfs fuse.portal fuse.snapfuse fuse.squashfuse fusectl hugetlbfs "
    "iso9660 mqueue nfsd nsfs proc pstore ramfs resctrl romfs rootfs rpc_pipefs securityfs "
    "selinuxfs squashfs sysfs tracefs";
// These tell their size from memory, whatever state their device is in.
static const char prompt_types[] = "devtmpfs ext2 ext3 ext4 rootfs sysfs tmpfs";

typedef struct Filesystems {
    MountCursor mounts;
    KeyMap by_device;
    SizeAsker asker;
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
    row_release(filesystem->published);
    health_free(&filesystem->health);
    free(filesystem);
}

// Of those that can fill, the mount that names each device.
typedef struct MountChoice {
    KeyMap by_device;
    KeyMap read_only_by_device;
} MountChoice;

static MountChoice choose_mounts(const Mounts *mounts, size_t first)
{
    MountChoice choice = {};
    for (size_t index = first; index < mounts->list.count; index++) {
        Mount *mount = &mounts->list.items[index];
        const Mount *other = key_map_get(&choice.by_device, (Key){mount->device});
        if ((other == NULL || is_better_name(mount, other)) && can_fill(mount)) {
            key_map_put(&choice.by_device, (Key){mount->device}, mount);
        }
        if (mount->is_made_read_only) {
            key_map_put(&choice.read_only_by_device, (Key){mount->device}, mount);
        }
    }
    return choice;
}

static void drop_unchosen(Filesystems *state, const MountChoice *choice, Draft *draft)
{
    KeyMapSweep sweep = {&state->by_device};
    for (const Filesystem *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        const Key key = each->row->key;
        const Mount *mount = key_map_get(&choice->by_device, (Key){key.major});
        if (mount == NULL || mount->id != key.minor) {
            draft_remove(draft, &filesystem_table, key);
            free_filesystem(key_map_sweep_remove(&sweep));
        }
    }
}

static void take_mount(Filesystem *filesystem, const Mount *mount)
{
    if (filesystem->row == NULL) {
        filesystem->row = row_new(&filesystem_table, (Key){mount->device, mount->id});
    }
    filesystem->has_moved = true; // It may have been remounted with another size.
    filesystem->is_fuse = span_starts_with(span_of(mount->type), "fuse");
    filesystem->is_in_memory = strcmp(mount->type, "tmpfs") == 0;
    filesystem->is_remote = mount_is_remote(mount);
    filesystem->is_prompt = is_prompt(mount);
    row_update_string(&filesystem->row, FILESYSTEM_MOUNT, mount->point);
    row_update_string(&filesystem->row, FILESYSTEM_DEVICE, mount->source);
    row_update_string(&filesystem->row, FILESYSTEM_TYPE, mount->type);
}

// Another mount of a known filesystem has to be weighed against all.
static bool adds_to_known_filesystem(const Filesystems *state, const Mounts *mounts, size_t first)
{
    for (size_t index = first; index < mounts->list.count; index++) {
        if (key_map_get(&state->by_device, (Key){mounts->list.items[index].device}) != NULL) {
            return true;
        }
    }
    return false;
}

static void follow_mounts(Filesystems *state, Collection *collection, const Mounts *mounts)
{
    size_t first = 0;
    if (!mounts_take_news(mounts, &state->mounts, &first)) {
        return;
    }
    first = adds_to_known_filesystem(state, mounts, first) ? 0 : first;
    MountChoice choice = choose_mounts(mounts, first);
    if (first == 0) {
        drop_unchosen(state, &choice, collection->draft);
    }
    size_t cursor = 0;
    for (const Mount *mount; (mount = key_map_next(&choice.by_device, &cursor)) != NULL;) {
        const Key device = {mount->device};
        Filesystem *filesystem = key_map_get_or_add(&state->by_device, device, sizeof *filesystem);
        take_mount(filesystem, mount);
        health_take_mount(&filesystem->health, collection->files, mount,
                          key_map_get(&choice.read_only_by_device, device) != NULL);
    }
    key_map_free(&choice.by_device, NULL);
    key_map_free(&choice.read_only_by_device, NULL);
}

// An error changes a mount's options without notice. Returns whether it may have.
static bool count_errors(const Filesystems *state, const Collection *collection)
{
    bool has_changed = false;
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_device, &cursor)) != NULL;) {
        health_count_errors(&each->health, collection, &each->row);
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

// `row` is NULL to leave it out.
static void show(Filesystem *filesystem, const Row *row, Collection *collection)
{
    const Row *published = filesystem->published;
    const bool is_resumed = snapshot_table(collection->previous, &filesystem_table) == NULL;
    filesystem->has_moved =
        row != published && (row == NULL || published == NULL || !row_equals(row, published));
    if (row == NULL && published != NULL) {
        draft_remove(collection->draft, &filesystem_table, published->key);
    } else if (row != NULL && (filesystem->has_moved || is_resumed)) {
        draft_put(collection->draft, row);
    }
    if (filesystem->has_moved) {
        filesystem->published = row_retain(row);
        row_release(published);
    } else if (row != published) {
        row_release(row);
        filesystem->row = (Row *)row_retain(published);
    }
}

static void publish(const Filesystems *state, Collection *collection)
{
    const int64_t now_milliseconds =
        collection->moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND;
    size_t forbidden_count = 0;
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(&state->by_device, &cursor)) != NULL;) {
        health_judge(&each->health, collection, &each->row);
        show(each, is_worth_listing(each, now_milliseconds) ? each->row : NULL, collection);
        forbidden_count += each->is_forbidden;
    }
    if (forbidden_count > 0) {
        collection_partial(collection, "mounts out of reach: %zu", forbidden_count);
        collection_advise_root(collection, "run as root", NULL);
    }
}

static void read_sizes(Filesystems *state, Collection *collection)
{
    if (!collection->is_live) {
        collection_partial(collection, "a sysroot has no sizes");
        return;
    }
    const size_t unasked_count = ask_for_sizes(&state->asker, &state->by_device, collection);
    if (unasked_count > 0) {
        collection_partial(collection, "mounts not asked for want of threads: %zu", unasked_count);
    }
}

static void collect(void *opened, Collection *collection)
{
    Filesystems *state = opened;
    const Mounts *mounts = collection_mounts(collection);
    if (collection->status.state != COLLECTOR_OK) {
        return;
    }
    draft_amend(collection->draft, &filesystem_table);
    follow_mounts(state, collection, mounts);
    read_sizes(state, collection);
    if (count_errors(state, collection)) {
        mounts_forget(collection->notes->mounts);
        follow_mounts(state, collection, collection_mounts(collection));
    }
    publish(state, collection);
}

static void *open_filesystems(void)
{
    Filesystems *state = NEW(Filesystems);
    state->asker.workers = workers_new();
    return state;
}

static void close_filesystems(void *opened)
{
    Filesystems *state = opened;
    workers_free(state->asker.workers);
    key_map_free(&state->by_device, free_filesystem);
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
