#include "history/times.h"

#include "base/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
    LAST_YEAR = 2200,
    MAX_TIME_TEXT = 64,
};
constexpr int MAX_DURATION_SECONDS = 30 * 365 * DAY;

// A date and a time of day, as far as they were typed.
typedef struct Typed {
    struct tm fields;
    bool has_date;
    bool has_time;
    bool has_zone;
    int zone_seconds; // east of UTC
    int64_t fraction_nanoseconds;
    int64_t precision_nanoseconds;
} Typed;

static struct tm local_fields(int64_t wall_nanoseconds)
{
    struct tm fields = {};
    localtime_r(&(time_t){(time_t)(wall_nanoseconds / NANOSECONDS_PER_SECOND)}, &fields);
    return fields;
}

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
    return strcmp(date_text(period.first_nanoseconds).text,
                  date_text(period.last_nanoseconds).text) == 0;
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

// Takes `prefix` and then `least` to `most` digits, or nothing.
static bool take_digits(Span *rest, const char *prefix, size_t least, size_t most, int *number)
{
    Span after = *rest;
    if (!span_take_prefix(&after, prefix)) {
        return false;
    }
    size_t count = 0;
    int value = 0;
    for (; count < MIN(most, after.length) && isdigit((unsigned char)after.bytes[count]); count++) {
        value = value * 10 + (after.bytes[count] - '0');
    }
    if (count >= least) {
        *rest = (Span){after.bytes + count, after.length - count};
        *number = value;
    }
    return count >= least;
}

static bool take_word(Span *rest, const char *word)
{
    *rest = span_trim(*rest);
    return span_take_prefix(rest, word);
}

// Takes ".25" as nanoseconds, and says what its last digit is worth.
static int64_t take_fraction(Span *rest, int64_t *precision_nanoseconds)
{
    int64_t nanoseconds = 0;
    int digit = 0;
    *precision_nanoseconds = NANOSECONDS_PER_SECOND;
    for (bool more = take_digits(rest, ".", 1, 1, &digit) || take_digits(rest, ",", 1, 1, &digit);
         more && *precision_nanoseconds > 1; more = take_digits(rest, "", 1, 1, &digit)) {
        *precision_nanoseconds /= 10;
        nanoseconds += digit * *precision_nanoseconds;
    }
    return nanoseconds;
}

static bool take_unit(Span *rest, int *seconds)
{
    static const struct {
        const char *names[4];
        int seconds;
    } units[] = {
        {{"second", "sec", "s"}, 1}, {{"minute", "min", "m"}, MINUTE}, {{"hour", "hr", "h"}, HOUR},
        {{"day", "d"}, DAY},         {{"week", "w"}, 7 * DAY},
    };
    for (size_t unit = 0; unit < LENGTH_OF(units); unit++) {
        for (const char *const *name = units[unit].names; *name != NULL; name++) {
            if (take_word(rest, *name)) {
                if ((*name)[1] != '\0') { // "ms" is not the plural of "m".
                    span_take_prefix(rest, "s");
                }
                *seconds = units[unit].seconds;
                return true;
            }
        }
    }
    return false;
}

// "15m", "1.5h", "1h30m", "2 hours"
static bool take_duration(Span *rest, int64_t *nanoseconds)
{
    double seconds = 0;
    bool has_part = false;
    for (int whole; *rest = span_trim(*rest), take_digits(rest, "", 1, 9, &whole);
         has_part = true) {
        const double fraction = seconds_from_nanoseconds(take_fraction(rest, &(int64_t){}));
        int unit_seconds = 0;
        if (!take_unit(rest, &unit_seconds)) {
            return false;
        }
        seconds += (whole + fraction) * unit_seconds;
    }
    *nanoseconds = nanoseconds_from_seconds(MIN(seconds, MAX_DURATION_SECONDS));
    return has_part;
}

static bool take_date(Span *rest, int64_t now_nanoseconds, Typed *typed)
{
    struct tm *fields = &typed->fields;
    const bool is_yesterday = take_word(rest, "yesterday");
    if (is_yesterday || take_word(rest, "today")) {
        const struct tm today = local_fields(now_nanoseconds);
        *fields = (struct tm){.tm_year = today.tm_year,
                              .tm_mon = today.tm_mon,
                              .tm_mday = today.tm_mday - is_yesterday};
        timegm(fields);
        return true;
    }
    Span after = *rest;
    if (!take_digits(&after, "", 4, 4, &fields->tm_year)) {
        return false;
    }
    const char *separator = span_starts_with(after, "/") ? "/" : "-";
    if (!take_digits(&after, separator, 1, 2, &fields->tm_mon) ||
        !take_digits(&after, separator, 1, 2, &fields->tm_mday)) {
        return false;
    }
    fields->tm_year -= 1900;
    fields->tm_mon -= 1;
    *rest = after;
    return true;
}

static bool take_zone(Span *rest, int *seconds)
{
    if (take_word(rest, "z") || take_word(rest, "utc")) {
        return true;
    }
    const int sign = span_starts_with(*rest, "-") ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_digits(rest, sign < 0 ? "-" : "+", 2, 2, &hours)) {
        return false;
    }
    take_digits(rest, span_starts_with(*rest, ":") ? ":" : "", 2, 2, &minutes);
    *seconds = minutes < 60 ? sign * (hours * HOUR + minutes * MINUTE) : DAY;
    return true;
}

// "03:12", "3:12:05.25", "3pm", each with a zone or without.
static bool take_time_of_day(Span *rest, Typed *typed)
{
    struct tm *fields = &typed->fields;
    Span after = span_trim(*rest);
    if (!take_digits(&after, typed->has_date && span_starts_with(after, "t") ? "t" : "", 1, 2,
                     &fields->tm_hour)) {
        return false;
    }
    const bool has_minutes = take_digits(&after, ":", 2, 2, &fields->tm_min);
    if (has_minutes && take_digits(&after, ":", 2, 2, &fields->tm_sec)) {
        typed->fraction_nanoseconds = take_fraction(&after, &typed->precision_nanoseconds);
    }
    const bool is_afternoon = take_word(&after, "pm");
    const bool has_half_day = is_afternoon || take_word(&after, "am");
    if (has_half_day ? fields->tm_hour < 1 || fields->tm_hour > 12 : !has_minutes) {
        return false;
    }
    fields->tm_hour = has_half_day ? fields->tm_hour % 12 + 12 * is_afternoon : fields->tm_hour;
    typed->has_zone = take_zone(&after, &typed->zone_seconds);
    *rest = after;
    return true;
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

static bool parse_relative(Span rest, const TimeSetting *setting, int64_t *instant)
{
    const bool is_from_now = take_word(&rest, "now");
    const bool is_back = take_word(&rest, "-");
    const bool is_forward = !is_back && take_word(&rest, "+");
    int64_t duration = 0;
    if (!take_duration(&rest, &duration)) {
        *instant = setting->now_nanoseconds;
        return is_from_now && !is_back && !is_forward && rest.length == 0;
    }
    if (is_forward && !is_from_now && setting->has_start) {
        *instant = setting->start_nanoseconds + duration;
    } else if (is_from_now || setting->counts_from_now || (!is_back && !is_forward)) {
        *instant = setting->now_nanoseconds + (is_forward ? duration : -duration);
    } else if (is_back) {
        *instant = setting->recorded.last_nanoseconds - duration;
    } else {
        *instant = setting->recorded.first_nanoseconds + duration;
    }
    return (is_back || is_forward || take_word(&rest, "ago")) && rest.length == 0;
}

// "@1800000000", as date(1) takes it.
static bool parse_epoch(Span rest, TimeRange *meant)
{
    uint64_t seconds = 0;
    if (!span_take_prefix(&rest, "@") || !span_take_unsigned(&rest, &seconds) ||
        seconds > LATEST_NANOSECONDS / NANOSECONDS_PER_SECOND) {
        return false;
    }
    int64_t precision = 0;
    const int64_t first =
        (int64_t)seconds * NANOSECONDS_PER_SECOND + take_fraction(&rest, &precision);
    *meant = (TimeRange){first, first + precision - 1};
    return rest.length == 0;
}

bool time_parse(const char *text, const TimeSetting *setting, TimeRange *meant, Error *error)
{
    char lower[MAX_TIME_TEXT] = "";
    const Span given = span_trim(span_of(text));
    for (size_t index = 0; given.length < sizeof lower && index < given.length; index++) {
        lower[index] = (char)tolower((unsigned char)given.bytes[index]);
    }
    Span rest = span_of(lower);
    if (parse_epoch(rest, meant)) {
        return true;
    }
    if (parse_relative(rest, setting, &meant->first_nanoseconds)) {
        meant->last_nanoseconds = meant->first_nanoseconds;
        return lower[0] != '-' || !setting->is_end_unknown ||
               fail(error, "'%s' counts back from the end, which a pipe does not tell", text);
    }
    Typed typed = {.precision_nanoseconds = NANOSECONDS_PER_SECOND};
    typed.has_date = take_date(&rest, setting->now_nanoseconds, &typed);
    typed.has_time = take_time_of_day(&rest, &typed);
    if (rest.length > 0 || !(typed.has_date || typed.has_time)) {
        return fail(error,
                    "'%.*s' is not a time such as 03:12, '2027-01-01 03:12', -15m or "
                    "'yesterday 14:00'",
                    MAX_TIME_TEXT, text);
    }
    if (!is_on_calendar(&typed)) {
        return fail(error, "there is no such date or time as '%s'", text);
    }
    return resolve(typed.has_date ? typed : choose_day(typed, setting), text, meant, error);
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
