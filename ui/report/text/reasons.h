// The closing paragraph of batch text, which says why values are unknown.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "tables/catalog.h"

// Where a page has unknown values.
typedef struct Gaps {
    TableSet tables;
    bool has_delays; // They are usually not measured, which matters only where one is shown.
} Gaps;

// Why they are unknown, from the collectors that fill those tables. `told` starts zeroed, and keeps
// each reason from being given twice.
void text_append_reasons(Buffer *out, const Sample *sample, Gaps gaps, KeyMap *told, size_t width);
