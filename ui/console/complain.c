#include "ui/console/complain.h"

#include "base/safe_text.h"
#include "ui/console/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void complain(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    progress_clear();
    Buffer line = {};
    buffer_append_string(&line, "usetop: ");
    safe_text_append(&line, span_of(message), SIZE_MAX);
    buffer_append_byte(&line, '\n');
    buffer_write(&line, STDERR_FILENO);
    buffer_free(&line);
}

void complain_for_listener(void *, const char *message)
{
    complain("%s", message);
}
