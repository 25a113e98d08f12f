#include "ui/tui/feeds/timeline.h"

#include "base/clock.h"
#include "history/groups.h"
#include "tables/system.h"
#include "ui/views/digest.h"

#include <stdlib.h>

// Reached only where the interval or the clock changed within the range.
enum { MAX_MARKS = 100000 };

static void close_monitor(Timeline *timeline)
{
    if (timeline->monitor != NULL) {
        monitor_close(timeline->monitor);
        timeline->monitor = NULL;
    }
}

void timeline_begin(Timeline *timeline, TimeRange range)
{
    close_monitor(timeline);
    timeline->range = range;
    timeline->marks.count = 0;
    Place place;
    if (store_find(timeline->store, range.first_nanoseconds, &place)) {
        timeline->monitor = monitor_of_store(timeline->store);
        monitor_go(timeline->monitor, place);
    }
}

void timeline_free(Timeline *timeline)
{
    close_monitor(timeline);
    free(timeline->marks.items);
}

static void add_mark(Timeline *timeline, const Sample *sample)
{
    Mark mark = {
        .place = monitor_place(timeline->monitor),
        .interval = sample_period(sample),
        .busy_percent = (float)sample_number(sample, &system_busy_pct),
    };
    const Readings *findings = sample_table(sample, &finding_table);
    const int64_t start = sample_moment(sample)->uptime_nanoseconds -
                          nanoseconds_from_seconds(sample_seconds(sample));
    for (size_t index = 0; index < findings->count; index++) {
        const Row *finding = findings->items[index].now;
        mark.severity = MAX(mark.severity, (Severity)row_number(finding, FINDING_SEVERITY));
        mark.has_new_finding |= row_signed(finding, FINDING_BEGAN) >= start;
    }
    ARRAY_PUSH(&timeline->marks, mark);
}

static bool is_complete(const Timeline *timeline)
{
    const size_t count = timeline->marks.count;
    return timeline->monitor == NULL || count == MAX_MARKS ||
           (count > 0 && timeline->marks.items[count - 1].interval.last_nanoseconds >
                             timeline->range.last_nanoseconds);
}

bool timeline_scan(Timeline *timeline, int64_t deadline_nanoseconds)
{
    for (const Sample *sample;
         !is_complete(timeline) && (sample = monitor_advance(timeline->monitor)) != NULL;) {
        if (sample_has_interval(sample)) {
            add_mark(timeline, sample);
        }
        if (clock_monotonic_nanoseconds() >= deadline_nanoseconds) {
            return true;
        }
    }
    return false;
}
