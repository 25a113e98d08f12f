#include "history/time_zones.h"

#include "base/allocate.h"
#include "base/clock.h"

#include <strings.h>

struct tm local_fields(int64_t wall_nanoseconds)
{
    struct tm fields = {};
    localtime_r(&(time_t){(time_t)(wall_nanoseconds / NANOSECONDS_PER_SECOND)}, &fields);
    return fields;
}

// The name may be that of the other half of the year.
static bool find_local_zone(Span name, int64_t nearby_nanoseconds, int *seconds)
{
    static const int days_away[] = {0, -91, 91, -182};
    for (size_t index = 0; index < LENGTH_OF(days_away); index++) {
        const struct tm fields =
            local_fields(nearby_nanoseconds + NANOSECONDS_PER_SECOND * days_away[index] * DAY);
        if (fields.tm_zone != NULL && strlen(fields.tm_zone) == name.length &&
            strncasecmp(fields.tm_zone, name.bytes, name.length) == 0) {
            *seconds = (int)fields.tm_gmtoff;
            return true;
        }
    }
    return false;
}

// CST and IST each stand for several widely used zones, so only the local zone can settle them.
bool zone_seconds_of(Span name, int64_t nearby_nanoseconds, int *seconds, Error *error)
{
    static const struct {
        double hours;
        const char *names;
    } zones[] = {
        {-10, "hst"},
        {-9, "akst"},
        {-8, "pst akdt"},
        {-7, "mst pdt"},
        {-6, "mdt"},
        {-5, "est cdt"},
        {-4, "ast edt"},
        {-3.5, "nst"},
        {-3, "adt"},
        {-2.5, "ndt"},
        {0, "z ut utc gmt wet"},
        {1, "cet met bst west wat"},
        {2, "cest mest eet sast cat"},
        {3, "eest msk eat idt"},
        {5, "pkt"},
        {7, "wib"},
        {8, "hkt sgt awst wita"},
        {9, "jst kst wit"},
        {9.5, "acst"},
        {10, "aest"},
        {10.5, "acdt"},
        {11, "aedt"},
        {12, "nzst"},
        {13, "nzdt"},
    };
    if (find_local_zone(name, nearby_nanoseconds, seconds)) {
        return true;
    }
    char text[16];
    span_copy(name, text, sizeof text);
    for (size_t index = 0; index < LENGTH_OF(zones); index++) {
        if (span_lists(span_of(zones[index].names), ' ', text)) {
            *seconds = (int)(zones[index].hours * (double)HOUR);
            return true;
        }
    }
    return fail(error, "the time zone '%s' is unknown or ambiguous: give its offset, such as +0530",
                text);
}
