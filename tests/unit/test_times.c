// Times as people type them. The zone is central Europe, where it is 09:30 on 2027-01-10.
#include "base/clock.h"
#include "history/times.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int64_t utc(const char *text)
{
    struct tm fields = {};
    assert_non_null(strptime(text, "%F %T", &fields));
    return timegm(&fields) * NANOSECONDS_PER_SECOND;
}

static TimeSetting recorded(const char *first, const char *last)
{
    return (TimeSetting){utc("2027-01-10 08:30:00"), {utc(first), utc(last)}};
}

static TimeRange parse(TimeSetting setting, const char *from, const char *to)
{
    TimeRange period;
    Error error;
    if (!period_parse(from, to, setting, &period, &error)) {
        fail_msg("%s", error.message);
    }
    return period;
}

static void every_spelling_means_its_instant(void **)
{
    static const char *const cases[][2] = {
        {"03:12", "2027-01-05 02:12:00"},
        {" 3:12:05 ", "2027-01-05 02:12:05"},
        {"23:00", "2027-01-04 22:00:00"},
        {"3pm", "2027-01-04 14:00:00"},
        {"12:30 AM", "2027-01-04 23:30:00"},
        {"03:12Z", "2027-01-05 03:12:00"},
        {"2027-01-01", "2026-12-31 23:00:00"},
        {"2027-01-01 03:12", "2027-01-01 02:12:00"},
        {"2027/1/2  03:12 UTC", "2027-01-02 03:12:00"},
        {"2027-01-01T03:12:00Z", "2027-01-01 03:12:00"},
        {"2027-01-01t03:12:00-05:30", "2027-01-01 08:42:00"},
        {"2026-07-01 12:00", "2026-07-01 10:00:00"},
        {"2026-10-25 02:30+0100", "2026-10-25 01:30:00"},
        {"2028-02-29 24:00", "2028-02-29 23:00:00"},
        {"yesterday 14:00", "2027-01-09 13:00:00"},
        {"Today", "2027-01-09 23:00:00"},
        {"now", "2027-01-10 08:30:00"},
        {"now-1h", "2027-01-10 07:30:00"},
        {"2 hours ago", "2027-01-10 06:30:00"},
        {"-15m", "2027-01-05 11:45:00"},
        {"-1h30m", "2027-01-05 10:30:00"},
        {"-0.5d", "2027-01-05 00:00:00"},
        {"+90 secs", "2027-01-01 00:01:30"},
        {"@1798761600", "2027-01-01 00:00:00"},
        // syslog, and journalctl's short forms
        {"Jan  4 03:12:05", "2027-01-04 02:12:05"},
        {"Jan 06 03:12:05.000000", "2027-01-06 02:12:05"},
        {"Dec 31 23:59:59", "2026-12-31 22:59:59"},
        {"Feb 29 12:00:00", "2024-02-29 11:00:00"},
        {"Mon 2027-01-04 03:12:05 CET", "2027-01-04 02:12:05"},
        {"2027-01-04T03:12:05+0100", "2027-01-04 02:12:05"},
        {"1798761600.000000", "2027-01-01 00:00:00"},
        {"[ 3600.000000]", "2026-12-01 01:00:00"},
        {"[   60.000000 <    0.000123*>]", "2026-12-01 00:01:00"},
        // date, in several locales and with its options
        {"Mon Jan  4 03:12:05 UTC 2027", "2027-01-04 03:12:05"},
        {"Mon Jan  4 03:12:05 PM EST 2027", "2027-01-04 20:12:05"},
        {"Mon 04 Jan 2027 03:12:05 AM PST", "2027-01-04 11:12:05"},
        {"Mon  4 Jan 03:12:05 GMT 2027", "2027-01-04 03:12:05"},
        {"Mon Jan  4 03:12:05 -03 2027", "2027-01-04 06:12:05"},
        {"Sun Oct 25 02:30:00 CEST 2026", "2026-10-25 00:30:00"},
        {"Sun Oct 25 02:30:00 CET 2026", "2026-10-25 01:30:00"},
        {"Mon, 04 Jan 2027 03:12:05 +0530", "2027-01-03 21:42:05"},
        {"2027-01-04T03+00:00", "2027-01-04 03:00:00"},
        // nginx, Apache, git, Go and Java
        {"[04/Jan/2027:03:12:05 -0800]", "2027-01-04 11:12:05"},
        {"[Mon Jan 04 03:12:05.000000 2027]", "2027-01-04 02:12:05"},
        {"Mon Jan 4 03:12:05 2027 +0200", "2027-01-04 01:12:05"},
        {"2027-01-04 03:12:05 +0800 CST", "2027-01-03 19:12:05"},
        {"January 4, 2027, 3:12 PM", "2027-01-04 14:12:00"},
        {"1798761600000", "2027-01-01 00:00:00"},
    };
    TimeSetting setting = recorded("2027-01-01 00:00:00", "2027-01-05 12:00:00");
    setting.boot_nanoseconds = utc("2026-12-01 00:00:00");
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        const int64_t meant = parse(setting, cases[index][0], NULL).first_nanoseconds;
        if (meant != utc(cases[index][1])) {
            fail_msg("'%s' gave %s", cases[index][0], time_text(meant).text);
        }
    }
}

static void the_end_covers_all_that_was_typed(void **)
{
    const TimeSetting setting = recorded("2027-01-01 00:00:00", "2027-01-05 12:00:00");
    assert_int_equal(parse(setting, NULL, "2027-01-02").last_nanoseconds + 1,
                     utc("2027-01-02 23:00:00"));
    assert_int_equal(parse(setting, NULL, "03:12:05").last_nanoseconds + 1,
                     utc("2027-01-05 02:12:06"));
    assert_int_equal(parse(setting, NULL, "2027-01-02T03:12:05.250Z").last_nanoseconds + 1,
                     utc("2027-01-02 03:12:05") + 251 * NANOSECONDS_PER_MILLISECOND);
}

static void the_end_follows_the_start(void **)
{
    const TimeSetting setting = recorded("2027-01-01 00:00:00", "2027-01-05 12:00:00");
    assert_int_equal(parse(setting, "2027-01-02 08:00", "22:00").last_nanoseconds + 1,
                     utc("2027-01-02 21:00:01"));
    assert_int_equal(parse(setting, "23:50", "00:10").last_nanoseconds + 1,
                     utc("2027-01-04 23:10:01"));
    assert_int_equal(parse(setting, "03:12", "+10m").last_nanoseconds, utc("2027-01-05 02:22:00"));
}

static void a_time_outside_a_short_recording_is_the_nearest_one(void **)
{
    const TimeSetting setting = recorded("2027-01-05 02:00:00", "2027-01-05 03:00:00");
    assert_int_equal(parse(setting, "02:55", NULL).first_nanoseconds, utc("2027-01-05 01:55:00"));
    assert_int_equal(parse(setting, "05:00", NULL).first_nanoseconds, utc("2027-01-05 04:00:00"));
}

static void bad_times_are_refused_with_their_reason(void **)
{
    static const char *const cases[][3] = {
        {"", NULL, "is not a time"},
        {"0312", NULL, "is not a time"},
        {"15m", NULL, "is not a time"},
        {"-15", NULL, "is not a time"},
        {"-15ms", NULL, "is not a time"},
        {"01/02/2027", NULL, "is not a time"},
        {"13:00pm", NULL, "is not a time"},
        {"03:12 tomorrow", NULL, "is not a time"},
        {"fri 03:12", NULL, "is not a time"},
        {"Mon Jan  4 03:12:05 IST 2027", NULL, "'ist' is unknown or ambiguous"},
        {"Jan 32 03:12:05", NULL, "no such date or time"},
        {"[ 12.000000]", NULL, "counts from a boot"},
        {"25:00", NULL, "no such date or time"},
        {"03:60", NULL, "no such date or time"},
        {"2027-02-29", NULL, "no such date or time"},
        {"9999-01-01", NULL, "no such date or time"},
        {"2026-10-25 02:30", NULL, "came twice, as the clocks went back; add +0200 or +0100"},
        {"2026-03-29 02:30", NULL, "never came"},
        {"03:30", "03:10", "--to (2027-01-05 03:10:00) is before --from (2027-01-05 03:30:00)"},
        {NULL, "soon", "--to: 'soon'"},
    };
    const TimeSetting setting = recorded("2027-01-01 00:00:00", "2027-01-05 12:00:00");
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Error error = {""};
        if (period_parse(cases[index][0], cases[index][1], setting, &(TimeRange){}, &error) ||
            strstr(error.message, cases[index][2]) == NULL) {
            fail_msg("case %zu gave '%s'", index, error.message);
        }
    }
}

int main(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_means_its_instant),
        cmocka_unit_test(the_end_covers_all_that_was_typed),
        cmocka_unit_test(the_end_follows_the_start),
        cmocka_unit_test(a_time_outside_a_short_recording_is_the_nearest_one),
        cmocka_unit_test(bad_times_are_refused_with_their_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
