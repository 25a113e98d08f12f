#include "model/format.h"

#include "model/evaluate.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2))) static NumberText print(const char *format, ...)
{
    NumberText result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

// The product can round to a half that the number is not on, which only its remainder shows.
static uint64_t rounded_product(double number, double factor)
{
    const double product = number * factor;
    const uint64_t below = (uint64_t)product;
    const double excess = product - (double)below - 0.5;
    const double lead = excess != 0 ? excess : fma(number, factor, -product);
    return below + (lead > 0 || (lead == 0 && below % 2 == 1));
}

// The same as printf's "%.*f" with up to two decimals, in a twentieth of its time.
static NumberText fixed(double number, int decimals)
{
    static const double factors[] = {1, 10, 100};
    if (!(fabs(number) < 1e13)) {
        return print("%.*f", decimals, number);
    }
    char digits[2 * sizeof(NumberText)] = {};
    char *start = &digits[sizeof(NumberText)];
    uint64_t rest = rounded_product(fabs(number), factors[decimals]);
    for (int place = -decimals; place <= 0 || rest > 0; place++, rest /= 10) {
        if (place == 0 && decimals > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + rest % 10);
    }
    if (signbit(number)) {
        *--start = '-';
    }
    NumberText result;
    memcpy(result.text, start, sizeof result.text);
    return result;
}

static NumberText with_unit(NumberText number, const char *gap, const char *unit)
{
    size_t length = strlen(number.text);
    const char *const texts[] = {gap, unit};
    for (size_t index = 0; index < LENGTH_OF(texts); index++) {
        for (const char *next = texts[index]; *next != '\0' && length + 1 < sizeof number.text;
             next++) {
            number.text[length++] = *next;
        }
    }
    number.text[length] = '\0';
    return number;
}

static NumberText followed_by(NumberText number, const char *text)
{
    return *text != '\0' ? with_unit(number, "", text) : number;
}

static NumberText two_digits(int number)
{
    return (NumberText){{(char)('0' + number / 10), (char)('0' + number % 10)}};
}

// One decimal for a small number, so that every figure has two or three digits.
static int decimals_for(double number)
{
    return fabs(number) < 9.95 && number != 0 ? 1 : 0;
}

static NumberText scaled(double number, double step, const char *const prefixes[7], const char *gap,
                         const char *suffix)
{
    size_t power = 0;
    for (; fabs(number) >= 999.5 && power < 6; power++) {
        number /= step;
    }
    const int decimals = power == 0 && step == 1024 ? 0 : decimals_for(number);
    return followed_by(with_unit(fixed(number, decimals), gap, prefixes[power]), suffix);
}

static const char *const decimal_prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
static const char *const binary_letters[] = {"", "K", "M", "G", "T", "P", "E"};
static const char *const binary_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

static NumberText two_parts(double seconds, double large, const char *large_name, double small,
                            const char *small_name, const char *gap)
{
    const int rest = (int)(fmod(seconds, large) / small);
    const NumberText first = with_unit(fixed(floor(seconds / large), 0), gap, large_name);
    const NumberText second = *gap != '\0' ? fixed(rest, 0) : two_digits(rest);
    return with_unit(first, gap, with_unit(second, gap, small_name).text);
}

static NumberText duration(double seconds, const char *gap)
{
    if (seconds >= 100 * 86400.0) {
        return with_unit(fixed(floor(seconds / 86400), 0), gap, "d");
    }
    if (seconds >= 86400) {
        return two_parts(seconds, 86400, "d", 3600, "h", gap);
    }
    const char *minutes = *gap != '\0' ? "min" : "m";
    if (seconds >= 3600) {
        return two_parts(seconds, 3600, "h", 60, minutes, gap);
    }
    if (seconds >= 100) {
        return two_parts(seconds, 60, minutes, 1, "s", gap);
    }
    static const char *const names[] = {"s", "ms", "us", "ns"};
    size_t power = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && power < 3; power++) {
        seconds *= 1000;
    }
    return with_unit(fixed(seconds, decimals_for(seconds)), gap, names[power]);
}

static NumberText cpu_time(double seconds)
{
    if (seconds >= 3600) {
        return duration(seconds, "");
    }
    const int hundredths = (int)(at_least_zero(seconds) * 100 + 1e-6);
    const int minutes = hundredths / 6000;
    const NumberText whole =
        with_unit(fixed(minutes, 0), ":", two_digits(hundredths / 100 % 60).text);
    return with_unit(whole, ".", two_digits(hundredths % 100).text);
}

NumberText format_number(Unit unit, double number)
{
    if (isnan(number)) {
        return (NumberText){"-"};
    }
    switch (unit) {
    case UNIT_BOOLEAN:
        return number != 0 ? (NumberText){"yes"} : (NumberText){"no"};
    case UNIT_COUNT:
        return number < 1e7 ? fixed(number, 0) : scaled(number, 1000, decimal_prefixes, "", "");
    case UNIT_NUMBER:
        return fixed(number, fabs(number) < 9.995 ? 2 : fabs(number) < 999.95);
    case UNIT_PERCENT:
    case UNIT_CELSIUS:
    case UNIT_WATTS:
        return fixed(number, fabs(number) < 999.95);
    case UNIT_PER_SECOND:
    case UNIT_HERTZ:
        return scaled(number, 1000, decimal_prefixes, "", "");
    case UNIT_BYTES:
    case UNIT_BYTES_PER_SECOND:
        return scaled(number, 1024, binary_letters, "", "");
    case UNIT_SECONDS:
        return number == 0 ? (NumberText){"0"} : duration(number, "");
    case UNIT_CPU_TIME:
        return cpu_time(number);
    default:
        return fixed(number, 0);
    }
}

static NumberText with_commas(double number, const char *suffix)
{
    if (number < 999.5 || number >= 1e18) {
        return followed_by(fixed(number, 0), suffix);
    }
    const double whole = round(number);
    return print("%s,%03.0f%s", with_commas(floor(whole / 1000), "").text, fmod(whole, 1000),
                 suffix);
}

static NumberText brief(double number, const char *suffix)
{
    return decimals_for(number) > 0 ? followed_by(fixed(number, 1), suffix)
                                    : with_commas(number, suffix);
}

NumberText format_quantity(Unit unit, double number)
{
    if (isnan(number)) {
        return (NumberText){"-"};
    }
    switch (unit) {
    case UNIT_COUNT:
        return with_commas(number, "");
    case UNIT_NUMBER:
        return brief(number, "");
    case UNIT_PERCENT:
        return brief(number, "%");
    case UNIT_PER_SECOND:
        return brief(number, "/s");
    case UNIT_BYTES:
        return scaled(number, 1024, binary_units, " ", "");
    case UNIT_BYTES_PER_SECOND:
        return scaled(number, 1024, binary_units, " ", "/s");
    case UNIT_SECONDS:
    case UNIT_CPU_TIME:
        return duration(number, " ");
    case UNIT_HERTZ:
        return scaled(number, 1000, decimal_prefixes, " ", "Hz");
    case UNIT_CELSIUS:
        return brief(number, " C");
    case UNIT_WATTS:
        return brief(number, " W");
    default:
        return format_number(unit, number);
    }
}

static const struct {
    const char *name;
    int columns;
} units[] = {
    [UNIT_TEXT] = {"text", 8},
    [UNIT_LETTER] = {"letter", 1},
    [UNIT_ROWS] = {"rows", 8},
    [UNIT_BOOLEAN] = {"boolean", 3},
    [UNIT_ID] = {"integer", 2},
    [UNIT_COUNT] = {"count", 3},
    [UNIT_NUMBER] = {"number", 5},
    [UNIT_PERCENT] = {"percent", 5},
    [UNIT_PER_SECOND] = {"per second", 4},
    [UNIT_BYTES] = {"bytes", 4},
    [UNIT_BYTES_PER_SECOND] = {"bytes per second", 4},
    [UNIT_SECONDS] = {"seconds", 6},
    [UNIT_CPU_TIME] = {"seconds", 8},
    [UNIT_HERTZ] = {"hertz", 4},
    [UNIT_CELSIUS] = {"degrees Celsius", 5},
    [UNIT_WATTS] = {"watts", 5},
};

int unit_columns(Unit unit)
{
    return units[unit].columns;
}

const char *unit_name(Unit unit)
{
    return units[unit].name;
}

const char *format_field(const Reading *reading, const Field *field, NumberText *storage)
{
    if (field_is_number(field)) {
        *storage = format_number(field->unit, reading_number(reading, field));
        return storage->text;
    }
    const char *text = reading_text(reading, field);
    return text != NULL ? text : "-";
}
