// A timer that poll can wait for. Once it has run out, it stays readable until it is set again.
#pragma once

#include <stdint.h>

// Returns its descriptor. It starts out readable.
int timer_open(void);
// 0 or less is at once.
void timer_wake_in(int timer, int64_t nanoseconds);
