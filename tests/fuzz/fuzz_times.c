// Any --from and --to, on a line each, are refused with a reason or give a period in order.
// Reaches: time_parse time_text
#include "base/clock.h"
#include "history/times.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

static void parse_with(const char *from, const char *to, TimeSetting setting)
{
    TimeRange period;
    Error error = {};
    if (period_parse(from, to, setting, &period, &error)) {
        assert(period.first_nanoseconds <= period.last_nanoseconds);
        assert(time_text(period.first_nanoseconds).text[0] != '\0');
    } else {
        assert(error.message[0] != '\0');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    Span rest = {(const char *)data, size};
    char *from = string_of(take_before(&rest, '\n'));
    char *to = string_of(rest);
    // The middle one is in the hour that comes twice.
    const int64_t ends[] = {0, 1792888200 * NANOSECONDS_PER_SECOND, LATEST_NANOSECONDS};
    for (size_t index = 0; index < LENGTH_OF(ends); index++) {
        const int64_t end = ends[index];
        parse_with(from, *to != '\0' ? to : NULL, (TimeSetting){ends[1], {0, end}});
        parse_with(from, to, (TimeSetting){ends[1], {end, end}, .is_end_unknown = true});
    }
    free(from);
    free(to);
    return 0;
}
