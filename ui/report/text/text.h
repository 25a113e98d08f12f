// The parts of batch text. A command with a page of its own can use them too.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "ui/options/options.h"
#include "ui/report/output.h"

// The columns to fit: -w, or else the terminal's, or else a usual page.
size_t text_width(const Options *options, const Output *output);

// Host, time, uptime, load and task counts on one line; what is unknown is left out.
void text_append_heading(Buffer *out, const Sample *sample, size_t width);
// A paragraph beside a short label. Nothing for an empty text.
void text_append_labelled(Buffer *out, const char *label, const char *text, size_t width);
const char *text_severity_label(const Reading *finding);
// A paragraph for each finding. In full, it has its evidence and the next step.
void text_append_findings(Buffer *out, const Sample *sample, size_t width, bool in_full);
void text_append_use_summary(Buffer *out, const Sample *sample, size_t width);
