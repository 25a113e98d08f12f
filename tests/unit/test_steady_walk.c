#include "collectors/probes/runtimes/interpreters/steady_walk.h"
#include "tests/unit/support/expect.h"

static const char *callers; // a letter for what each walk finds
static uint32_t walks;

static void add_frame(FrameWalk *walk, uint64_t code, uint32_t position)
{
    walk->taken = (CapturedFrame){{code}, .position = position};
    walk_add_frame(walk, &(RemoteText){}, &(RemoteText){});
}

static void walk_once(FrameWalk *walk)
{
    walk_reset(walk);
    add_frame(walk, 1, walks);
    add_frame(walk, (uint64_t)callers[walks++], 7);
}

static uint64_t caller_found_among(const char *found)
{
    static FrameWalk walk;
    callers = found;
    walks = 0;
    walk_until_steady(-1, &walk, walk_once);
    return ((const CapturedFrame *)walk.capture.frames)[1].code.address;
}

TEST(a_function_that_runs_on_is_steady)
{
    assert_int_equal(caller_found_among("aabbb"), 'a');
    assert_int_equal(walks, 2);
}

TEST(a_walk_that_no_other_confirms_is_passed_over)
{
    assert_int_equal(caller_found_among("xbbcc"), 'b');
    assert_int_equal(caller_found_among("axbbc"), 'b');
}

TEST(a_thread_that_never_stands_still_gets_its_last_walk)
{
    assert_int_equal(caller_found_among("abcdefgh"), 'e');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_that_runs_on_is_steady),
        cmocka_unit_test(a_walk_that_no_other_confirms_is_passed_over),
        cmocka_unit_test(a_thread_that_never_stands_still_gets_its_last_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
