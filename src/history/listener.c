#include "history/listener.h"

#include <stdarg.h>
#include <stdio.h>

void listener_tell(Listener listener, const char *format, ...)
{
    if (listener.tell == NULL) {
        return;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    listener.tell(listener.context, message);
}
