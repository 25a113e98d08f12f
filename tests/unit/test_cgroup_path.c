#include "tables/cgroup_path.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char hybrid[] = "5:cpuset:/\n"
                             "4:cpu,cpuacct:/jobs\n"
                             "3:memory:/jobs/a:b:c\n"
                             "0::/user\n";

static void each_controller_has_its_path(void **)
{
    assert_true(span_equals(cgroup_path_for(span_of(hybrid), "cpu"), "/jobs"));
    assert_true(span_equals(cgroup_path_for(span_of(hybrid), "pids"), "/user"));
    assert_true(span_equals(cgroup_path_for(span_of(hybrid), NULL), "/user"));
    assert_true(span_equals(cgroup_main_path(span_of(hybrid)), "/jobs/a:b:c"));
    assert_true(span_equals(cgroup_main_path(span_of("nonsense\n")), ""));
}

static void a_cgroup_holds_what_is_below_it(void **)
{
    assert_true(cgroup_holds(span_of("/jobs"), span_of(hybrid)));
    assert_true(cgroup_holds(span_of("/"), span_of(hybrid)));
    assert_true(cgroup_holds(span_of("/user"), span_of(hybrid)));
    assert_false(cgroup_holds(span_of("/job"), span_of(hybrid)));
    assert_false(cgroup_holds(span_of("/"), span_of("")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_controller_has_its_path),
        cmocka_unit_test(a_cgroup_holds_what_is_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
