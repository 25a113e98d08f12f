#include "history/time_grammar.h"

#include "base/clock.h"
#include "history/time_zones.h"

#include <ctype.h>
#include <sys/param.h>

constexpr int MAX_DURATION_SECONDS = 30 * 365 * DAY;
// September 2001. A smaller number is no date unless an @ says so.
constexpr uint64_t LEAST_PLAIN_EPOCH = 1'000'000'000;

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

static Span take_letters(Span *rest)
{
    *rest = span_trim(*rest);
    Span letters = {rest->bytes, 0};
    while (letters.length < rest->length && islower((unsigned char)rest->bytes[letters.length])) {
        letters.length++;
    }
    *rest = (Span){rest->bytes + letters.length, rest->length - letters.length};
    return letters;
}

// One of the names, or its first three letters or more.
static bool take_name(Span *rest, const char *const names[], size_t count, int *number)
{
    Span after = *rest;
    const Span word = take_letters(&after);
    for (size_t index = 0; word.length >= 3 && index < count; index++) {
        if (strncmp(names[index], word.bytes, word.length) == 0) {
            *number = (int)index;
            *rest = after;
            return true;
        }
    }
    return false;
}

static bool take_weekday(Span *rest)
{
    static const char *const names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday"};
    const bool is_taken = take_name(rest, names, LENGTH_OF(names), &(int){});
    if (is_taken) {
        take_word(rest, ",");
    }
    return is_taken;
}

static bool take_month(Span *rest, int *month)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    return take_name(rest, names, LENGTH_OF(names), month);
}

static Span after_separator(Span rest)
{
    rest = span_trim(rest);
    const bool has_one = rest.length > 0 && strchr(",./-", rest.bytes[0]) != NULL;
    return span_trim((Span){rest.bytes + has_one, rest.length - has_one});
}

static void take_missing_year(Span *rest, Typed *typed)
{
    Span after = after_separator(*rest);
    int year = 0;
    if (typed->lacks_year && take_digits(&after, "", 4, 4, &year)) {
        typed->fields.tm_year = year - 1900;
        typed->lacks_year = false;
        *rest = after;
    }
}

// "jan 8", "january 8, 2027", "8 jan", "08/jan/2027:"
static bool take_date_with_name(Span *rest, Typed *typed)
{
    struct tm *fields = &typed->fields;
    Span after = *rest;
    const bool leads_with_month = take_month(&after, &fields->tm_mon);
    after = span_trim(after);
    if (!take_digits(&after, "", 1, 2, &fields->tm_mday)) {
        return false;
    }
    if (!leads_with_month) {
        after = after_separator(after);
        if (!take_month(&after, &fields->tm_mon)) {
            return false;
        }
    }
    typed->lacks_year = true;
    take_missing_year(&after, typed);
    span_take_prefix(&after, typed->lacks_year || span_starts_with(after, ",") ? "," : ":");
    *rest = after;
    return true;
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
        return take_date_with_name(rest, typed);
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

static bool take_offset(Span *rest, int *seconds)
{
    *rest = span_trim(*rest);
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

// "+0100", "cet", or both as in "+0100 cet" and "gmt+0100", where the offset holds.
static void take_zone(Span *rest, Typed *typed)
{
    enum { MOST_LETTERS = 5 };
    typed->has_zone = typed->has_zone || take_offset(rest, &typed->zone_seconds);
    Span after = *rest;
    const Span name = take_letters(&after);
    if (typed->zone_name.length == 0 && name.length > 0 && name.length <= MOST_LETTERS) {
        typed->zone_name = name;
        *rest = after;
        typed->has_zone = typed->has_zone || take_offset(rest, &typed->zone_seconds);
    }
}

// "03:12", "3:12:05.25", "3pm", each with a zone or without.
static bool take_time_of_day(Span *rest, Typed *typed)
{
    struct tm *fields = &typed->fields;
    Span after = span_trim(*rest);
    const bool is_iso = typed->has_date && span_take_prefix(&after, "t");
    if (!take_digits(&after, "", 1, 2, &fields->tm_hour)) {
        return false;
    }
    const bool has_minutes = take_digits(&after, ":", 2, 2, &fields->tm_min);
    if (has_minutes && take_digits(&after, ":", 2, 2, &fields->tm_sec)) {
        typed->fraction_nanoseconds = take_fraction(&after, &typed->precision_nanoseconds);
    }
    const bool is_afternoon = take_word(&after, "pm");
    const bool has_half_day = is_afternoon || take_word(&after, "am");
    if (has_half_day ? fields->tm_hour < 1 || fields->tm_hour > 12 : !has_minutes && !is_iso) {
        return false;
    }
    fields->tm_hour = has_half_day ? fields->tm_hour % 12 + 12 * is_afternoon : fields->tm_hour;
    take_zone(&after, typed);
    *rest = after;
    return true;
}

// date(1) puts the year after the zone, and git before it.
bool parse_date_and_time(Span rest, int64_t now_nanoseconds, Typed *typed)
{
    *typed = (Typed){.precision_nanoseconds = NANOSECONDS_PER_SECOND};
    const bool has_weekday = take_weekday(&rest);
    typed->has_date = take_date(&rest, now_nanoseconds, typed);
    typed->has_time = take_time_of_day(&rest, typed);
    if (typed->has_time && typed->lacks_year) {
        take_missing_year(&rest, typed);
        take_zone(&rest, typed);
    }
    return rest.length == 0 && (typed->has_date || (typed->has_time && !has_weekday));
}

bool parse_relative(Span rest, const TimeSetting *setting, int64_t *instant)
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

bool parse_epoch(Span rest, TimeRange *meant)
{
    const bool is_marked = span_take_prefix(&rest, "@");
    uint64_t count = 0;
    if (!span_take_unsigned(&rest, &count)) {
        return false;
    }
    int64_t precision = NANOSECONDS_PER_SECOND;
    uint64_t seconds = count;
    for (; seconds / 1000 >= LEAST_PLAIN_EPOCH && precision > 1; seconds /= 1000) {
        precision /= 1000;
    }
    if (seconds >= LATEST_NANOSECONDS / NANOSECONDS_PER_SECOND ||
        (!is_marked && seconds < LEAST_PLAIN_EPOCH)) {
        return false;
    }
    int64_t first = (int64_t)count * precision;
    first += seconds == count ? take_fraction(&rest, &precision) : 0;
    *meant = (TimeRange){first, first + precision - 1};
    return rest.length == 0;
}

bool parse_since_boot(Span rest, TimeRange *meant)
{
    int seconds = 0;
    int64_t precision = 0;
    if (!take_digits(&rest, "", 1, 9, &seconds)) {
        return false;
    }
    const int64_t first = seconds * NANOSECONDS_PER_SECOND + take_fraction(&rest, &precision);
    *meant = (TimeRange){first, first + precision - 1};
    return precision == NANOSECONDS_PER_MICROSECOND && (rest.length == 0 || take_word(&rest, "<"));
}

bool parse_duration(Span rest, int64_t *nanoseconds)
{
    return take_duration(&rest, nanoseconds) && rest.length == 0;
}
