#include "ui/tui/view/status.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

static const int64_t lasting_nanoseconds = 3 * NANOSECONDS_PER_SECOND;

void status_say(Status *status, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->text, sizeof status->text, format, arguments);
    va_end(arguments);
    status->style = style;
    status->until_nanoseconds = clock_monotonic_nanoseconds() + lasting_nanoseconds;
}

void status_clear(Status *status)
{
    status->text[0] = '\0';
}

int status_milliseconds_left(const Status *status)
{
    if (status->text[0] == '\0') {
        return -1;
    }
    const int64_t left = status->until_nanoseconds - clock_monotonic_nanoseconds();
    return left > 0 ? (int)howmany(left, NANOSECONDS_PER_MILLISECOND) : 0;
}
