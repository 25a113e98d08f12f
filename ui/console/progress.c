#include "ui/console/progress.h"

#include "base/clock.h"
#include "history/times.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const int64_t replay_pace_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;

static int shown_columns;

// Spaces and carriage returns work on any terminal.
static void overwrite_with(const char *text)
{
    dprintf(STDERR_FILENO, "\r%-*s\r", shown_columns, text);
    shown_columns = (int)strlen(text);
}

bool progress_is_visible(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void progress_show(const char *format, ...)
{
    if (!progress_is_visible()) {
        return;
    }
    char text[80]; // A line that wraps cannot be replaced.
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    overwrite_with(text);
}

void progress_clear(void)
{
    if (shown_columns > 0) {
        overwrite_with("");
    }
}

static bool is_due(void)
{
    static int64_t due_nanoseconds;
    const int64_t now = clock_monotonic_nanoseconds();
    const bool has_begun = due_nanoseconds > 0;
    if (now < due_nanoseconds) {
        return false;
    }
    due_nanoseconds = now + replay_pace_nanoseconds;
    return has_begun;
}

void progress_show_replay(const Monitor *monitor, const Sample *sample)
{
    Replay *replay = monitor_replay(monitor);
    if (replay == NULL || !is_due()) {
        return;
    }
    const int64_t wall = sample_moment(sample)->wall_nanoseconds;
    const double share = replay_share_before(replay, wall);
    if (isnan(share)) {
        progress_show("Reading %s", time_text(wall).text);
    } else {
        progress_show("Reading %s, %.0f%%", time_text(wall).text, floor(100 * share));
    }
}
