#include "history/archive.h"

#include "base/clock.h"
#include "history/codec/frame.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECONDS_PER_DAY = 86400 };

bool system_archive_is_readable(Error *error)
{
    if (access(SYSTEM_ARCHIVE, R_OK) == 0) {
        return true;
    }
    const char *remedy =
        errno == ENOENT ? "start it with 'systemd-sysusers && systemctl enable --now usetop-record'"
                        : "run as root";
    return fail(error,
                "cannot read %s, where usetop-record.service records: %m; %s, or name a recording",
                SYSTEM_ARCHIVE, remedy);
}

int64_t archive_day(int64_t wall_nanoseconds)
{
    return wall_nanoseconds / NANOSECONDS_PER_SECOND / SECONDS_PER_DAY;
}

ArchiveFile archive_file(int64_t day, unsigned part)
{
    ArchiveFile file = {day, part};
    struct tm date;
    gmtime_r(&(time_t){(time_t)(day * SECONDS_PER_DAY)}, &date);
    const size_t length = strftime(file.name, sizeof file.name, "usetop-%F.rec", &date);
    if (part > 1) {
        const size_t stem = length - strlen(".rec");
        snprintf(file.name + stem, sizeof file.name - stem, "_%03u.rec", part);
    }
    return file;
}

int archive_file_compare(const void *left, const void *right)
{
    const ArchiveFile *first = left;
    const ArchiveFile *second = right;
    return first->day != second->day ? COMPARE(first->day, second->day)
                                     : COMPARE(first->part, second->part);
}

static bool parse_name(const char *name, ArchiveFile *file)
{
    struct tm date = {};
    const char *rest = strptime(name, "usetop-%F", &date);
    if (rest == NULL) {
        return false;
    }
    const unsigned long part = *rest == '_' ? strtoul(rest + 1, NULL, 10) : 1;
    *file = archive_file(timegm(&date) / SECONDS_PER_DAY, (unsigned)part);
    return strcmp(name, file->name) == 0;
}

bool archive_list(int directory, ArchiveFiles *files)
{
    struct dirent **entries = NULL;
    const int count = scandirat(directory, ".", &entries, NULL, NULL);
    files->count = 0;
    for (int index = 0; index < count; index++) {
        ArchiveFile file;
        if (parse_name(entries[index]->d_name, &file)) {
            ARRAY_PUSH(files, file);
        }
        free(entries[index]);
    }
    free(entries);
    ARRAY_SORT(files, archive_file_compare);
    return count >= 0;
}

bool starts_as_recording(int descriptor)
{
    char start[FRAME_MARKER_BYTES];
    const ssize_t count = pread(descriptor, start, sizeof start, 0);
    return count >= 0 && memcmp(start, FRAME_MARKER, (size_t)count) == 0;
}

// Returns a descriptor that holds the file's lock, or -1.
static int lock_if_ours(int directory, const char *name, uint64_t *bytes)
{
    const int file =
        openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == geteuid() && starts_as_recording(file) &&
        flock(file, LOCK_EX | LOCK_NB) == 0) {
        *bytes = (uint64_t)status.st_size;
        return file;
    }
    if (file >= 0) {
        close(file);
    }
    return -1;
}

void archive_prune(int directory, Retention retention)
{
    ArchiveFiles files = {};
    archive_list(directory, &files);
    uint64_t total_bytes = 0;
    while (files.count > 0) {
        const ArchiveFile *file = &files.items[--files.count];
        uint64_t bytes = 0;
        const int lock = lock_if_ours(directory, file->name, &bytes);
        if (lock < 0) {
            continue;
        }
        total_bytes += bytes;
        if (file->day < retention.first_day || total_bytes > retention.most_bytes) {
            unlinkat(directory, file->name, 0);
        }
        close(lock);
    }
    free(files.items);
}
