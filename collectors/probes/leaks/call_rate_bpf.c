#include "collectors/probes/leaks/call_rate.h"

#include "base/clock.h"

#include <math.h>

// A count goes on until it has found many calls, since a server may stall for a moment.
static const double MANY_CALLS = 200;
static const double longest_count_seconds = 0.2;
// The gaps are short at first, when a program may be starting.
static const double GAP_PER_AGE = 4;
static const double longest_gap_seconds = 2;

static double counted_calls(const CallRate *rate)
{
    return (double)*rate->calls - rate->earlier_calls;
}

static double counted_seconds(const CallRate *rate)
{
    return seconds_from_nanoseconds(clock_monotonic_nanoseconds() - rate->from_nanoseconds);
}

// A busy server is then known as one before its first watch, which would otherwise be its longest.
// One that is idle now may be busy in a moment.
void call_rate_open(CallRate *rate)
{
    const double calls = counted_calls(rate);
    rate->calls_per_s = calls > MANY_CALLS ? calls / counted_seconds(rate) : NAN;
}

static void set_hook(const CallRate *rate, bool is_wanted)
{
    if (is_wanted && *rate->link == NULL) {
        *rate->link = bpf_program__attach(rate->hook);
    } else if (!is_wanted && !rate->hook_stays) {
        bpf_link__destroy(*rate->link);
        *rate->link = NULL;
    }
}

void call_rate_update(CallRate *rate, double seconds, bool is_wanted)
{
    if (rate->is_counting) {
        if (counted_calls(rate) <= MANY_CALLS && counted_seconds(rate) < longest_count_seconds) {
            return;
        }
        rate->calls_per_s = counted_calls(rate) / counted_seconds(rate);
        rate->due_seconds = seconds + fmin(GAP_PER_AGE * seconds, longest_gap_seconds);
    }
    const bool is_due = is_wanted && seconds >= rate->due_seconds;
    set_hook(rate, is_due);
    rate->is_counting = is_due && *rate->link != NULL;
    rate->from_nanoseconds = clock_monotonic_nanoseconds();
    rate->earlier_calls = (double)*rate->calls;
}
