#include "collectors/filesystems/closings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fanotify.h>
#include <sys/statfs.h>
#include <unistd.h>

// Where files come faster than this, the first ones of each snapshot stand for the rest.
enum { MOST_CLOSINGS = 2048, MOST_READS = 64, READ_BYTES = 16 * 1024 };

typedef struct WatchedFilesystem {
    dev_t device;
    Moment since;
} WatchedFilesystem;

static Key key_of_id(const void *filesystem_id)
{
    Key key = {};
    memcpy(&key.major, filesystem_id, sizeof key.major);
    return key;
}

static void watch(Closings *closings, const SuspectMount *suspect, const Moment *now)
{
    const int top = suspect_open(suspect->path, suspect->device);
    if (top < 0) {
        return;
    }
    struct statfs size;
    if (fstatfs(top, &size) == 0 &&
        key_map_get(&closings->watches, key_of_id(&size.f_fsid)) == NULL) {
        if (fanotify_mark(closings->descriptor, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FAN_CLOSE_WRITE,
                          top, NULL) == 0) {
            WatchedFilesystem *watched = NEW(WatchedFilesystem);
            *watched = (WatchedFilesystem){suspect->device, *now};
            key_map_put(&closings->watches, key_of_id(&size.f_fsid), watched);
        } else {
            closings->error_number = errno;
        }
    }
    close(top);
}

void closings_watch(Closings *closings, const SuspectMounts *suspects, const Moment *now)
{
    if (closings->descriptor == 0) {
        closings->descriptor =
            fanotify_init(FAN_CLASS_NOTIF | FAN_REPORT_FID | FAN_NONBLOCK | FAN_CLOEXEC, O_RDONLY);
        closings->error_number = closings->descriptor < 0 ? errno : 0;
    }
    for (size_t index = 0; closings->descriptor > 0 && index < suspects->list.count; index++) {
        watch(closings, &suspects->list.items[index], now);
    }
}

// The records are aligned to only four bytes.
static void add_closing(const Closings *closings, const struct fanotify_event_metadata *event,
                        const char *record, ClosingList *list)
{
    struct fanotify_event_info_fid info;
    if (event->event_len < event->metadata_len + sizeof info || list->count >= MOST_CLOSINGS) {
        return;
    }
    memcpy(&info, record + event->metadata_len, sizeof info);
    const WatchedFilesystem *watched = key_map_get(&closings->watches, key_of_id(&info.fsid));
    const size_t handle_bytes = event->event_len - event->metadata_len - sizeof info;
    Closing closing = {event->pid};
    if (watched != NULL && handle_bytes <= sizeof closing.file.bytes) {
        closing.file.device = watched->device;
        closing.watched_since = &watched->since;
        memcpy(closing.file.bytes, record + event->metadata_len + sizeof info, handle_bytes);
        ARRAY_PUSH(list, closing);
    }
}

ClosingList closings_take(const Closings *closings)
{
    ClosingList list = {};
    char records[READ_BYTES];
    for (int reads = 0; closings->descriptor > 0 && reads < MOST_READS; reads++) {
        const ssize_t length = read(closings->descriptor, records, sizeof records);
        if (length <= 0) {
            break;
        }
        struct fanotify_event_metadata event;
        for (size_t at = 0; at + sizeof event <= (size_t)length; at += event.event_len) {
            memcpy(&event, records + at, sizeof event);
            add_closing(closings, &event, records + at, &list);
        }
    }
    return list;
}

void closings_free(Closings *closings)
{
    if (closings->descriptor > 0) {
        close(closings->descriptor);
    }
    key_map_free(&closings->watches, free);
    *closings = (Closings){};
}

// O_PATH breaks no lease, and tells no other listener.
bool look_at_handle(int top, const FileHandle *file, struct statx *status, char **path)
{
    const int opened =
        open_by_handle_at(top, (struct file_handle *)file->bytes, O_PATH | O_CLOEXEC);
    if (opened < 0) {
        return false;
    }
    const unsigned wanted = STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BLOCKS | STATX_BTIME;
    const bool exists = statx(opened, "", AT_EMPTY_PATH, wanted, status) == 0 &&
                        S_ISREG(status->stx_mode) && status->stx_nlink > 0;
    if (exists && path != NULL) {
        char link[32];
        char target[PATH_MAX] = {};
        snprintf(link, sizeof link, "/proc/self/fd/%d", opened);
        *path = readlink(link, target, sizeof target - 1) > 0 ? copy_string(target) : NULL;
    }
    close(opened);
    return exists;
}
