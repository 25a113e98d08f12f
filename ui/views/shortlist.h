// The findings that a page for people lists: the first few of each kind. The rest are counted.
#pragma once

#include "base/buffer.h"
#include "diagnose/kinds.h"
#include "model/reading.h"

// It starts zeroed.
typedef struct Shortlist {
    size_t offered[KIND_COUNT];
} Shortlist;

// Whether to list a finding. Offer them in their rank.
bool shortlist_takes(Shortlist *shortlist, const Reading *finding);
// A sentence on those that were left out, if any were.
void shortlist_append_rest(Buffer *out, const Shortlist *shortlist);
