// One file that frames are added to, safely.
#pragma once

#include "base/error.h"
#include "history/codec/frame.h"

typedef struct RecordingFile {
    int descriptor;
    char *name; // for messages; NULL while it is closed
    uint64_t bytes;
} RecordingFile;

// Creates the file for its owner alone, or opens a recording that is there, and locks it. It
// refuses links, other users' files and anything that is not a recording. `shown` is for messages.
bool recording_file_open(RecordingFile *file, int directory, const char *path, const char *shown,
                         Error *error);
void recording_file_close(RecordingFile *file);

// Whether it is open, and nobody has deleted or shortened it since.
bool recording_file_is_intact(const RecordingFile *file);

// All or nothing: after a failure the file is as it was.
bool recording_file_append(RecordingFile *file, Span frames, Error *error);

// What the next group has to say of the file's last one.
Signpost recording_file_signpost(const RecordingFile *file);

// Gives an empty regular file mode 0600: it is a new one, though touch or a shell made it.
bool make_private_if_new(int descriptor);
