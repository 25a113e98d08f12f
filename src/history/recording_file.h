// One file that frames are added to, safely.
#pragma once

#include "base/error.h"
#include "history/codec/frame.h"
#include "history/syncer.h"

typedef struct RecordingFile {
    int descriptor;
    int directory; // that holds its name
    char *name;    // for messages; NULL while it is closed
    uint64_t bytes;
    bool has_reserve;
    Syncer *syncer;
    int sync_error_number; // of the latest sync that failed; the owner resets it
} RecordingFile;

// Creates the file for its owner alone, or opens a recording that is there, and locks it. It
// refuses symbolic links, other users' files and anything but a recording of a version that it
// knows. A recording with another hard link is first replaced by a copy, so that nothing changes
// under the other name. `shown` is for messages. After a failure errno is the cause, or 0.
bool recording_file_open(RecordingFile *file, int directory, const char *path, const char *shown,
                         Error *error);
// Waits until all of it is on the disk. Returns the errno of a sync that failed, or 0.
int recording_file_close(RecordingFile *file);

// Whether it is open, and nobody has deleted or shortened it since.
bool recording_file_is_intact(const RecordingFile *file);
// Whether it has got a second name, as from cp -al.
bool recording_file_is_linked(const RecordingFile *file);

// All or nothing: after a failure the file is as it was, and errno says why.
bool recording_file_append(RecordingFile *file, Span frames, Error *error);
// Takes room for later frames from the filesystem, as far as that can be done, until it is closed.
void recording_file_reserve(RecordingFile *file, uint64_t bytes);

// What the next group has to say of the file's last one.
GroupHeader recording_file_group_header(const RecordingFile *file);

// Gives an empty regular file mode 0600: it is a new one, though touch or a shell made it.
bool make_private_if_new(int descriptor);
