#include "ui/options/filter_values.h"

#include "history/time_grammar.h"
#include "ui/options/values.h"

#include <stdlib.h>

// The C library writes repeats out in full, and its time grows with the square of the result.
constexpr int MAX_PATTERN_STEPS = 1000;
// Each anchor or repeated group can multiply its time.
constexpr int MAX_PATTERN_COST = 6;
constexpr int MAX_PATTERN_REPEATS = 64;

static double plain_amount(Span rest, Unit unit)
{
    static const struct {
        const char *prefix;
        double factor;
    } multiples[] = {{"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}};
    static const char *const signs[] = {
        [UNIT_PERCENT] = "%", [UNIT_HERTZ] = "Hz", [UNIT_CELSIUS] = "C", [UNIT_WATTS] = "W"};
    double number = take_decimal(&rest);
    rest = span_trim(rest);
    for (size_t index = 0; unit != UNIT_PERCENT && index < LENGTH_OF(multiples); index++) {
        if (span_take_prefix(&rest, multiples[index].prefix)) {
            number *= multiples[index].factor;
            break;
        }
    }
    if (unit < LENGTH_OF(signs) && signs[unit] != NULL) {
        span_take_prefix(&rest, signs[unit]);
    }
    return rest.length == 0 && (unit != UNIT_ID || number == floor(number)) ? number : NAN;
}

// "20ms", "1h30m", "2 hours", or "1:30" as the column TIME has it.
static double seconds_in_text(const char *text)
{
    double seconds = 0;
    int64_t nanoseconds = 0;
    if (parse_seconds(text, 0, 1e18, &seconds, &(Error){})) {
        return seconds;
    }
    if (parse_duration(span_of(text), &nanoseconds)) {
        return seconds_from_nanoseconds(nanoseconds);
    }
    Span rest = span_of(text);
    for (seconds = take_decimal(&rest); span_take_prefix(&rest, ":");) {
        seconds = seconds * 60 + take_decimal(&rest);
    }
    return rest.length == 0 ? seconds : NAN;
}

// NAN where it is none. `example` is set to one that would do.
static double magnitude_of(const char *text, Unit unit, const char **example)
{
    Error ignored;
    bool is_yes = false;
    uint64_t bytes = 0;
    switch (unit) {
    case UNIT_BOOLEAN:
        *example = "yes or no";
        return parse_yes_or_no(text, &is_yes, &ignored) ? (double)is_yes : NAN;
    case UNIT_BYTES:
    case UNIT_BYTES_PER_SECOND:
        *example = "a size such as 500M or 2G";
        return parse_bytes(text, &bytes, &ignored) ? (double)bytes : NAN;
    case UNIT_SECONDS:
    case UNIT_CPU_TIME:
        *example = "a time such as 20ms, 5s or 2h";
        return seconds_in_text(text);
    default:
        *example = unit == UNIT_ID ? "a whole number" : "a number";
        *example = unit == UNIT_PERCENT ? "a percentage such as 5 or 5%" : *example;
        return plain_amount(span_of(text), unit);
    }
}

bool parse_amount(const char *text, const Field *field, double *number, Error *error)
{
    if (!check_comma(text, error)) {
        return false;
    }
    Span rest = span_of(text);
    const bool is_negative = span_take_prefix(&rest, "-");
    const bool is_rate = field->unit == UNIT_PER_SECOND || field->unit == UNIT_BYTES_PER_SECOND;
    rest.length -= is_rate && span_ends_with(rest, "/s") ? 2 : 0;
    char *magnitude = format_string("%.*s", (int)rest.length, rest.bytes);
    const char *example = NULL;
    *number = magnitude_of(magnitude, field->unit, &example) * (is_negative ? -1 : 1);
    free(magnitude);
    return isfinite(*number) ||
           fail(error, "%s needs %s, not '%.*s'", field->name, example, SHOWN(span_of(text)));
}

// How many copies the repeat at `sign` makes.
static double copies_at(const char *sign)
{
    if (*sign != '{') {
        return *sign == '+' ? 2 : 1;
    }
    char *end = NULL;
    const double least = (double)strtoul(sign + 1, &end, 10);
    return fmax(least, *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0) + 1;
}

// Anchors and repeated groups cost one each. A word boundary stands for two anchors.
static int cost_at(const char *text, const char *sign)
{
    if (sign[0] == '\\') {
        return sign[1] != '\0' && strchr("bB<>`'", sign[1]) != NULL ? 2 : 0;
    }
    const bool follows_bracket = sign > text && sign[-1] == '[';
    return (sign[0] == '^' && !follows_bracket) || sign[0] == '$' ||
           (sign[0] == ')' && sign[1] != '\0' && strchr("*+{", sign[1]) != NULL);
}

// An upper bound: a repeated group is taken to hold all that stands before it.
static bool check_pattern(const char *text, Error *error)
{
    double steps = 0;
    int cost = 0;
    bool has_group = false;
    bool groups_boundary = false;
    for (const char *sign = text; *sign != '\0'; sign++) {
        if (sign[0] == '\\' && sign[1] >= '1' && sign[1] <= '9') {
            return fail(error, "a pattern cannot refer back, as \\%c does", sign[1]);
        }
        const int more = cost_at(text, sign);
        has_group |= sign[0] == '(';
        groups_boundary |= has_group && more > 1;
        if (groups_boundary && sign[0] == ')' && more > 0) {
            return fail(error, "a pattern cannot repeat a group that holds a word boundary");
        }
        cost += more;
        if (cost > MAX_PATTERN_COST || copies_at(sign) > MAX_PATTERN_REPEATS + 1) {
            return fail(error,
                        "a pattern has at most %d anchors and repeated groups, and counts up to %d",
                        MAX_PATTERN_COST, MAX_PATTERN_REPEATS);
        }
        const bool repeats_many = sign > text && strchr(")+*?}", sign[-1]) != NULL;
        steps = repeats_many ? steps * copies_at(sign) + 1 : steps + copies_at(sign);
        sign += sign[0] == '\\' && sign[1] != '\0';
    }
    return steps <= MAX_PATTERN_STEPS ||
           fail(error, "with its repeats written out, the pattern is longer than %d characters",
                MAX_PATTERN_STEPS);
}

regex_t *parse_pattern(const char *text, Error *error)
{
    if (!check_pattern(text, error)) {
        return NULL;
    }
    regex_t *pattern = NEW(regex_t);
    const int code = regcomp(pattern, text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (code != 0) {
        char reason[128];
        regerror(code, pattern, reason, sizeof reason);
        fail(error, "'%.*s' is no regular expression: %s", SHOWN(span_of(text)), reason);
        free(pattern);
        return NULL;
    }
    return pattern;
}
