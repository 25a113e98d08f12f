// The files of an archive that its recorder wrote there, in the order of their true age.
//
// Neither a name nor a time can tell that: files are copied in, and clocks are wrong. So each file
// starts with a label, which holds only for that very file, under that name and in that directory.
#pragma once

#include "history/archive.h"
#include "history/codec/frame.h"

typedef struct Label {
    uint32_t serial; // counts the archive's files
    // Counts its days. It moves with the date from one day to the next, and stands when that leaps.
    uint32_t day_count;
} Label;

typedef struct OwnFile {
    ArchiveFile file;
    Label label;
    uint64_t bytes;
    uint64_t disk_bytes;
    bool is_linked; // it has another name, so deleting it frees nothing
} OwnFile;

// Oldest first. free(items) releases it.
typedef ARRAY_OF(OwnFile) OwnFiles;

OwnFiles own_files_of(int directory);
uint64_t own_files_bytes(const OwnFiles *own_files);
// The one of that name, and the one that was begun last. NULL for none.
const OwnFile *own_files_find(const OwnFiles *own_files, const ArchiveFile *file);
const OwnFile *own_files_latest(const OwnFiles *own_files);

// For a new file of that day. `clock_was_set` says that the day is known not to have come by
// itself.
Label own_files_next_label(const OwnFiles *own_files, int64_t day, bool clock_was_set);
// The first group header of a new file, which has no group to describe and so carries the label.
GroupHeader label_group_header(Label label, int directory, const ArchiveFile *file);
