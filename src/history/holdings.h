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

typedef struct Holding {
    ArchiveFile file;
    Label label;
    uint64_t bytes;
    uint64_t disk_bytes;
    bool is_linked; // it has another name, so deleting it frees nothing
} Holding;

// Oldest first. free(items) releases it.
typedef ARRAY_OF(Holding) Holdings;

Holdings holdings_of(int directory);
uint64_t holdings_bytes(const Holdings *holdings);
// The one of that name, and the one that was begun last. NULL for none.
const Holding *holdings_find(const Holdings *holdings, const ArchiveFile *file);
const Holding *holdings_latest(const Holdings *holdings);

// For a new file of that day. `clock_was_set` says that the day is known not to have come by
// itself.
Label holdings_next_label(const Holdings *holdings, int64_t day, bool clock_was_set);
// The first signpost of a new file, which has no group to describe and so carries the label.
Signpost label_signpost(Label label, int directory, const ArchiveFile *file);
