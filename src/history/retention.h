// Which of its own files an archive gives up: for their age, for its size, and on a full disk.
// This is the only code that deletes recordings, and it tells of each.
#pragma once

#include "history/listener.h"
#include "history/own_files.h"

typedef struct RetentionLimits {
    uint32_t days;
    uint64_t bytes;
} RetentionLimits;

typedef struct Retention {
    RetentionLimits limits;
    int directory;
    const char *path; // of the directory, for messages
    Listener listener;
    // What was freed on a full disk, and has not been seen to go into the recording.
    uint64_t owed_bytes;
} Retention;

// The size at which a file is full. Whole files are given up, so each has to be a modest part of
// what the archive can hold.
uint64_t retention_file_bytes(const Retention *retention, const OwnFiles *own_files);

// Deletes what the limits leave no room for, now that the file with that label is being written.
void retention_prune(Retention *retention, Label current);

// After a write of `needed_bytes` for that day found the disk full: deletes the oldest file and
// returns what that freed, or returns 0 where it would only feed whoever else is filling the disk.
uint64_t retention_make_room(Retention *retention, Label current, int64_t day,
                             uint64_t needed_bytes);
void retention_note_write(Retention *retention, uint64_t bytes);
