// Snapshots to a file, to standard output, or to an archive with its daily files and retention.
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

typedef struct RecorderSettings {
    // "-" is standard output. A directory, or a path that ends in a slash, is an archive.
    const char *path;
    bool omits_arguments;
    double keep_seconds;
    uint64_t keep_bytes;
} RecorderSettings;

typedef struct Recorder Recorder;

bool is_archive_path(const char *path);

Recorder *recorder_open(const RecorderSettings *settings, Error *error);
void recorder_close(Recorder *recorder);

// After a failure the recorder can only be closed. When the reader of a pipe has gone away, that
// is a failure with an empty message.
bool recorder_write(Recorder *recorder, const Snapshot *snapshot, Error *error);
