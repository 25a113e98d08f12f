// Several samples in a row as one longer sample.
#pragma once

#include "model/sample.h"
#include "tables/catalog.h"

// `parts` run from oldest to newest, and may themselves be merged. Every part is folded in, so a
// task that lived in only one of them is there; gauges are the latest.
//
// A table is folded when it is first asked for, so the parts must outlive the result unless
// sample_detach is called.
Sample *sample_merge(const Sample *const parts[], size_t count);
void sample_detach(Sample *merged);

// A copy with only what merging needs: the rows that moved, and the totals.
Sample *sample_extract_moved(const Sample *sample, TableSet left_out);
