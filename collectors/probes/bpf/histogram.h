// From a histogram to figures and rows.
#pragma once

#include "collectors/probes/bpf/histogram_layout.h"
#include "model/table.h"

uint64_t histogram_count(const Histogram *histogram);
void histogram_merge(Histogram *sum, const Histogram *part);

// The duration that `share` (0 to 1) of the events do not exceed. 0 for an empty histogram.
uint64_t histogram_percentile_nanoseconds(const Histogram *histogram, double share);

// A bucket table, with a row for each octave from the first that has events to the last.
Table *histogram_buckets(const Histogram *histogram);
// Fills the DURATION_COLUMNS that begin at `first`. Without events, only the sums are known.
void histogram_fill_row(const Histogram *histogram, Row *row, ColumnId first);
