// Messages on standard error.
#pragma once

// One line on standard error, after "usetop: ", as safe text.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The same as a Listener's function, which needs no context.
void complain_for_listener(void *context, const char *message);
