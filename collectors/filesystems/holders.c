#include "collectors/filesystems/holders.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/filesystems/size_work.h"
#include "collectors/reading/kernel_files.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const int64_t patience_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;

enum { NO_DESCRIPTOR = -1 };

typedef struct OpenDescriptor {
    int pid;
    int descriptor;
} OpenDescriptor;

void holders_free(Holders *holders)
{
    key_map_free(&holders->traced, free);
    workers_free(holders->workers);
}

// It is mounted nowhere, so only a file in it tells.
static dev_t find_shared_memory(void)
{
    struct stat status = {};
    const int descriptor = memfd_create("usetop", MFD_CLOEXEC);
    if (descriptor >= 0) {
        fstat(descriptor, &status);
        close(descriptor);
    }
    return status.st_dev;
}

void holders_begin(Holders *holders, const Table *filesystems)
{
    if (holders->shared_memory == 0) {
        holders->shared_memory = find_shared_memory();
    }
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

// `wanted` is {a device, a mount's id}. The device counts only where the id is 0.
static const Mount *find_mount(const Mounts *mounts, Key wanted)
{
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        if (wanted.minor != 0 ? mount->id == wanted.minor : mount->device == wanted.major) {
            return mount;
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
            const Mount *mount = mount_that_holds(holders->mounts, option);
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
    const Row *figures =
        opened.descriptor != NO_DESCRIPTOR ? figures_behind(holders, opened) : NULL;
    if (figures != NULL && distance(holder, figures) == UINT64_MAX) {
        for (size_t index = 0; index < table_count(holders->filesystems); index++) {
            const Row *other = holders->filesystems->rows.items[index];
            holder = distance(other, figures) < distance(holder, figures) ? other : holder;
        }
    }
    row_release(figures);
    return holder;
}

static HoldingFilesystem listed_as(const Row *filesystem)
{
    return (HoldingFilesystem){(dev_t)filesystem->key.major,
                               is_in_memory_type(row_text(filesystem, FILESYSTEM_TYPE))};
}

static HoldingFilesystem holder_of_mount(Holders *holders, OpenDescriptor opened,
                                         const Mount *mount)
{
    const bool is_unlisted_overlay = strcmp(mount->type, "overlay") == 0 &&
                                     table_find_last(holders->filesystems, mount->device) == NULL;
    const Row *holder = is_unlisted_overlay ? holder_of_overlay(holders, opened, mount) : NULL;
    return holder != NULL ? listed_as(holder)
                          : (HoldingFilesystem){mount->device, is_in_memory_type(mount->type)};
}

// A container's mounts are listed only for its own processes.
static HoldingFilesystem trace(Holders *holders, const Collection *collection,
                               OpenDescriptor opened, Key wanted)
{
    HoldingFilesystem *traced = key_map_get(&holders->traced, wanted);
    if (traced != NULL) {
        return *traced;
    }
    holders->mounts = collection_mounts_if_any(collection);
    Mounts theirs = {};
    const Mount *mount = find_mount(holders->mounts, wanted);
    if (mount == NULL) {
        mounts_read_of_process(&theirs, collection->files, opened.pid);
        mount = find_mount(&theirs, wanted);
    }
    traced = NEW(HoldingFilesystem);
    *traced = mount != NULL ? holder_of_mount(holders, opened, mount) : (HoldingFilesystem){};
    key_map_put(&holders->traced, wanted, traced);
    mounts_free(&theirs);
    return *traced;
}

// False where the device's number does not tell.
static bool find_by_device(const Holders *holders, dev_t device, HoldingFilesystem *holder)
{
    const Row *filesystem = table_find_last(holders->filesystems, device);
    *holder = filesystem != NULL ? listed_as(filesystem)
                                 : (HoldingFilesystem){device, device == holders->shared_memory};
    return filesystem != NULL || major(device) != 0 || holder->is_in_memory;
}

HoldingFilesystem holder_of(Holders *holders, const Collection *collection, int pid, int descriptor,
                            const struct statx *file)
{
    const OpenDescriptor opened = {pid, descriptor};
    HoldingFilesystem holder;
    return find_by_device(holders, device_of(file), &holder)
               ? holder
               : trace(holders, collection, opened,
                       (Key){device_of(file), mount_id_of(collection->files, opened, file)});
}

HoldingFilesystem holder_of_mapping(Holders *holders, const Collection *collection, int pid,
                                    dev_t device)
{
    HoldingFilesystem holder;
    return find_by_device(holders, device, &holder)
               ? holder
               : trace(holders, collection, (OpenDescriptor){pid, NO_DESCRIPTOR}, (Key){device});
}

void describe_holding(Row *row, const Holders *holders, const Row *process,
                      HoldingFilesystem holder)
{
    const Row *filesystem = table_find_last(holders->filesystems, holder.device);
    row_set(row, OPEN_FILE_PID, process->key.major);
    row_set_string(row, OPEN_FILE_NAME, row_text(process, TASK_NAME));
    row_set_string(row, OPEN_FILE_MOUNT, row_text(filesystem, FILESYSTEM_MOUNT));
    row_set(row, OPEN_FILE_IN_MEMORY, holder.is_in_memory);
}
