#include "base/safe_text.h"
#include "tests/unit/support/expect.h"

#include <locale.h>

static void use_locale(const char *name)
{
    if (setlocale(LC_CTYPE, name) == NULL) {
        skip();
    }
}

static void assert_shown(const char *text, size_t max_columns, const char *shown, size_t columns)
{
    Buffer out = {};
    assert_int_equal(safe_text_append(&out, span_of(text), max_columns), columns);
    assert_string_equal(buffer_string(&out), shown);
    buffer_free(&out);
}

TEST(controls_and_overrides_become_question_marks)
{
    use_locale("C.UTF-8");
    assert_shown("a\033[2J\n\177", 80, "a?[2J??", 7);
    assert_shown("\302\233m", 80, "?m", 2); // CSI
    // NOLINTNEXTLINE(misc-misleading-bidirectional)
    assert_shown("x\342\200\256y", 80, "x?y", 3); // right-to-left override
}

TEST(invalid_bytes_spoil_only_themselves)
{
    use_locale("C.UTF-8");
    assert_shown("\377a\303(\344\270", 80, "?a?(\?\?", 6);
}

TEST(wide_and_combining_characters_keep_their_width)
{
    use_locale("C.UTF-8");
    assert_int_equal(safe_text_columns(span_of("数据e\u0301")), 5);
    assert_shown("数据", 3, "数", 2);
    assert_shown("e\u0301x", 1, "e\u0301", 1);
}

TEST(without_utf_8_only_ascii_is_kept)
{
    use_locale("C");
    assert_shown("caf\u00e9!", 80, "caf\?\?!", 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_overrides_become_question_marks),
        cmocka_unit_test(invalid_bytes_spoil_only_themselves),
        cmocka_unit_test(wide_and_combining_characters_keep_their_width),
        cmocka_unit_test(without_utf_8_only_ascii_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
