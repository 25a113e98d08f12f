// A directory of recordings: usetop-2027-01-01.rec for each day in UTC, followed by
// usetop-2027-01-01_002.rec and so on where a day outgrows one file.
#pragma once

#include "base/allocate.h"
#include "base/error.h"

#include <stdint.h>

// Where the systemd unit records.
#define SYSTEM_ARCHIVE "/var/log/usetop"
// The exit status where it has nothing for the period, whatever the command: a monitoring plug-in's
// "unknown".
enum { STATUS_NOT_RECORDED = 3 };
// The error says how to get one.
bool system_archive_is_readable(Error *error);

typedef struct ArchiveFile {
    int64_t day; // since 1970
    unsigned part;
    char name[48];
} ArchiveFile;

typedef ARRAY_OF(ArchiveFile) ArchiveFiles;

int64_t archive_day(int64_t wall_nanoseconds);
ArchiveFile archive_file(int64_t day, unsigned part);
int archive_file_compare(const void *left, const void *right);

// The files whose names are an archive's, oldest first. On failure errno says why.
bool archive_list(int directory, ArchiveFiles *files);
// For reading, and not through a symbolic link. Returns a descriptor, or -1.
int archive_open_file(int directory, const ArchiveFile *file);
