#include "ui/probes/child.h"

#include "base/allocate.h"
#include "base/privileges.h"
#include "collectors/containers/host.h"
#include "collectors/probes/proc.h"
#include "ui/console/complain.h"
#include "ui/console/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// As in the shell.
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

enum { LOOK_MILLISECONDS = 20, MOST_STUCK_LOOKS = 100 };

static const char holder_name[] = "usetop (holding a command)";

[[noreturn]] static void hold_then_exec(int channel, char *const program[])
{
    // A process that got capabilities from its file cannot be watched even by its own user.
    file_capabilities_drop();
    prctl(PR_SET_DUMPABLE, 1);
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    char word = 0;
    if (write(channel, &word, 1) != 1 || read(channel, &word, 1) != 1) {
        _exit(STATUS_CANNOT_RUN);
    }
    execvp(program[0], program);
    const int error_number = errno;
    send(channel, &error_number, sizeof error_number, MSG_NOSIGNAL);
    _exit(error_number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

// Root gets back at exec the capabilities that usetop gave up, and the kernel takes perf events
// off a process that gains any. So root's child first runs usetop anew, to be held in there.
static void regain_capabilities(int channel, char *const program[])
{
    ARRAY_OF(char *) words = {};
    ARRAY_PUSH(&words, (char *)holder_name);
    ARRAY_PUSH(&words, format_string("%d", channel));
    do {
        ARRAY_PUSH(&words, *program);
    } while (*program++ != NULL);
    fcntl(channel, F_SETFD, 0);
    execv("/proc/self/exe", words.items);
}

void child_resume(int count, char *words[])
{
    if (count > 2 && strcmp(words[0], holder_name) == 0 && getuid() == 0) {
        hold_then_exec((int)strtol(words[1], NULL, 10), words + 2);
    }
}

bool child_fork(Child *child, char *const program[], Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail(error, "cannot start %s: %m", program[0]);
    }
    *child = (Child){fork(), ends[0]};
    if (child->pid == 0) {
        close(ends[0]);
        host_leave();
        if (getuid() == 0) {
            regain_capabilities(ends[1], program);
        }
        hold_then_exec(ends[1], program);
    }
    close(ends[1]);
    // A parent that ignores SIGCHLD would have the status thrown away.
    signal(SIGCHLD, SIG_DFL);
    char is_ready = 0;
    if (child->pid < 0 || read(child->channel, &is_ready, 1) != 1) {
        fail(error, "cannot start %s: %m", program[0]);
        close(child->channel);
        return false;
    }
    return true;
}

bool child_release(Child *child)
{
    if (send(child->channel, "", 1, MSG_NOSIGNAL) != 1) {
        return false;
    }
    // An exec from a mount that hangs neither succeeds nor fails.
    struct pollfd events[] = {{child->channel, POLLIN}, {stop_descriptor(), POLLIN}};
    TEMP_FAILURE_RETRY(poll(events, LENGTH_OF(events), -1));
    int error_number = 0;
    if (events[0].revents != 0 && read(child->channel, &error_number, sizeof error_number) < 0) {
        return false;
    }
    errno = error_number;
    return error_number == 0;
}

static volatile sig_atomic_t awaited;
static volatile sig_atomic_t last_signal;

// Ctrl-C has reached the command from the terminal already.
static void pass_on(int signal_number)
{
    last_signal = signal_number;
    if (signal_number != SIGINT && signal_number != 0) {
        kill(awaited, signal_number);
    }
}

// False for a command that was told to end, and sleeps in the kernel where no signal reaches it.
static bool await_end(pid_t pid, int *status)
{
    while (last_signal == 0) {
        if (waitpid(pid, status, 0) >= 0 || errno != EINTR) {
            return true;
        }
    }
    for (int stuck_looks = 0; stuck_looks < MOST_STUCK_LOOKS;) {
        if (waitpid(pid, status, WNOHANG) != 0) {
            return true;
        }
        stuck_looks = task_state_read(pid) == 'D' ? stuck_looks + 1 : 0;
        poll(NULL, 0, LOOK_MILLISECONDS);
    }
    return false;
}

int child_wait(Child *child)
{
    close(child->channel);
    awaited = child->pid;
    const struct sigaction action = {.sa_handler = pass_on};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    pass_on(stop_signal());
    int status = 0;
    if (!await_end(child->pid, &status)) {
        complain("the command (%d) is stuck in the kernel, and is left behind", child->pid);
        return STATUS_SIGNALLED + last_signal;
    }
    return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
