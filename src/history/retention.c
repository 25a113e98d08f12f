#include "history/retention.h"

#include "model/format.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FILES_PER_ARCHIVE = 8,
    LEAST_FILE_BYTES = 64 << 10,
    // Others may take as much of the room that was made as the recording does.
    REPAID_PER_BYTE_WRITTEN = 2,
};

typedef struct DiskSpace {
    uint64_t used_bytes;
    uint64_t available_bytes;
    uint64_t block_bytes;
} DiskSpace;

// One that tells no size counts as vast.
static DiskSpace disk_of(const Retention *retention)
{
    struct statvfs status;
    if (fstatvfs(retention->directory, &status) != 0 || status.f_blocks == 0) {
        return (DiskSpace){INT64_MAX, INT64_MAX};
    }
    const uint64_t block = status.f_frsize;
    return (DiskSpace){(status.f_blocks - status.f_bfree) * block, status.f_bavail * block, block};
}

uint64_t retention_file_bytes(const Retention *retention, const OwnFiles *own_files)
{
    const uint64_t room = own_files_bytes(own_files) + disk_of(retention).available_bytes;
    return MIN(retention->limits.bytes / FILES_PER_ARCHIVE,
               MAX(room / FILES_PER_ARCHIVE, LEAST_FILE_BYTES));
}

// A file that is being written is locked, and stays.
static bool give_up(const Retention *retention, const OwnFile *own_file, const char *reason)
{
    const char *name = own_file->file.name;
    const int lock = archive_open_file(retention->directory, &own_file->file);
    if (lock < 0) {
        return false;
    }
    const bool is_free = flock(lock, LOCK_EX | LOCK_NB) == 0;
    const bool is_deleted = is_free && unlinkat(retention->directory, name, 0) == 0;
    const int cause = errno;
    close(lock); // Only this frees the room, which the log may need.
    if (is_deleted) {
        listener_tell(retention->listener, "deleted %s/%s (%s): %s", retention->path, name,
                      format_quantity(UNIT_BYTES, (double)own_file->bytes).text, reason);
    } else if (is_free) {
        listener_tell(retention->listener, "cannot delete %s/%s: %s", retention->path, name,
                      strerror(cause));
    }
    return is_deleted;
}

void retention_prune(Retention *retention, Label current)
{
    const RetentionLimits limits = retention->limits;
    OwnFiles own_files = own_files_of(retention->directory);
    uint64_t closed_bytes = 0;
    for (size_t index = 0; index < own_files.count; index++) {
        const OwnFile *own_file = &own_files.items[index];
        closed_bytes += own_file->label.serial != current.serial ? own_file->bytes : 0;
    }
    for (size_t index = 0; index < own_files.count; index++) {
        const OwnFile *own_file = &own_files.items[index];
        const bool is_old = (uint64_t)own_file->label.day_count + limits.days < current.day_count;
        const bool is_surplus = closed_bytes > limits.bytes - limits.bytes / FILES_PER_ARCHIVE;
        const char *reason = is_old ? "it is older than --keep-days allows"
                                    : "the archive has reached its --keep-size";
        if ((is_old || is_surplus) && give_up(retention, own_file, reason)) {
            closed_bytes -= own_file->bytes;
        }
    }
    free(own_files.items);
}

// The last of the history: the newest closed file, and the newest of an earlier day.
typedef struct Spared {
    const OwnFile *closed;
    const OwnFile *of_earlier_day;
} Spared;

// Nothing is spared where the archive itself is what fills the disk.
static Spared choose_spared(const OwnFiles *own_files, const DiskSpace *disk, Label current,
                            int64_t day)
{
    Spared spared = {};
    if (own_files_bytes(own_files) > disk->used_bytes / 2) {
        return spared;
    }
    for (size_t index = 0; index < own_files->count; index++) {
        const OwnFile *own_file = &own_files->items[index];
        const bool is_open = own_file->label.serial == current.serial && own_file->file.day == day;
        spared.closed = is_open ? spared.closed : own_file;
        spared.of_earlier_day = own_file->file.day == day ? spared.of_earlier_day : own_file;
    }
    return spared;
}

uint64_t retention_make_room(Retention *retention, Label current, int64_t day,
                             uint64_t needed_bytes)
{
    const DiskSpace disk = disk_of(retention);
    // Room that was too little for this write is still there, so nobody else has taken it.
    if (retention->owed_bytes > MIN(disk.available_bytes, needed_bytes) + disk.block_bytes / 2) {
        return 0;
    }
    OwnFiles own_files = own_files_of(retention->directory);
    const Spared spared = choose_spared(&own_files, &disk, current, day);
    uint64_t freed_bytes = 0;
    for (size_t index = 0; index < own_files.count && freed_bytes == 0; index++) {
        const OwnFile *own_file = &own_files.items[index];
        const bool stays =
            own_file->is_linked || own_file == spared.closed || own_file == spared.of_earlier_day;
        if (!stays && give_up(retention, own_file, "the disk is full")) {
            freed_bytes = MAX(own_file->disk_bytes, own_file->bytes);
        }
    }
    free(own_files.items);
    retention->owed_bytes += freed_bytes;
    return freed_bytes;
}

void retention_note_write(Retention *retention, uint64_t bytes)
{
    retention->owed_bytes -= MIN(retention->owed_bytes, bytes * REPAID_PER_BYTE_WRITTEN);
}
