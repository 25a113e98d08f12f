#include "ui/monitor/coverage.h"

#include "base/clock.h"
#include "history/times.h"
#include "model/format.h"

#include <sys/param.h>

// A restart of the recorder takes less than the first, and a busy machine's delay than the second.
static constexpr double least_gap_seconds = 3;
static constexpr double least_stop_seconds = 60;

static double seconds_between(int64_t earlier_nanoseconds, int64_t later_nanoseconds)
{
    return seconds_from_nanoseconds(later_nanoseconds - earlier_nanoseconds);
}

static double asked_seconds(const Coverage *coverage)
{
    return seconds_between(coverage->asked.first_nanoseconds, coverage->asked.last_nanoseconds);
}

static double silent_seconds(const Coverage *coverage)
{
    return seconds_between(coverage->seen.last_nanoseconds, coverage->asked.last_nanoseconds);
}

void coverage_add(Coverage *coverage, const Sample *sample)
{
    if (!sample_has_interval(sample)) {
        return;
    }
    const TimeRange added = sample_period(sample);
    const TimeRange held = coverage->seconds > 0 ? coverage->seen : added;
    coverage->seen = (TimeRange){MIN(held.first_nanoseconds, added.first_nanoseconds),
                                 MAX(held.last_nanoseconds, added.last_nanoseconds)};
    coverage->seconds += sample_seconds(sample);
    coverage->last_interval_seconds = sample_seconds(sample);
}

bool coverage_has_gaps(const Coverage *coverage)
{
    // The first sample can begin before the period does.
    const double early_seconds = fmax(
        seconds_between(coverage->seen.first_nanoseconds, coverage->asked.first_nanoseconds), 0);
    const double missing_seconds = asked_seconds(coverage) - (coverage->seconds - early_seconds);
    return coverage->seconds > 0 &&
           missing_seconds > fmax(least_gap_seconds, 2 * coverage->last_interval_seconds);
}

bool coverage_has_stopped(const Coverage *coverage)
{
    return coverage->reaches_present && coverage->seconds > 0 &&
           silent_seconds(coverage) > fmax(least_stop_seconds, 3 * coverage->last_interval_seconds);
}

void coverage_append(Buffer *out, const Coverage *coverage)
{
    buffer_append_string(out, "recorded ");
    append_period(out, coverage->seen);
    if (coverage_has_gaps(coverage)) {
        buffer_printf(out, ", only %s of the period's %s",
                      format_quantity(UNIT_SECONDS, coverage->seconds).text,
                      format_quantity(UNIT_SECONDS, asked_seconds(coverage)).text);
    }
}

void coverage_append_stop(Buffer *out, const Coverage *coverage)
{
    buffer_printf(out, "the recording stops at %s, %s ago",
                  time_text(coverage->seen.last_nanoseconds).text,
                  format_quantity(UNIT_SECONDS, silent_seconds(coverage)).text);
}
