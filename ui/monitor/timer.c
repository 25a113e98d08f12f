#include "ui/monitor/timer.h"

#include "base/clock.h"

#include <sys/param.h>
#include <sys/timerfd.h>

int timer_open(void)
{
    const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    timer_wake_in(timer, 0);
    return timer;
}

void timer_wake_in(int timer, int64_t nanoseconds)
{
    // A time of 0 would switch it off.
    const struct itimerspec once = {.it_value = timespec_from_nanoseconds(MAX(nanoseconds, 1))};
    timerfd_settime(timer, 0, &once, NULL);
}
