#include "collectors/task/scan/scan.h"
#include "tests/unit/support/expect.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NICEST = 19 };

static pid_t start_sleeper(void)
{
    const pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        pause();
        _exit(0);
    }
    return pid;
}

static void end(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static bool agrees(pid_t pid, int nice, int priority)
{
    Row *row = row_new(&thread_table, thread_key(pid, pid, 0));
    row_set_signed(row, TASK_TID, pid);
    row_set_signed(row, TASK_NICE, nice);
    row_set_signed(row, TASK_PRIORITY, priority);
    const bool is_same = has_same_priority(row);
    row_release(row);
    return is_same;
}

TEST(a_sleeper_is_read_again_when_its_priority_differs_or_it_is_gone)
{
    const pid_t pid = start_sleeper();
    const bool is_set = sched_setscheduler(pid, SCHED_OTHER, &(struct sched_param){}) == 0 &&
                        setpriority(PRIO_PROCESS, (id_t)pid, NICEST) == 0;
    const bool as_it_is = agrees(pid, NICEST, 39);
    const bool before_a_renice = agrees(pid, 0, 20);
    const bool while_it_was_real_time = agrees(pid, NICEST, -51);
    end(pid);
    if (!is_set) {
        skip();
    }
    assert_true(as_it_is);
    assert_false(before_a_renice);
    assert_false(while_it_was_real_time);
    assert_false(agrees(pid, NICEST, 39));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleeper_is_read_again_when_its_priority_differs_or_it_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
