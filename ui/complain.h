// Messages on standard error.
#pragma once

// One line on standard error, after "usetop: ", as safe text.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
