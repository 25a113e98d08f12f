#include "history/archive.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_PER_DAY = 86400 };

bool system_archive_is_readable(Error *error)
{
    if (access(SYSTEM_ARCHIVE, R_OK) == 0) {
        return true;
    }
    error->exit_status = errno == ENOENT ? STATUS_NOT_RECORDED : 0;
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
    const char *rest = strptime(name, "usetop-%Y-%m-%d", &date);
    if (rest == NULL) {
        return false;
    }
    const unsigned long part = *rest == '_' ? strtoul(rest + 1, NULL, 10) : 1;
    *file = archive_file(timegm(&date) / SECONDS_PER_DAY, (unsigned)part);
    return strcmp(name, file->name) == 0;
}

bool archive_list(int directory, ArchiveFiles *files)
{
    files->count = 0;
    const int descriptor = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    DIR *listing = allocation_checked(fdopendir(descriptor));
    const struct dirent *entry = NULL;
    for (errno = 0; (entry = readdir(listing)) != NULL; errno = 0) {
        ArchiveFile file;
        if (parse_name(entry->d_name, &file)) {
            ARRAY_PUSH(files, file);
        }
    }
    const int cause = errno;
    closedir(listing);
    ARRAY_SORT(files, archive_file_compare);
    errno = cause;
    return cause == 0;
}

int archive_open_file(int directory, const ArchiveFile *file)
{
    return openat(directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}
