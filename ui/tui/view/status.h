// A message on the last line, until the next key or for a few seconds.
#pragma once

#include "ui/tui/terminal/theme.h"

#include <stdint.h>

typedef struct Status {
    char text[512]; // empty for none
    Style style;
    int64_t until_nanoseconds;
} Status;

void status_say(Status *status, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void status_clear(Status *status);

// For poll: -1 while there is no message.
int status_milliseconds_left(const Status *status);
