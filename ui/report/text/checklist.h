// The diagnosis as text: the page of `usetop check`, and the 60s screen in batch mode.
#pragma once

#include "base/buffer.h"
#include "tables/checklist.h"
#include "time/window.h"
#include "ui/monitor/coverage.h"

// The gravest finding's verdict; VERDICT_UNKNOWN where CPU or memory cannot be read, and where
// nothing was found before a recording stopped that should have gone on.
Verdict overall_verdict(const Sample *period, const Coverage *coverage);

// `period` is a review's conclusion. `coverage` is empty unless it is of a replay.
void text_append_check(Buffer *out, const Sample *period, const Coverage *coverage, size_t left_out,
                       size_t width);
void text_append_last_minute(Buffer *out, const Sample *sample, const Window *window, size_t width);
