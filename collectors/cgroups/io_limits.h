// How near a cgroup is to its I/O limits. Each holds for one device, and may be set on one whose
// counts the cgroup's sums leave out, so those devices are followed one by one.
#pragma once

#include "collectors/cgroups/texts.h"

// Bytes read and written, and requests to read and write: the order of their columns too.
enum { IO_LIMIT_KINDS = 4 };

typedef struct IoLimits {
    KeyMap devices; // for each that has had a limit, a row with its own limits and counts
    uint64_t used_microseconds[IO_LIMIT_KINDS];
} IoLimits;

void io_limits_free(IoLimits *limits);
// Before the limits are read anew.
void io_limits_forget(IoLimits *limits);

// Both take a file that has lines for each device, and what parses it.
void io_limits_set(IoLimits *limits, CgroupParser *parse, ColumnId first, Span text);
// Gives the cgroup's `row` the limits of the devices that came nearest to theirs since the last
// count, and the time that this I/O takes at those limits.
void io_limits_count(IoLimits *limits, CgroupParser *parse, ColumnId first, Span text, Row *row);
