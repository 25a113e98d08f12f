// A small child process puts the setting back. It waits on a pipe that closes when usetop ends, so
// that a crash or SIGKILL is covered like any other exit.
#include "control/delay_accounting.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char setting_path[] = "/proc/sys/kernel/task_delayacct";

static pid_t guard;
static int lifeline = -1;

[[noreturn]] static void restore_when_closed(int pipe_end, int setting)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "usetop-restore");
    char nothing;
    while (read(pipe_end, &nothing, 1) > 0) {
    }
    _exit(pwrite(setting, "0", 1, 0) == 1 ? 0 : 1);
}

static void restore_now(void)
{
    close(lifeline);
    TEMP_FAILURE_RETRY(waitpid(guard, NULL, 0));
}

static bool start_guard(int setting)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    guard = fork();
    if (guard == 0) {
        close(ends[1]);
        restore_when_closed(ends[0], setting);
    }
    const int error_number = errno;
    close(ends[0]);
    errno = error_number;
    lifeline = ends[1];
    return guard > 0 && atexit(restore_now) == 0;
}

bool delay_accounting_switch_on(Error *error)
{
    const int reader = open(setting_path, O_RDONLY | O_CLOEXEC);
    if (reader < 0) {
        return fail(
            error,
            "cannot switch on delay accounting: %s: %m (a kernel without that switch has it "
            "always on, or not at all)",
            setting_path);
    }
    char value = '0';
    const bool is_on = read(reader, &value, 1) == 1 && value != '0';
    close(reader);
    if (is_on) {
        return true;
    }
    const int setting = open(setting_path, O_WRONLY | O_CLOEXEC);
    const bool is_switched = setting >= 0 && start_guard(setting) && write(setting, "1", 1) == 1;
    if (!is_switched) {
        fail(error, "cannot switch on delay accounting%s: %s: %m",
             errno == EACCES || errno == EPERM ? ", which needs root" : "", setting_path);
    }
    if (setting >= 0) {
        close(setting);
    }
    return is_switched;
}
