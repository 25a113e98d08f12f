#include "collectors/filesystems/holders.h"

#include "base/clock.h"
#include "collectors/filesystems/size_work.h"
#include "collectors/reading/kernel_files.h"
#include "tables/filesystem.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

static const int64_t patience_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;

typedef struct OpenDescriptor {
    int pid;
    int descriptor;
} OpenDescriptor;

void holders_free(Holders *holders)
{
    mounts_free(&holders->mounts);
    key_map_free(&holders->traced, free);
    if (holders->workers != NULL) {
        workers_free(holders->workers);
    }
}

void holders_begin(Holders *holders, const Table *filesystems)
{
    holders->filesystems = filesystems;
    key_map_free(&holders->traced, free);
}

// Before Linux 5.8 statx does not tell it.
static uint64_t mount_id_of(KernelFiles *files, OpenDescriptor opened, const struct statx *file)
{
    uint64_t id = 0;
    Span text;
    if ((file->stx_mask & STATX_MNT_ID) != 0) {
        id = file->stx_mnt_id;
    } else if (kernel_read(files, &text, "proc/%d/fdinfo/%d", opened.pid, opened.descriptor)) {
        span_find_number(text, "mnt_id:", &id);
    }
    return id;
}

static const Mount *mount_with_id(const Mounts *mounts, uint64_t id)
{
    for (size_t index = 0; index < mounts->list.count; index++) {
        if (mounts->list.items[index].id == id) {
            return &mounts->list.items[index];
        }
    }
    return NULL;
}

// The path is as it was given, so it may be relative, or mean another place in this namespace.
static const Row *holder_by_path(const Holders *holders, const Mount *overlay)
{
    Span options = span_of(overlay->options);
    for (Span option; span_take_until(&options, ',', &option);) {
        if (span_take_prefix(&option, "upperdir=") && span_starts_with(option, "/")) {
            const Mount *mount = mount_that_holds(&holders->mounts, option);
            return mount != NULL ? table_find_last(holders->filesystems, mount->device) : NULL;
        }
    }
    return NULL;
}

// An overlay answers with the figures of the filesystem that it writes to. NULL if it is too slow.
static Row *figures_behind(Holders *holders, OpenDescriptor opened)
{
    char *path = opened.descriptor == AT_FDCWD
                     ? format_string("/proc/%d/cwd", opened.pid)
                     : format_string("/proc/%d/fd/%d", opened.pid, opened.descriptor);
    const SizeWork *question = size_work_new((Key){}, path, HAZARD_MAY_NEVER_END);
    free(path);
    holders->workers = holders->workers != NULL ? holders->workers : workers_new();
    workers_submit(holders->workers, (WorkItem *)&question->work);
    workers_wait(holders->workers, patience_nanoseconds);
    Row *figures = NULL;
    for (WorkItem *work; (work = workers_take(holders->workers)) != NULL; free(work)) {
        if (work == &question->work && question->error_number == 0) {
            figures = row_new(&filesystem_table, (Key){});
            size_work_fill(question, figures);
        }
    }
    return figures;
}

// Infinite between filesystems of different sizes.
static uint64_t distance(const Row *filesystem, const Row *figures)
{
    if (row_number(filesystem, FILESYSTEM_SIZE) != row_number(figures, FILESYSTEM_SIZE)) {
        return UINT64_MAX;
    }
    return (uint64_t)llabs(row_signed(filesystem, FILESYSTEM_USED) -
                           row_signed(figures, FILESYSTEM_USED));
}

// The path decides, unless the figures belie it and fit another.
static const Row *holder_of_overlay(Holders *holders, OpenDescriptor opened, const Mount *overlay)
{
    const Row *holder = holder_by_path(holders, overlay);
    const Row *figures = figures_behind(holders, opened);
    if (figures != NULL && distance(holder, figures) == UINT64_MAX) {
        for (size_t index = 0; index < table_count(holders->filesystems); index++) {
            const Row *other = holders->filesystems->rows.items[index];
            holder = distance(other, figures) < distance(holder, figures) ? other : holder;
        }
    }
    row_release(figures);
    return holder;
}

static dev_t holder_of_mount(Holders *holders, OpenDescriptor opened, const Mount *mount)
{
    const bool is_unlisted_overlay = strcmp(mount->type, "overlay") == 0 &&
                                     table_find_last(holders->filesystems, mount->device) == NULL;
    const Row *holder = is_unlisted_overlay ? holder_of_overlay(holders, opened, mount) : NULL;
    return holder != NULL ? (dev_t)holder->key.major : mount->device;
}

// A container's mounts are listed only for its own processes.
static dev_t trace(Holders *holders, const Collection *collection, OpenDescriptor opened,
                   uint64_t mount_id)
{
    Collection aside = *collection; // Most files are matched without a mount list.
    mounts_refresh(&holders->mounts, &aside);
    Mounts theirs = {};
    const Mount *mount = mount_with_id(&holders->mounts, mount_id);
    if (mount == NULL) {
        mounts_read_of_process(&theirs, collection->files, opened.pid);
        mount = mount_with_id(&theirs, mount_id);
    }
    const dev_t device = mount != NULL ? holder_of_mount(holders, opened, mount) : 0;
    mounts_free(&theirs);
    return device;
}

dev_t holder_of(Holders *holders, const Collection *collection, int pid, int descriptor,
                const struct statx *file)
{
    const dev_t device = makedev(file->stx_dev_major, file->stx_dev_minor);
    if (major(device) != 0 || table_find_last(holders->filesystems, device) != NULL) {
        return device;
    }
    const OpenDescriptor opened = {pid, descriptor};
    const Key key = {device, mount_id_of(collection->files, opened, file)};
    dev_t *traced = key_map_get(&holders->traced, key);
    if (traced == NULL) {
        traced = NEW(dev_t);
        *traced = trace(holders, collection, opened, key.minor);
        key_map_put(&holders->traced, key, traced);
    }
    return *traced;
}
