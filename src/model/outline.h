// What is kept of a sample once it is past: only the figures of the whole machine, which are the
// tables of one row, totals and peaks.
#pragma once

#include "model/sample.h"

typedef struct Outline Outline;

// It leaves out the tables that are not among `tables`.
Outline *outline_new(const Sample *sample, TableSet tables);
// Takes NULL.
void outline_free(Outline *outline);

// Outlines are many, and a sample is larger than one. So a single sample shows each in turn.
Sample *outline_view_new(void);
void outline_view_free(Sample *view);
// The readings of the view last until the next call.
const Sample *outline_show(const Outline *outline, Sample *view);
