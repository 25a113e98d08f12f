// One of the two periods of a comparison.
#pragma once

#include "ui/compare/measures.h"
#include "ui/monitor.h"
#include "ui/views/digest.h"

typedef struct Side {
    const char *label; // "A"
    char *path;
    Monitor *monitor;
    Digest digest;
    Census *censuses[TOPIC_COUNT];
} Side;

// `operand` is PATH[@FROM..TO], and `usual_path` stands for a PATH that is left out.
// Close it after a failure too.
bool side_open(Side *side, const char *operand, const char *usual_path, Error *error);
bool side_read(Side *side, Error *error);
// Also takes one that was never opened.
void side_close(Side *side);
