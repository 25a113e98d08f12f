#include "history/times.h"

#include "base/clock.h"
#include "history/time_grammar.h"
#include "history/time_zones.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LAST_YEAR = 2200, MAX_TIME_TEXT = 64 };

typedef struct LowerText {
    char text[MAX_TIME_TEXT];
} LowerText;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" // each caller passes a literal
static TimeText formatted(int64_t wall_nanoseconds, const char *format)
{
    TimeText result = {""};
    const struct tm fields = local_fields(wall_nanoseconds);
    strftime(result.text, sizeof result.text, format, &fields);
    return result;
}
#pragma GCC diagnostic pop

TimeText time_text(int64_t wall_nanoseconds)
{
    return formatted(wall_nanoseconds, "%F %T");
}

TimeText date_text(int64_t wall_nanoseconds)
{
    return formatted(wall_nanoseconds, "%F");
}

TimeText day_text(int64_t wall_nanoseconds)
{
    return formatted(wall_nanoseconds, "%m-%d");
}

TimeText clock_text(int64_t wall_nanoseconds)
{
    return formatted(wall_nanoseconds, "%T");
}

TimeText zone_text(int64_t wall_nanoseconds)
{
    return formatted(wall_nanoseconds, "%Z");
}

TimeRange sample_period(const Sample *sample)
{
    const int64_t end = sample_moment(sample)->wall_nanoseconds;
    return (TimeRange){end - nanoseconds_from_seconds(sample_seconds(sample)), end};
}

bool is_one_day(TimeRange period)
{
    const struct tm first = local_fields(period.first_nanoseconds);
    const struct tm last = local_fields(period.last_nanoseconds);
    return first.tm_year == last.tm_year && first.tm_yday == last.tm_yday;
}

bool is_today(int64_t wall_nanoseconds)
{
    return is_one_day((TimeRange){wall_nanoseconds, clock_wall_nanoseconds()});
}

void append_period(Buffer *out, TimeRange period)
{
    const int64_t end = period.last_nanoseconds;
    buffer_printf(out, "%s to %s", time_text(period.first_nanoseconds).text,
                  (is_one_day(period) ? clock_text(end) : time_text(end)).text);
}

static bool is_on_calendar(const Typed *typed)
{
    const struct tm *given = &typed->fields;
    struct tm date = {
        .tm_year = given->tm_year, .tm_mon = given->tm_mon, .tm_mday = given->tm_mday};
    timegm(&date);
    const bool is_date = date.tm_mday == given->tm_mday && date.tm_mon == given->tm_mon &&
                         date.tm_year >= 70 && date.tm_year + 1900 <= LAST_YEAR;
    const int seconds = given->tm_hour * HOUR + given->tm_min * MINUTE + given->tm_sec;
    return (is_date || !typed->has_date) && given->tm_min < 60 && given->tm_sec < 60 &&
           seconds <= DAY && abs(typed->zone_seconds) < DAY;
}

// How many instants have these fields: none or two where the clocks change. `instants[0]` is set
// in any case, to the first one that is not earlier.
static size_t find_instants(const Typed *typed, int64_t instants[2])
{
    struct tm fields = typed->fields;
    const int64_t as_utc = timegm(&fields);
    size_t count = 0;
    for (int side = -1; side <= 1; side += 2) {
        const int64_t nearby = (as_utc + (int64_t)side * DAY) * NANOSECONDS_PER_SECOND;
        const long offset = typed->has_zone ? typed->zone_seconds : local_fields(nearby).tm_gmtoff;
        const int64_t instant =
            (as_utc - offset) * NANOSECONDS_PER_SECOND + typed->fraction_nanoseconds;
        const bool is_right = typed->has_zone || local_fields(instant).tm_gmtoff == offset;
        if (side < 0 || (is_right && (count == 0 || instant != instants[0]))) {
            instants[count] = instant;
            count += is_right;
        }
    }
    return count;
}

static int64_t first_instant(const Typed *typed)
{
    int64_t instants[2];
    find_instants(typed, instants);
    return instants[0];
}

static Typed on_day_of(Typed typed, int64_t wall_nanoseconds, int days_later)
{
    struct tm day = local_fields(wall_nanoseconds);
    if (typed.has_zone) {
        const int64_t seconds = wall_nanoseconds / NANOSECONDS_PER_SECOND + typed.zone_seconds;
        gmtime_r(&(time_t){(time_t)seconds}, &day);
    }
    typed.fields.tm_year = day.tm_year;
    typed.fields.tm_mon = day.tm_mon;
    typed.fields.tm_mday = day.tm_mday + days_later;
    return typed;
}

// The day for a time that was typed without one.
static Typed choose_day(Typed typed, const TimeSetting *setting)
{
    const TimeRange recorded =
        setting->counts_from_now ? (TimeRange){0, setting->now_nanoseconds} : setting->recorded;
    const int64_t last = setting->is_end_unknown
                             ? recorded.first_nanoseconds + (DAY - HOUR) * NANOSECONDS_PER_SECOND
                             : recorded.last_nanoseconds;
    if (setting->has_start) {
        const Typed same_day = on_day_of(typed, setting->start_nanoseconds, 0);
        const Typed midnight = on_day_of((Typed){}, setting->start_nanoseconds, 1);
        const bool wraps =
            first_instant(&same_day) + typed.precision_nanoseconds <= setting->start_nanoseconds &&
            first_instant(&midnight) <= last;
        return on_day_of(typed, setting->start_nanoseconds, wraps);
    }
    Typed later = on_day_of(typed, last, 0);
    if (first_instant(&later) <= last) {
        later.fields.tm_mday++;
    }
    Typed earlier = later;
    earlier.fields.tm_mday--;
    const int64_t too_early = recorded.first_nanoseconds - first_instant(&earlier);
    return too_early <= first_instant(&later) - last ? earlier : later;
}

// The year for a date that was typed without one: the latest that is not far ahead of the
// recording.
static Typed choose_year(Typed typed, const TimeSetting *setting)
{
    enum { DAYS_AHEAD = 31, YEARS_BETWEEN_LEAP_DAYS = 8 };
    const int64_t last =
        setting->counts_from_now ? setting->now_nanoseconds : setting->recorded.last_nanoseconds;
    const int64_t limit = last + NANOSECONDS_PER_SECOND * DAYS_AHEAD * DAY;
    typed.fields.tm_year = local_fields(limit).tm_year;
    for (int years = 0; years < YEARS_BETWEEN_LEAP_DAYS &&
                        (!is_on_calendar(&typed) || first_instant(&typed) > limit);
         years++) {
        typed.fields.tm_year--;
    }
    return typed;
}

static bool look_up_zone(Typed *typed, int64_t now_nanoseconds, Error *error)
{
    if (typed->has_zone || typed->zone_name.length == 0) {
        return true;
    }
    const int64_t nearby = typed->has_date ? first_instant(typed) : now_nanoseconds;
    typed->has_zone = true;
    return zone_seconds_of(typed->zone_name, nearby, &typed->zone_seconds, error);
}

static bool resolve(Typed typed, const char *text, TimeRange *meant, Error *error)
{
    int64_t instants[2];
    const size_t count = find_instants(&typed, instants);
    *meant = (TimeRange){instants[0], instants[0] + typed.precision_nanoseconds - 1};
    if (!typed.has_time) {
        typed.fields.tm_mday++;
        meant->last_nanoseconds = first_instant(&typed) - 1;
        return true;
    }
    if (count == 2) {
        char offsets[2][8];
        for (size_t index = 0; index < count; index++) {
            const struct tm fields = local_fields(instants[index]);
            strftime(offsets[index], sizeof offsets[index], "%z", &fields);
        }
        return fail(error, "'%s' came twice, as the clocks went back; add %s or %s", text,
                    offsets[0], offsets[1]);
    }
    return count == 1 || fail(error, "'%s' never came, as the clocks went forward", text);
}

// Empty for a text that is too long to be a time.
static LowerText in_lower_case(const char *text)
{
    LowerText lower = {""};
    const Span given = span_trim(span_of(text));
    for (size_t index = 0; given.length < sizeof lower.text && index < given.length; index++) {
        lower.text[index] = (char)tolower((unsigned char)given.bytes[index]);
    }
    return lower;
}

// Logs put brackets round their times.
static Span without_brackets(Span text)
{
    span_take_prefix(&text, "[");
    text.length -= span_ends_with(text, "]");
    return span_trim(text);
}

bool is_time_since_boot(const char *text)
{
    return text != NULL &&
           parse_since_boot(without_brackets(span_trim(span_of(text))), &(TimeRange){});
}

int64_t boot_nanoseconds_of(const Moment *moment)
{
    return moment->uptime_nanoseconds > 0 ? moment->wall_nanoseconds - moment->uptime_nanoseconds
                                          : 0;
}

static bool parse_on_calendar(Span lower, const char *text, const TimeSetting *setting,
                              TimeRange *meant, Error *error)
{
    Typed typed;
    if (!parse_date_and_time(lower, setting->now_nanoseconds, &typed)) {
        return fail(error,
                    "'%.*s' is not a time such as 03:12, '2027-01-01 03:12', -15m or "
                    "'yesterday 14:00'",
                    MAX_TIME_TEXT, text);
    }
    typed = typed.lacks_year ? choose_year(typed, setting) : typed;
    if (!is_on_calendar(&typed)) {
        return fail(error, "there is no such date or time as '%s'", text);
    }
    return look_up_zone(&typed, setting->now_nanoseconds, error) &&
           resolve(typed.has_date ? typed : choose_day(typed, setting), text, meant, error);
}

bool time_parse(const char *text, const TimeSetting *setting, TimeRange *meant, Error *error)
{
    const LowerText lower = in_lower_case(text);
    const Span rest = without_brackets(span_of(lower.text));
    if (parse_epoch(rest, meant)) {
        return true;
    }
    if (parse_since_boot(rest, meant)) {
        meant->first_nanoseconds += setting->boot_nanoseconds;
        meant->last_nanoseconds += setting->boot_nanoseconds;
        return setting->boot_nanoseconds != 0 ||
               fail(error, "'%s' counts from a boot whose time is not known here", text);
    }
    if (parse_relative(rest, setting, &meant->first_nanoseconds)) {
        meant->last_nanoseconds = meant->first_nanoseconds;
        return lower.text[0] != '-' || !setting->is_end_unknown ||
               fail(error, "'%s' counts back from the end, which a pipe does not tell", text);
    }
    return parse_on_calendar(rest, text, setting, meant, error);
}

bool period_parse(const char *from, const char *to, TimeSetting setting, TimeRange *period,
                  Error *error)
{
    TimeRange start = {0, 0};
    TimeRange end = {INT64_MAX, INT64_MAX};
    Error cause;
    if (from != NULL && !time_parse(from, &setting, &start, &cause)) {
        return fail(error, "--from: %s", cause.message);
    }
    setting.has_start = from != NULL;
    setting.start_nanoseconds = start.first_nanoseconds;
    if (to != NULL && !time_parse(to, &setting, &end, &cause)) {
        return fail(error, "--to: %s", cause.message);
    }
    *period = (TimeRange){start.first_nanoseconds, end.last_nanoseconds};
    return from == NULL || period->first_nanoseconds <= period->last_nanoseconds ||
           fail(error, "--to (%s) is before --from (%s)", time_text(period->last_nanoseconds).text,
                time_text(period->first_nanoseconds).text);
}
