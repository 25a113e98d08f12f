// A histogram as lines with a label and a bar, for text and for the screen.
#pragma once

#include "base/buffer.h"
#include "model/evaluate.h"

typedef struct HistogramLine {
    char label[96]; // "2.0ms - 4.1ms   300  75%", equally long in every line
    double length;  // of the bar, from 0 to 1
} HistogramLine;

typedef ARRAY_OF(HistogramLine) HistogramLines;

// `field` holds bucket rows. Where there are more than `most_lines`, neighbours share a line.
HistogramLines histogram_lines(const Reading *row, const Field *field, size_t most_lines);

// The lines as text. Nothing for an empty histogram.
void histogram_append(Buffer *out, const Reading *row, const Field *field, size_t width);
