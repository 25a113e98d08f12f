#include "base/clock.h"

#include <linux/time_types.h>
#include <math.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_clock_gettime64
#define SYS_clock_gettime64 SYS_clock_gettime
#endif

static int64_t read_clock(clockid_t clock)
{
    struct timespec time = {};
    clock_gettime(clock, &time);
    return nanoseconds_from_timespec(time);
}

int64_t clock_uptime_nanoseconds(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

int64_t clock_monotonic_nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_nanoseconds(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_thread_cpu_nanoseconds(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

// The kernel is asked directly: libfaketime shifts the C library's clock by years, but not the
// deadline of pthread_cond_clockwait.
struct timespec clock_deadline_in(int64_t nanoseconds)
{
    struct __kernel_timespec time = {};
    const int64_t now = syscall(SYS_clock_gettime64, CLOCK_MONOTONIC, &time) == 0
                            ? time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec
                            : clock_monotonic_nanoseconds();
    return timespec_from_nanoseconds(now + nanoseconds);
}

int64_t nanoseconds_from_timespec(struct timespec time)
{
    return (int64_t)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

struct timespec timespec_from_nanoseconds(int64_t nanoseconds)
{
    return (struct timespec){
        .tv_sec = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
        .tv_nsec = (long)(nanoseconds % NANOSECONDS_PER_SECOND),
    };
}

int64_t nanoseconds_from_seconds(double seconds)
{
    return llround(seconds * (double)NANOSECONDS_PER_SECOND);
}

double seconds_from_nanoseconds(int64_t nanoseconds)
{
    return (double)nanoseconds / (double)NANOSECONDS_PER_SECOND;
}

Rfc3339 rfc3339_time(int64_t wall_nanoseconds)
{
    const struct timespec time = timespec_from_nanoseconds(wall_nanoseconds);
    struct tm parts = {};
    gmtime_r(&time.tv_sec, &parts);
    Rfc3339 result;
    const size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(result.text + length, sizeof result.text - length, ".%03dZ",
             (int)(time.tv_nsec / NANOSECONDS_PER_MILLISECOND));
    return result;
}
