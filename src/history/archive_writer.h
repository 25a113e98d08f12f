// The writing side of an archive: which file the next frames go to, and what gives way to them.
#pragma once

#include "history/recording_file.h"
#include "history/retention.h"

typedef struct ArchiveWriter {
    Retention retention;
    // Of the file that is being written.
    int64_t day;
    Label label;
    uint64_t most_file_bytes;
    bool has_told_of_foreign_files;
} ArchiveWriter;

// Makes the directory if there is none, and locks it. `path` has to outlive the writer.
bool archive_writer_open(ArchiveWriter *writer, const char *path, RetentionLimits limits,
                         Listener listener, Error *error);
void archive_writer_close(ArchiveWriter *writer);

// Whether the open file may take a snapshot of that day.
bool archive_writer_keeps_file(const ArchiveWriter *writer, const RecordingFile *file, int64_t day);
// Opens the day's file, and gives the group header that its next group has to start with. Old files
// make way. After a failure errno is the cause, or 0.
bool archive_writer_open_file(ArchiveWriter *writer, int64_t day, bool clock_was_set,
                              RecordingFile *file, GroupHeader *group_header, Error *error);

// On a full disk: whether it gave up a file, so that writing is worth another try.
bool archive_writer_make_room(ArchiveWriter *writer, RecordingFile *file, uint64_t needed_bytes);
