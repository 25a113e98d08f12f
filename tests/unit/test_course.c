#include "diagnose/review/course.h"
#include "tests/unit/support/expect.h"

#include <math.h>

TEST(unknown_values_count_for_time_but_not_for_the_mean)
{
    Course course = {};
    assert_number(course_halves(&course).later, NAN);
    course_add(&course, NAN);
    course_add(&course, 4);
    assert_number(course_halves(&course).earlier, NAN);
    course_add(&course, 10);
    course_add(&course, 20);
    assert_number(course_halves(&course).earlier, 4);
    assert_number(course_halves(&course).later, 15);
}

TEST(the_halves_of_any_length_are_right_to_a_percent)
{
    Course course = {};
    for (size_t count = 1; count <= 100000; count++) {
        course_add(&course, (double)count);
        if (count % 499 == 0) {
            const Halves halves = course_halves(&course);
            assert_true(fabs(halves.earlier / (double)count - 0.25) < 0.0025);
            assert_true(fabs(halves.later / (double)count - 0.75) < 0.0025);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_values_count_for_time_but_not_for_the_mean),
        cmocka_unit_test(the_halves_of_any_length_are_right_to_a_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
