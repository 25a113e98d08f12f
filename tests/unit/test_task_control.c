#include "control/task_control.h"

#include "tests/unit/support/expect.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static TaskIdentity start_child(void)
{
    const pid_t pid = fork();
    if (pid == 0) {
        sleep(30);
        _exit(0);
    }
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *stat = fopen(text, "re");
    assert_non_null(stat);
    assert_non_null(fgets(text, sizeof text, stat));
    fclose(stat);
    const char *word = strrchr(text, ')');
    for (int field = 2; field < 22; field++) {
        word = strchr(word + 1, ' ');
    }
    return (TaskIdentity){pid, strtoull(word, NULL, 10)};
}

// A task that has the id but another start time is what a reused pid looks like.
TEST(a_reused_pid_is_left_alone)
{
    const TaskIdentity child = start_child();
    const TaskIdentity earlier = {child.pid, child.process_start_ticks - 1};
    const TaskIdentity earlier_thread = {child.pid, child.process_start_ticks, child.pid, 0};
    const int nice = getpriority(PRIO_PROCESS, (id_t)child.pid);
    Error error;
    assert_false(task_change(&earlier, &(Change){CHANGE_SIGNAL, SIGKILL}, &error));
    assert_string_equal(error.message, "it has exited");
    assert_false(task_change(&earlier, &(Change){CHANGE_NICE, HIGHEST_NICE}, &error));
    assert_false(task_change(&earlier_thread, &(Change){CHANGE_NICE, HIGHEST_NICE}, &error));
    assert_int_equal(getpriority(PRIO_PROCESS, (id_t)child.pid), nice);

    assert_true(task_change(&child, &(Change){CHANGE_SIGNAL, SIGTERM}, &error));
    int status = 0;
    waitpid(child.pid, &status, 0);
    assert_int_equal(WTERMSIG(status), SIGTERM);
    assert_false(task_change(&child, &(Change){CHANGE_SIGNAL, SIGTERM}, &error));
    assert_string_equal(error.message, "it has exited");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reused_pid_is_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
