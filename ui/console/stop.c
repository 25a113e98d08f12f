#include "ui/console/stop.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

// timeout(1) sends its signal twice, faster than any finger.
static const int64_t echo_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;

static volatile sig_atomic_t first_signal;
static int64_t first_nanoseconds; // only the handler uses it
static unsigned grace;
static int requested = -1;

static void on_signal(int number)
{
    const int64_t now = clock_monotonic_nanoseconds();
    const bool is_impatient =
        number == SIGINT && grace == 0 && now - first_nanoseconds > echo_nanoseconds;
    if (first_signal != 0 && (number == SIGALRM || is_impatient)) {
        signal(first_signal, SIG_DFL);
        raise(first_signal);
    } else if (first_signal == 0) {
        const int saved_errno = errno;
        first_nanoseconds = now;
        first_signal = number;
        eventfd_write(requested, 1);
        if (grace > 0) {
            sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
            alarm(grace);
        }
        errno = saved_errno;
    }
}

void stop_catch_signals(unsigned grace_seconds)
{
    grace = grace_seconds;
    requested = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) { // as under nohup
        sigaction(SIGHUP, &action, NULL);
    }
}

bool stop_is_requested(void)
{
    return first_signal != 0;
}

int stop_signal(void)
{
    return first_signal;
}

int stop_descriptor(void)
{
    return requested;
}

const Sample *await_sample_or(Monitor *monitor, int descriptor)
{
    struct pollfd events[] = {
        {descriptor, POLLIN}, {monitor_descriptor(monitor), POLLIN}, {requested, POLLIN}};
    while (!stop_is_requested() && events[0].revents == 0) {
        const Sample *sample = monitor_advance(monitor);
        if (sample != NULL || monitor_has_ended(monitor)) {
            return sample;
        }
        poll(events, LENGTH_OF(events), -1);
    }
    return NULL;
}

const Sample *await_sample(Monitor *monitor)
{
    return await_sample_or(monitor, -1);
}
