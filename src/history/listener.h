// Who is told, a line at a time, what happened along the way.
#pragma once

typedef struct Listener {
    void (*tell)(void *context, const char *message); // NULL for nobody
    void *context;
} Listener;

void listener_tell(Listener listener, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
