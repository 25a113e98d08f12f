#include "ui/options/values.h"

#include "base/safe_text.h"
#include "base/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

int shown_bytes(Span word)
{
    enum { MOST_BYTES = 80 };
    Span rest = word;
    for (Glyph glyph; word.length - rest.length < MOST_BYTES && safe_text_take(&rest, &glyph);) {
    }
    return (int)(word.length - rest.length);
}

bool parse_integer(Span word, uint64_t lowest, uint64_t highest, uint64_t *number, Error *error)
{
    Span rest = span_trim(word);
    if (!span_take_unsigned(&rest, number) || rest.length > 0 || *number < lowest ||
        *number > highest) {
        return fail(error, "'%.*s' is not a whole number from %" PRIu64 " to %" PRIu64, SHOWN(word),
                    lowest, highest);
    }
    return true;
}

double take_decimal(Span *rest)
{
    double digits = NAN;
    double divisor = 1;
    for (bool in_fraction = false; rest->length > 0; rest->bytes++, rest->length--) {
        const char byte = rest->bytes[0];
        if (isdigit((unsigned char)byte)) {
            digits = known_or_zero(digits) * 10 + (byte - '0');
            divisor *= in_fraction ? 10 : 1;
        } else if ((byte == '.' || byte == ',') && !in_fraction) {
            in_fraction = true;
        } else {
            break;
        }
    }
    return digits / divisor;
}

static double seconds_in(Span unit)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},  {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                 {"s", 1}, {"m", 60},    {"min", 60},  {"h", 3600},  {"d", 86400}};
    for (size_t index = 0; index < LENGTH_OF(units); index++) {
        if (span_equals(unit, units[index].name)) {
            return units[index].seconds;
        }
    }
    return NAN;
}

bool parse_seconds(const char *word, double lowest, double highest, double *seconds, Error *error)
{
    Span rest = span_trim(span_of(word));
    const double number = take_decimal(&rest);
    *seconds = number * seconds_in(span_trim(rest));
    return (*seconds >= lowest && *seconds <= highest) ||
           fail(error, "'%.*s' is not a number of seconds from %.10g to %.10g",
                SHOWN(span_of(word)), lowest, highest);
}

bool parse_bytes(const char *word, uint64_t *bytes, Error *error)
{
    static const char prefixes[] = "kmgt";
    Span rest = span_trim(span_of(word));
    double number = take_decimal(&rest);
    rest = span_trim(rest);
    const char *prefix = rest.length > 0 ? strchr(prefixes, tolower((uint8_t)*rest.bytes)) : NULL;
    if (prefix != NULL) {
        number = ldexp(number, 10 * (int)(prefix - prefixes + 1));
        rest = (Span){rest.bytes + 1, rest.length - 1};
        span_take_prefix(&rest, "i");
    }
    const bool is_valid =
        number < 0x1p63 && (rest.length == 0 || span_equals(rest, "B") || span_equals(rest, "b"));
    *bytes = is_valid ? (uint64_t)number : 0;
    return is_valid || fail(error, "'%.*s' is not a size such as 500M or 2G", SHOWN(span_of(word)));
}

bool parse_yes_or_no(const char *word, bool *is_yes, Error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t index = 0; index < LENGTH_OF(words); index++) {
        if (strcasecmp(word, words[index]) == 0) {
            *is_yes = index % 2 == 1;
            return true;
        }
    }
    return fail(error, "'%.*s' is neither yes nor no", SHOWN(span_of(word)));
}

bool check_comma(const char *word, Error *error)
{
    const char *comma = strchr(word, ',');
    return comma == NULL || word[0] == '0' || strspn(comma + 1, "0123456789") != 3 ||
           fail(error, "the comma in '%.*s' is ambiguous: leave it out, or use a point",
                SHOWN(span_of(word)));
}

bool parse_choice(Span word, const char *what, Choices choices, size_t *index, Error *error)
{
    Nearest nearest = nearest_to(word);
    for (*index = 0; choices(*index) != NULL; ++*index) {
        const char *choice = choices(*index);
        nearest_offer(&nearest, choice, "%s", choice);
        if (nearest.distance == 0) {
            return true;
        }
    }
    return fail_unknown(error, what, word, &nearest);
}

bool take_list_item(Span *rest, Span *item)
{
    while (span_take_until(rest, ',', item)) {
        *item = span_trim(*item);
        if (item->length > 0) {
            return true;
        }
    }
    return false;
}

Nearest nearest_to(Span word)
{
    return (Nearest){.word = word, .distance = SIZE_MAX};
}

void nearest_offer(Nearest *nearest, const char *candidate, const char *format, ...)
{
    const size_t distance = spelling_distance(nearest->word, span_of(candidate));
    if (distance < nearest->distance) {
        nearest->distance = distance;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(nearest->suggestion, sizeof nearest->suggestion, format, arguments);
        va_end(arguments);
    }
}

bool fail_unknown(Error *error, const char *what, Span word, const Nearest *nearest)
{
    if (nearest->distance == SIZE_MAX) {
        return fail(error, "unknown %s '%.*s'", what, SHOWN(word));
    }
    return fail(error, "unknown %s '%.*s'; the nearest is '%s'", what, SHOWN(word),
                nearest->suggestion);
}
