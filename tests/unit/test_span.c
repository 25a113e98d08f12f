#include "base/span.h"
#include "base/stat_line.h"
#include "tests/unit/support/expect.h"

#define assert_span(span, string) assert_true(span_equals(span, string))

TEST(lines_keep_blank_ones_and_need_no_final_newline)
{
    Span text = span_of("a\n\nb");
    Span line;
    static const char *const lines[] = {"a", "", "b"};
    for (size_t index = 0; index < 3; index++) {
        assert_true(span_take_line(&text, &line));
        assert_span(line, lines[index]);
    }
    assert_false(span_take_line(&text, &line));
}

TEST(words_and_trimming_skip_any_white_space)
{
    Span text = span_of(" \tone\r\n two ");
    assert_span(span_trim(text), "one\r\n two");
    Span word;
    assert_true(span_take_word(&text, &word));
    assert_span(word, "one");
    assert_true(span_take_word(&text, &word));
    assert_span(word, "two");
    assert_false(span_take_word(&text, &word));
    assert_true(span_ends_with(span_of("eth0"), "h0"));
    assert_false(span_ends_with(span_of("0"), "h0"));
}

TEST(a_number_that_is_too_large_consumes_nothing)
{
    uint64_t number = 0;
    Span text = span_of(" 18446744073709551615 18446744073709551616");
    assert_true(span_take_unsigned(&text, &number));
    assert_true(number == UINT64_MAX);
    assert_false(span_take_unsigned(&text, &number));
    assert_span(text, " 18446744073709551616");
}

TEST(a_number_ends_with_its_span)
{
    uint64_t number = 0;
    assert_true(span_take_unsigned(&(Span){"1234", 2}, &number));
    assert_int_equal(number, 12);
    assert_false(span_take_unsigned(&(Span){}, &number));
}

TEST(signed_and_hexadecimal_numbers)
{
    Span text = span_of("-20 0x1F fffffffe - 7");
    int64_t nice = 0;
    uint64_t number = 0;
    assert_true(span_take_signed(&text, &nice));
    assert_true(nice == -20);
    assert_true(span_take_hex(&text, &number));
    assert_int_equal(number, 31);
    assert_true(span_take_hex(&text, &number));
    assert_int_equal(number, 4294967294U);
    assert_false(span_take_hex(&text, &number));
    assert_false(span_take_hex(&(Span){"10000000000000000", 17}, &number));
}

TEST(hundredths_cut_off_further_digits)
{
    Span text = span_of("12.34 0.5 7 1.999");
    static const uint64_t expected[] = {1234, 50, 700, 199};
    for (size_t index = 0; index < 4; index++) {
        uint64_t hundredths = 0;
        assert_true(span_take_hundredths(&text, &hundredths));
        assert_int_equal(hundredths, expected[index]);
    }
}

TEST(lists_of_numbers_stop_at_their_capacity_or_at_text)
{
    Span text = span_of("1 2 3 x");
    uint64_t numbers[2];
    assert_int_equal(span_take_numbers(&text, numbers, 2), 2);
    assert_int_equal(span_take_numbers(&text, numbers, 2), 1);
    assert_int_equal(numbers[0], 3);
    assert_span(text, " x");
}

TEST(a_name_is_found_only_at_the_start_of_a_line)
{
    uint64_t number = 0;
    assert_true(span_find_number(span_of("SwapCached: 1\nCached: 2\n"), "Cached:", &number));
    assert_int_equal(number, 2);
    assert_false(span_find_number(span_of("Cached:\n3\n"), "Cached:", &number));
}

TEST(the_hash_that_recordings_hold_never_changes)
{
    assert_true(span_hash(span_of("")) == 0xcbf29ce484222325U);
    assert_true(span_hash(span_of("a")) == 0xaf63dc4c8601ec8cU);
}

TEST(the_fields_of_a_stat_line_follow_a_name_that_imitates_them)
{
    const Span line = span_of("7 (a) R 9\n(b) S 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 4711 8\n");
    uint64_t number = 0;
    assert_true(span_equals(stat_line_name(line), "a) R 9\n(b"));
    assert_int_equal(stat_line_state(line), 'S');
    assert_true(stat_line_number(line, STAT_LINE_PARENT, &number) && number == 1);
    assert_true(stat_line_number(line, STAT_LINE_START_TICKS, &number) && number == 4711);
    assert_false(stat_line_number(line, STAT_LINE_STACK_START, &number));
    assert_int_equal(stat_line_state((Span){}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_keep_blank_ones_and_need_no_final_newline),
        cmocka_unit_test(words_and_trimming_skip_any_white_space),
        cmocka_unit_test(a_number_that_is_too_large_consumes_nothing),
        cmocka_unit_test(a_number_ends_with_its_span),
        cmocka_unit_test(signed_and_hexadecimal_numbers),
        cmocka_unit_test(hundredths_cut_off_further_digits),
        cmocka_unit_test(lists_of_numbers_stop_at_their_capacity_or_at_text),
        cmocka_unit_test(a_name_is_found_only_at_the_start_of_a_line),
        cmocka_unit_test(the_hash_that_recordings_hold_never_changes),
        cmocka_unit_test(the_fields_of_a_stat_line_follow_a_name_that_imitates_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
