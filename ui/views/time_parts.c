#include "ui/views/time_parts.h"

#include "base/clock.h"

#include <string.h>

__attribute__((format(strftime, 2, 0))) static TimeText part_of(int64_t wall_nanoseconds,
                                                                const char *format)
{
    const time_t seconds = timespec_from_nanoseconds(wall_nanoseconds).tv_sec;
    struct tm local = {0};
    localtime_r(&seconds, &local);
    TimeText part = {""};
    strftime(part.text, sizeof part.text, format, &local);
    return part;
}

TimeText date_text(int64_t wall_nanoseconds)
{
    return part_of(wall_nanoseconds, "%F");
}

TimeText day_text(int64_t wall_nanoseconds)
{
    return part_of(wall_nanoseconds, "%m-%d");
}

TimeText clock_text(int64_t wall_nanoseconds)
{
    return part_of(wall_nanoseconds, "%T");
}

TimeText zone_text(int64_t wall_nanoseconds)
{
    return part_of(wall_nanoseconds, "%Z");
}

bool is_one_day(Period period)
{
    return strcmp(date_text(period.first_nanoseconds).text,
                  date_text(period.last_nanoseconds).text) == 0;
}
