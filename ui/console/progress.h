// One line that says how a long job is going. It shows only if standard error is the terminal of
// which usetop has the foreground.
#pragma once

#include "ui/monitor/monitor.h"

bool progress_is_visible(void);
// Replaces the line.
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Does nothing while no line shows.
void progress_clear(void);

// For each sample of a monitor: says how far a replay has come, once it has taken a moment.
void progress_show_replay(const Monitor *monitor, const Sample *sample);
