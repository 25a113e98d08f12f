// Snapshots to a file, to standard output, or to an archive with its daily files and retention.
#pragma once

#include "base/error.h"
#include "history/retention.h"
#include "model/snapshot.h"

typedef struct RecorderSettings {
    // "-" is standard output. A directory, or a path that ends in a slash, is an archive.
    const char *path;
    bool omits_arguments;
    RetentionLimits keep;
    Listener listener; // hears of what is deleted, and of trouble that does not end the recording
} RecorderSettings;

typedef struct Recorder Recorder;

typedef enum RecorderResult {
    RECORDER_WRITTEN,
    RECORDER_NO_ROOM, // the same snapshot can be given again later
    // The recorder can only be closed. When the reader of a pipe has gone away, the message is
    // empty.
    RECORDER_FAILED,
} RecorderResult;

bool is_archive_path(const char *path);

Recorder *recorder_open(const RecorderSettings *settings, Error *error);
// Both wait for the disk, for as long as that takes.
void recorder_close(Recorder *recorder);
RecorderResult recorder_write(Recorder *recorder, const Snapshot *snapshot, Error *error);
