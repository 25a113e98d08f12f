#include "diagnose/inquiry.h"

#include "base/clock.h"

void call_for(const Inquiry *inquiry, Step step, Request request)
{
    if (!inquiry->is_too_early) {
        calls_add(inquiry->calls, step, &request,
                  sample_moment(inquiry->latest)->uptime_nanoseconds);
    }
}

bool is_news(const Inquiry *inquiry, Kind kind, const Reading *row)
{
    const Episode *episode = episode_about(inquiry->episodes, kind, row);
    const int64_t now = sample_moment(inquiry->latest)->uptime_nanoseconds;
    return episode == NULL || seconds_from_nanoseconds(now - episode->began_nanoseconds) <
                                  inquiry->limit->search_seconds;
}

bool reaches_for(const Inquiry *inquiry, Kind kind, const Reading *row, double figure,
                 double threshold)
{
    return figure >= threshold || (figure >= threshold * inquiry->limit->release_pct / 100 &&
                                   episodes_have_about(inquiry->episodes, kind, row));
}

bool reaches(const Inquiry *inquiry, Kind kind, double figure, double threshold)
{
    return reaches_for(inquiry, kind, NULL, figure, threshold);
}

static double number_now(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    return row != NULL ? reading_number(row, field) : sample_number(inquiry->latest, field);
}

bool mostly_reaches(const Inquiry *inquiry, Kind kind, const Reading *row, const Series *series,
                    double threshold)
{
    size_t reached = 0;
    for (size_t index = 0; index < series->buckets.count; index++) {
        reached +=
            reaches_for(inquiry, kind, row, bucket_mean(series->buckets.items[index]), threshold);
    }
    return 2 * reached > series->buckets.count;
}

bool persists(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold)
{
    if (!reaches_for(inquiry, kind, row, number_now(inquiry, row, field), threshold)) {
        return false;
    }
    Series series = recent_series(inquiry, row, field);
    const bool has_lasted = mostly_reaches(inquiry, kind, row, &series, threshold);
    series_free(&series);
    return has_lasted;
}

bool averages(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold)
{
    return reaches_for(inquiry, kind, row, number_now(inquiry, row, field), threshold) &&
           reaches_for(inquiry, kind, row, bucket_mean(recent_values(inquiry, row, field)),
                       threshold);
}

const Sample *last_period(const Inquiry *inquiry, double seconds)
{
    const size_t intervals = window_count_within(inquiry->window, seconds);
    if (intervals <= 1) {
        return inquiry->latest;
    }
    for (size_t index = 0; index < inquiry->periods->count; index++) {
        if (inquiry->periods->items[index].intervals == intervals) {
            return inquiry->periods->items[index].sum;
        }
    }
    Sample *sum = window_period(inquiry->window, seconds);
    ARRAY_PUSH(inquiry->periods, (SummedPeriod){intervals, sum});
    return sum;
}

const Sample *recent_period(const Inquiry *inquiry)
{
    return last_period(inquiry, inquiry->limit->recent_seconds);
}

Series recent_series(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    return window_series(inquiry->window, row, field,
                         window_count_within(inquiry->window, inquiry->limit->recent_seconds));
}

Bucket recent_values(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    Series series = recent_series(inquiry, row, field);
    const Bucket values = series_whole(&series);
    series_free(&series);
    return values;
}

const Reading *reading_over(const Inquiry *inquiry, const Reading *reading, double seconds)
{
    const Reading *found =
        sample_find(last_period(inquiry, seconds), reading->now->type, reading->now->key);
    return found != NULL ? found : reading;
}

const Reading *recent_reading(const Inquiry *inquiry, const Reading *reading)
{
    return reading_over(inquiry, reading, inquiry->limit->recent_seconds);
}
