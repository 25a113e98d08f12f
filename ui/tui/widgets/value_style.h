// Which values stand out, and which step back.
#pragma once

#include "model/reading.h"
#include "ui/tui/terminal/theme.h"

// `text` is the value as it is shown: what reads as zero or unknown is faint.
Style style_of_value(const Reading *row, const Field *field, const char *text);

// The colour of the resource that a field is about.
Style hue_of(const Field *field);
// For a share of a capacity, the hotter the higher.
Style style_of_share(double percent);

// Whether little is left of a capacity.
bool is_high_load(double percent);
// Whether the field is a share of time spent waiting, and more of it than is usual.
bool is_long_wait(const Field *field, double value);
