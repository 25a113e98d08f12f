#include "ui/views/time_parts.h"

#include "base/clock.h"

#include <string.h>

static const struct tm *local_time(int64_t wall_nanoseconds, struct tm *storage)
{
    const time_t seconds = timespec_from_nanoseconds(wall_nanoseconds).tv_sec;
    localtime_r(&seconds, storage);
    return storage;
}

TimeText date_text(int64_t wall_nanoseconds)
{
    TimeText date = {""};
    strftime(date.text, sizeof date.text, "%F", local_time(wall_nanoseconds, &(struct tm){}));
    return date;
}

TimeText day_text(int64_t wall_nanoseconds)
{
    TimeText day = {""};
    strftime(day.text, sizeof day.text, "%m-%d", local_time(wall_nanoseconds, &(struct tm){}));
    return day;
}

TimeText clock_text(int64_t wall_nanoseconds)
{
    TimeText clock = {""};
    strftime(clock.text, sizeof clock.text, "%T", local_time(wall_nanoseconds, &(struct tm){}));
    return clock;
}

TimeText zone_text(int64_t wall_nanoseconds)
{
    TimeText zone = {""};
    strftime(zone.text, sizeof zone.text, "%Z", local_time(wall_nanoseconds, &(struct tm){}));
    return zone;
}

bool is_one_day(TimeRange period)
{
    return strcmp(date_text(period.first_nanoseconds).text,
                  date_text(period.last_nanoseconds).text) == 0;
}

bool is_today(int64_t wall_nanoseconds)
{
    return is_one_day((TimeRange){wall_nanoseconds, clock_wall_nanoseconds()});
}
