#include "tables/finding.h"
#include "ui/report/formats.h"
#include "ui/report/plain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static void plain_numbers_keep_their_digits(void **)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "0"},
        {-20, "-20"},
        {12.5, "12.5"},
        {100.0 / 3, "33.3333"},
        {99.9999999, "100"},
        {0.000000038, "0.000000038"},
        {0.00123456789, "0.00123457"},
        {1234567.891234, "1234567.891"},
        {1.0625, "1.0625"},
        {9007199254740992.0, "9007199254740992"},
        {1e-15, "1e-15"},
        {1e30, "1e+30"},
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        char text[PLAIN_NUMBER_BYTES];
        *plain_number(text, cases[index].number) = '\0';
        assert_string_equal(text, cases[index].text);
    }
}

static void plain_numbers_of_any_size_read_back(void **)
{
    for (int power = -700; power < 700; power++) {
        const double number = pow(-1.1, power);
        char text[PLAIN_NUMBER_BYTES];
        *plain_number(text, number) = '\0';
        assert_true(fabs(strtod(text, NULL) / number - 1) < 5.1e-6);
    }
}

static Sample *sample_with_finding(void)
{
    Table *culprits = table_new(&culprit_table);
    for (uint64_t pid = 7; pid <= 8; pid++) {
        Row *culprit = table_append(culprits);
        row_set(culprit, CULPRIT_PID, pid);
        row_set_string(culprit, CULPRIT_NAME, "dd");
    }
    Table *findings = table_new(&finding_table);
    Row *finding = table_append(findings);
    row_set_string(finding, FINDING_ID, "disk.saturated");
    row_set(finding, FINDING_SEVERITY, SEVERITY_WARNING);
    row_set_string(finding, FINDING_SUMMARY, "sda is saturated.");
    row_set_children(finding, FINDING_CULPRITS, culprits);

    Snapshot *snapshot = snapshot_new(&(Moment){1500000000, .ticks_per_second = 100});
    Sample *sample = sample_new(snapshot);
    snapshot_release(snapshot);
    sample_attach(sample, findings);
    return sample;
}

static void assert_prints(const Format *format, const char *fields, const char *expected)
{
    const int file = memfd_create("report", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Options options = {.format = format, .output_path = path};
    if (fields != NULL) {
        ARRAY_PUSH(&options.fields, fields);
    }
    Sample *sample = sample_with_finding();
    Report report;
    Error error;
    assert_true(report_plan(&report, &options, 0, &error) && report_open(&report, &error));
    assert_true(report_write(&report, sample, NULL));
    assert_true(report_close(&report, &error));

    char text[4096] = {};
    assert_true(read(file, text, sizeof text - 1) > 0);
    if (strstr(text, expected) == NULL) {
        fail_msg("%s\nlacks\n%s", text, expected);
    }
    close(file);
    sample_free(sample);
    options_free(&options);
}

static void every_format_prints_child_rows(void **)
{
    assert_prints(
        &json_format, "finding.subject,culprits",
        "{\"time\":\"1970-01-01T00:00:01.500Z\",\"interval_seconds\":null,\"finding\":[{"
        "\"subject\":null,\"culprits\":[{\"pid\":7,\"name\":\"dd\","
        "\"container\":null,\"pod\":null,\"start_seconds\":null},{\"pid\":8,\"name\":\"dd\","
        "\"container\":null,\"pod\":null,\"start_seconds\":null}]}]}\n");
    assert_prints(&csv_format, "finding.subject,culprits",
                  "Z,,\"[{\"\"pid\"\":7,\"\"name\"\":\"\"dd\"\",\"\"container\"\":null,"
                  "\"\"pod\"\":null,\"\"start_seconds\"\":null},{");
    assert_prints(&text_format, "finding.subject,culprits", "\n-        7 dd, 8 dd\n");
}

static void findings_head_the_text_and_mark_their_resource(void **)
{
    assert_prints(&text_format, NULL, "\nWARNING     sda is saturated.\n\n");
    assert_prints(&text_format, NULL, "\nDisk           -                    ! -");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_numbers_keep_their_digits),
        cmocka_unit_test(plain_numbers_of_any_size_read_back),
        cmocka_unit_test(every_format_prints_child_rows),
        cmocka_unit_test(findings_head_the_text_and_mark_their_resource),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
