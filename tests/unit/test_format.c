#include "model/format.h"
#include "tests/unit/support/expect.h"

#include <stdio.h>
#include <string.h>

static const struct {
    Unit unit;
    double number;
    const char *in_a_column;
    const char *in_a_sentence;
} cases[] = {
    {UNIT_BYTES, NAN, "-", "-"},
    {UNIT_BYTES, 0, "0", "0 B"},
    {UNIT_BYTES, 999, "999", "999 B"},
    {UNIT_BYTES, 1000, "1.0K", "1.0 KiB"},
    {UNIT_BYTES, 1536, "1.5K", "1.5 KiB"},
    {UNIT_BYTES, 9.96 * 1024, "10K", "10 KiB"},
    {UNIT_BYTES_PER_SECOND, 212.0 * 1024 * 1024, "212M", "212 MiB/s"},
    {UNIT_BYTES, 0x1p64, "16E", "16 EiB"},
    {UNIT_PER_SECOND, 0.25, "0.2", "0.2/s"},
    {UNIT_PER_SECOND, 999.6, "1.0k", "1,000/s"},
    {UNIT_PERCENT, 71.04, "71.0", "71%"},
    {UNIT_PERCENT, 6400, "6400", "6,400%"},
    {UNIT_COUNT, 1002003, "1002003", "1,002,003"},
    {UNIT_COUNT, 25e6, "25M", "25,000,000"},
    {UNIT_ID, 4194304, "4194304", "4194304"},
    {UNIT_ID, -20, "-20", "-20"},
    {UNIT_NUMBER, 9.996, "10.0", "10"},
    {UNIT_BOOLEAN, 1, "yes", "yes"},
    {UNIT_SECONDS, 0.038, "38ms", "38 ms"},
    {UNIT_SECONDS, 0.0009996, "1.0ms", "1.0 ms"},
    {UNIT_SECONDS, 2.5e-6, "2.5us", "2.5 us"},
    {UNIT_SECONDS, 125, "2m05s", "2 min 5 s"},
    {UNIT_SECONDS, 4 * 3600 + 12 * 60, "4h12m", "4 h 12 min"},
    {UNIT_SECONDS, 41.5 * 86400, "41d12h", "41 d 12 h"},
    {UNIT_CPU_TIME, 61.29, "1:01.29", "61 s"},
    {UNIT_HERTZ, 3.4e9, "3.4G", "3.4 GHz"},
};

TEST(numbers_read_as_people_write_them)
{
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        assert_string_equal(format_number(cases[index].unit, cases[index].number).text,
                            cases[index].in_a_column);
        assert_string_equal(format_quantity(cases[index].unit, cases[index].number).text,
                            cases[index].in_a_sentence);
    }
}

TEST(scaled_numbers_fit_their_column)
{
    static const Unit units[] = {UNIT_BYTES, UNIT_BYTES_PER_SECOND, UNIT_PER_SECOND, UNIT_SECONDS};
    for (size_t index = 0; index < LENGTH_OF(units); index++) {
        const Unit unit = units[index];
        for (int step = 0; step < 60000; step++) {
            const double number = 1e-9 * pow(unit == UNIT_SECONDS ? 1.0007 : 1.001, step);
            assert_in_range(strlen(format_number(unit, number).text), 1,
                            (size_t)unit_columns(unit));
        }
    }
}

static void assert_rounds_as_printf(Unit unit, int decimals, double number)
{
    char printed[32];
    snprintf(printed, sizeof printed, "%.*f", decimals, number);
    assert_string_equal(format_number(unit, number).text, printed);
}

// Every fifth or tenth of these lies on a half, or as near to it as a double can.
TEST(numbers_round_as_printf_does)
{
    for (int step = -9990; step <= 9990; step++) {
        assert_rounds_as_printf(UNIT_NUMBER, 2, step / 1000.0);
        assert_rounds_as_printf(UNIT_PERCENT, 1, step / 100.0);
        assert_rounds_as_printf(UNIT_PERCENT, 1, nextafter(step / 100.0, 0));
        assert_rounds_as_printf(UNIT_ID, 0, step / 10.0);
        assert_rounds_as_printf(UNIT_ID, 0, step * 2e9 + 0.5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_people_write_them),
        cmocka_unit_test(numbers_round_as_printf_does),
        cmocka_unit_test(scaled_numbers_fit_their_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
