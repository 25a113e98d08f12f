#include "history/recording_file.h"

#include "history/groups.h"
#include "history/recognition.h"
#include "history/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_STEP_BYTES = 1 << 30 };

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
    // An empty file can be anybody's lock or flag.
    if (status->st_nlink > 1 && status->st_size == 0) {
        return "it is a hard link";
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK ? "another usetop is recording there" : strerror(errno);
    }
    // The size counts only from now that the lock is held.
    if (fstat(descriptor, status) != 0) {
        return strerror(errno);
    }
    const char *reason = objection_to_content(descriptor);
    if (reason == NULL && !make_private_if_new(descriptor)) {
        return "others can read it, and that cannot be changed";
    }
    return reason;
}

static bool copy_content(int from, int to)
{
    off_t offset = 0;
    ssize_t count = 0;
    do {
        count = sendfile(to, from, &offset, COPY_STEP_BYTES);
    } while (count > 0);
    return count == 0;
}

// Puts a locked copy in the place of the file, and returns its descriptor, or -1.
static int replace_by_copy(int original, int directory, const char *path)
{
    char *temporary = format_string("%s.copy-%d", path, getpid());
    int copy = openat(directory, temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    // sendfile refuses O_APPEND.
    if (copy >= 0 && !(flock(copy, LOCK_EX | LOCK_NB) == 0 && copy_content(original, copy) &&
                       fcntl(copy, F_SETFL, O_APPEND) == 0 && fsync(copy) == 0 &&
                       renameat(directory, temporary, directory, path) == 0)) {
        const int cause = errno;
        unlinkat(directory, temporary, 0);
        close(copy);
        copy = -1;
        errno = cause;
    }
    free(temporary);
    return copy;
}

static int open_directory_of(int directory, const char *path)
{
    char *copy = copy_string(path);
    const int descriptor = openat(directory, dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    return descriptor;
}

static bool fail_to_open(const char *shown, const char *reason, int cause, Error *error)
{
    fail(error, "cannot record to %s: %s", shown, reason);
    errno = cause;
    return false;
}

bool recording_file_open(RecordingFile *file, int directory, const char *path, const char *shown,
                         Error *error)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int descriptor = openat(directory, path, flags, 0600);
    if (descriptor < 0) {
        return fail_to_open(shown, errno == ELOOP ? "it is a symbolic link" : strerror(errno),
                            errno, error);
    }
    struct stat status;
    const char *reason = objection(descriptor, &status);
    if (reason != NULL) {
        close(descriptor);
        return fail_to_open(shown, reason, 0, error);
    }
    if (status.st_nlink > 1) {
        const int original = descriptor;
        descriptor = replace_by_copy(original, directory, path);
        close(original);
    }
    if (descriptor < 0) {
        return fail(error, "cannot record to %s: it is a hard link, and copying it failed: %m",
                    shown);
    }
    *file = (RecordingFile){descriptor, open_directory_of(directory, path), copy_string(shown),
                            (uint64_t)status.st_size};
    file->syncer = syncer_start(descriptor, file->directory);
    return true;
}

int recording_file_close(RecordingFile *file)
{
    int error_number = file->sync_error_number;
    if (file->name != NULL) {
        const int last_error_number = syncer_stop(file->syncer);
        error_number = last_error_number != 0 ? last_error_number : error_number;
        if (file->has_reserve) {
            (void)!ftruncate(file->descriptor, lseek(file->descriptor, 0, SEEK_END));
        }
        // Whoever is just looking at it through /proc would keep it locked beyond the close.
        flock(file->descriptor, LOCK_UN);
        close(file->descriptor);
        close(file->directory);
        free(file->name);
    }
    *file = (RecordingFile){};
    return error_number;
}

bool recording_file_is_intact(const RecordingFile *file)
{
    struct stat status;
    return file->name != NULL && fstat(file->descriptor, &status) == 0 && status.st_nlink > 0 &&
           (uint64_t)status.st_size >= file->bytes;
}

bool recording_file_is_linked(const RecordingFile *file)
{
    struct stat status;
    return fstat(file->descriptor, &status) == 0 && status.st_nlink > 1;
}

bool recording_file_append(RecordingFile *file, Span frames, Error *error)
{
    if (span_write(frames, file->descriptor)) {
        file->bytes += frames.length;
        const int error_number = syncer_note_write(file->syncer);
        file->sync_error_number = error_number != 0 ? error_number : file->sync_error_number;
        return true;
    }
    const int cause = errno;
    fail(error, "cannot write to %s: %m", file->name);
    // Should this fail too, readers step over the piece.
    (void)!ftruncate(file->descriptor, (off_t)file->bytes);
    errno = cause;
    return false;
}

void recording_file_reserve(RecordingFile *file, uint64_t bytes)
{
    if (file->name != NULL) {
        file->has_reserve = true; // A failure can leave a part.
        (void)!fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)file->bytes, (off_t)bytes);
    }
}

GroupHeader recording_file_group_header(const RecordingFile *file)
{
    Store *store = recording_of_descriptor(file->descriptor, file->name);
    FrameGroup group;
    const bool is_known = group_last(store, 0, &group) && group.snapshots > 0;
    store->close(store);
    return is_known ? (GroupHeader){file->bytes - group.start.offset, group.period}
                    : (GroupHeader){};
}
