// One of the two periods of a comparison.
#pragma once

#include "ui/compare/measures.h"
#include "ui/monitor/monitor.h"
#include "ui/views/digest.h"

typedef struct Side {
    const char *label; // "A"
    char *path;
    bool is_of_this_machine; // it is the service's archive, which was not named
    Monitor *monitor;
    Digest digest;
    Rollup *rollups[TOPIC_COUNT];
} Side;

// `operand` is PATH[@FROM..TO], and without a PATH it reads what `before` does, or with NULL the
// service's archive. Close it after a failure too.
bool side_open(Side *side, const char *operand, const Side *before, Error *error);
bool side_read(Side *side, Error *error);
// Also takes one that was never opened.
void side_close(Side *side);
