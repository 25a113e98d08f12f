#include "history/recording_file.h"

#include "history/archive.h"
#include "history/groups.h"
#include "history/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool make_private_if_new(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > 0 ||
           (status.st_mode & 077) == 0 || fchmod(descriptor, 0600) == 0;
}

// Why frames must not go into this file, or NULL.
static const char *objection(int descriptor, struct stat *status)
{
    if (fstat(descriptor, status) != 0 || !S_ISREG(status->st_mode)) {
        return "it is not a regular file; '-' records to standard output";
    }
    if (status->st_uid != geteuid()) {
        return "it belongs to another user";
    }
    if (status->st_nlink > 1) {
        return "it is a hard link";
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK ? "another usetop is recording there" : strerror(errno);
    }
    // The size counts only from now that the lock is held.
    if (fstat(descriptor, status) != 0 || !starts_as_recording(descriptor)) {
        return "it holds something other than a recording";
    }
    if (!make_private_if_new(descriptor)) {
        return "others can read it, and that cannot be changed";
    }
    return NULL;
}

bool recording_file_open(RecordingFile *file, int directory, const char *path, const char *shown,
                         Error *error)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    const int descriptor = openat(directory, path, flags, 0600);
    if (descriptor < 0) {
        return fail(error, "cannot record to %s: %s", shown,
                    errno == ELOOP ? "it is a symbolic link" : strerror(errno));
    }
    struct stat status;
    const char *reason = objection(descriptor, &status);
    if (reason != NULL) {
        close(descriptor);
        return fail(error, "cannot record to %s: %s", shown, reason);
    }
    *file = (RecordingFile){descriptor, copy_string(shown), (uint64_t)status.st_size};
    return true;
}

void recording_file_close(RecordingFile *file)
{
    if (file->name != NULL) {
        close(file->descriptor);
        free(file->name);
    }
    *file = (RecordingFile){};
}

bool recording_file_is_intact(const RecordingFile *file)
{
    struct stat status;
    return file->name != NULL && fstat(file->descriptor, &status) == 0 && status.st_nlink > 0 &&
           (uint64_t)status.st_size >= file->bytes;
}

bool recording_file_append(RecordingFile *file, Span frames, Error *error)
{
    if (span_write(frames, file->descriptor)) {
        file->bytes += frames.length;
        return true;
    }
    fail(error, "cannot write to %s: %m", file->name);
    // Should this fail too, readers step over the piece.
    (void)!ftruncate(file->descriptor, (off_t)file->bytes);
    return false;
}

Signpost recording_file_signpost(const RecordingFile *file)
{
    Store *store = recording_of_descriptor(file->descriptor, file->name);
    Group group;
    const bool is_known = group_last(store, 0, &group) && group.snapshots > 0;
    store->close(store);
    return is_known ? (Signpost){file->bytes - group.start.offset, group.period} : (Signpost){};
}
