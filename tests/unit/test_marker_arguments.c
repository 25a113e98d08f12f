#include "collectors/probes/markers/arguments.h"
#include "tests/unit/support/expect.h"

enum { NONE = NO_REGISTER };

TEST(every_form_is_located)
{
    static const struct {
        const char *text;
        Operand operand;
    } forms[] = {
        {"8@%rdi", {0, 14, NONE, 0, false, 8, false}},
        {"-4@%r9d", {0, 8, NONE, 0, false, 4, true}},
        {"-4@$-1", {-1, NONE, NONE, 0, false, 4, true}},
        {"1@-37(%rsp)", {-37, 19, NONE, 0, true, 1, false}},
        {"-8@(%rbx,%rax,8)", {0, 5, 10, 3, true, 8, true}},
        {"2@16(,%rcx,2)", {16, NONE, 11, 1, true, 2, false}},
        {"8@x19", {0, 19, NONE, 0, false, 8, false}},
        {"-4@5", {5, NONE, NONE, 0, false, 4, true}},
        {"-4@[sp, 12]", {12, 31, NONE, 0, true, 4, true}},
        {"8@[x0, x1]", {0, 0, 1, 0, true, 8, false}},
    };
    for (size_t index = 0; index < LENGTH_OF(forms); index++) {
        Operand found;
        assert_true(argument_locate(span_of(forms[index].text), &found));
        assert_memory_equal(&found, &forms[index].operand, offsetof(Operand, is_signed) + 1);
    }
}

TEST(other_forms_are_refused)
{
    static const char *const forms[] = {
        "-4@NBuffers(%rip)", "4@40+Stats(%rip)", "8@8(%rip)", "8f@%xmm0", "1@%ah",
        "16@%rax",           "8@%fs:16",         "8@x31",     "8@",       "",
    };
    for (size_t index = 0; index < LENGTH_OF(forms); index++) {
        assert_false(argument_locate(span_of(forms[index]), &(Operand){}));
    }
}

TEST(arguments_are_counted_past_their_own_spaces)
{
    Span argument;
    assert_true(argument_numbered("8@[sp, 16] -4@x1", 2, &argument));
    assert_true(span_equals(argument, "-4@x1"));
    assert_false(argument_numbered("8@[sp, 16] -4@x1", 3, &argument));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_located),
        cmocka_unit_test(other_forms_are_refused),
        cmocka_unit_test(arguments_are_counted_past_their_own_spaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
