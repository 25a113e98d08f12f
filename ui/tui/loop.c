#include "ui/tui/loop.h"

#include "ui/tui/responsiveness.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    POLL_SIGNALS,
    POLL_TERMINAL,
    POLL_FEED,
    POLL_COUNT,
    // Keys that never stop coming must not keep the screen and the signals waiting.
    MAX_KEYS_AT_ONCE = 64,
};

int loop_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t index = 0; index < LENGTH_OF(numbers); index++) {
        sigaddset(&signals, numbers[index]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void take_signals(Dashboard *dashboard, int signals)
{
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGTSTP) {
            terminal_suspend();
        } else if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT) {
            terminal_start_afresh();
        } else {
            dashboard->is_done = true;
        }
    }
}

// Returns whether more keys may wait inside curses, where poll cannot see them.
static bool take_keys(Dashboard *dashboard)
{
    KeyPress key;
    for (int count = 0; count < MAX_KEYS_AT_ONCE; count++) {
        if (dashboard->is_done || !terminal_take_key(&key)) {
            return false;
        }
        // A key acts on what the one before it would have shown, and may precede the first frame.
        if (count > 0 || dashboard->scene.sample != dashboard->feed->sample) {
            dashboard_update(dashboard, terminal_begin_frame());
        }
        dashboard_press(dashboard, key);
    }
    return true;
}

static bool end_status_if_due(Status *status)
{
    const bool is_due = status_milliseconds_left(status) == 0;
    if (is_due) {
        status_clear(status);
    }
    return is_due;
}

static void wait_for_input(Dashboard *dashboard, int signals, struct pollfd polled[], int timeout)
{
    Feed *feed = dashboard->feed;
    polled[POLL_SIGNALS] = (struct pollfd){signals, POLLIN};
    // Keys wait until there is a frame for them to act on.
    polled[POLL_TERMINAL] = (struct pollfd){terminal_descriptor(), feed->sample ? POLLIN : 0};
    polled[POLL_FEED] = (struct pollfd){feed->descriptor(feed), POLLIN};
    poll(polled, POLL_COUNT, timeout);
}

void loop_run(Dashboard *dashboard, int signals)
{
    bool has_keys = false;
    while (!dashboard->is_done) {
        struct pollfd polled[POLL_COUNT] = {};
        wait_for_input(dashboard, signals, polled,
                       has_keys ? 0 : status_milliseconds_left(&dashboard->status));
        bool has_changed = end_status_if_due(&dashboard->status);
        if (polled[POLL_SIGNALS].revents != 0) {
            take_signals(dashboard, signals);
            has_changed = true;
        }
        // Keys come before samples, so that they act on the rows that the user saw.
        if (polled[POLL_TERMINAL].revents != 0 || has_keys) {
            dashboard->is_done |= (polled[POLL_TERMINAL].revents & ~POLLIN) || terminal_is_gone();
            has_keys = take_keys(dashboard);
            has_changed = true;
        } else if (polled[POLL_FEED].revents != 0) {
            has_changed |= dashboard->feed->advance(dashboard->feed);
        }
        if (has_changed && !dashboard->is_done && dashboard->feed->sample != NULL) {
            dashboard_update(dashboard, terminal_begin_frame());
            dashboard_draw(dashboard);
            responsiveness_keep_memory();
            terminal_show_frame();
            dashboard->feed->want(dashboard->feed, &dashboard->plan.wants);
        }
        dashboard->is_done |= dashboard->feed->is_over;
    }
}
