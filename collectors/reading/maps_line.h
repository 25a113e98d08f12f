// A line of /proc/PID/maps: "55d0c0a00000-55d0c0a28000 r-xp 00004000 fd:01 1234    /usr/bin/cat".
#pragma once

#include "base/span.h"

typedef struct MapsLine {
    uint64_t start;
    uint64_t end;
    Span permissions;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    Span path; // may be empty
} MapsLine;

bool maps_line_parse(Span text, MapsLine *line);

// Takes off what /proc adds to the path of a deleted file. False if that is not there.
static inline bool take_deleted_mark(Span *path)
{
    static const char mark[] = " (deleted)";
    const bool is_marked = span_ends_with(*path, mark);
    path->length -= is_marked ? strlen(mark) : 0;
    return is_marked;
}
