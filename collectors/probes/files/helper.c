#include "collectors/probes/files/helper.h"

#include "base/clock.h"
#include "base/thread.h"
#include "collectors/probes/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL_IN_HELPER = 3, LOOK_MILLISECONDS = 50 };

typedef union DescriptorRoom {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} DescriptorRoom;

static void close_from(int first)
{
    DIR *listing = syscall(SYS_close_range, first, ~0U, 0) != 0 ? opendir("/proc/self/fd") : NULL;
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != dirfd(listing)) {
            close(descriptor);
        }
    }
    closedir(listing);
}

// In a session of its own, what ends usetop's process group leaves it time to clean up.
static void leave_usetop(int channel, const char *name)
{
    setsid();
    prctl(PR_SET_NAME, name);
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none; // The probe's thread blocks them all.
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    dup2(channel, CHANNEL_IN_HELPER);
    const int nothing = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (dup2(nothing, standard) < 0) {
            close(standard);
        }
    }
    close_from(CHANNEL_IN_HELPER + 1);
}

bool helper_start(Helper *helper, const char *name, void (*serve)(int channel))
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    const pid_t pid = fork();
    if (pid == 0) {
        leave_usetop(ends[1], name);
        serve(CHANNEL_IN_HELPER);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    *helper = (Helper){pid, ends[0]};
    return true;
}

bool helper_await(const Helper *helper, int64_t patience_nanoseconds)
{
    struct pollfd answer = {helper->channel, POLLIN};
    while (patience_nanoseconds > 0) {
        const int ready = poll(&answer, 1, LOOK_MILLISECONDS);
        if (ready > 0) {
            return true;
        }
        if (ready == 0 && task_state_read(helper->pid) != 'R') {
            patience_nanoseconds -= LOOK_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
        }
    }
    return poll(&answer, 1, 0) > 0;
}

static void *reap(void *pid)
{
    TEMP_FAILURE_RETRY(waitpid((pid_t)(intptr_t)pid, NULL, 0));
    return NULL;
}

static void forget(Helper *helper, bool has_ended)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's argument is a pointer.
    void *pid = (void *)(intptr_t)helper->pid;
    pthread_t thread;
    if (has_ended) {
        reap(pid);
    } else if (thread_start(&thread, "usetop-reaper", reap, pid)) {
        pthread_detach(thread);
    }
    close(helper->channel);
    *helper = (Helper){};
}

void helper_stop(Helper *helper, int64_t patience_nanoseconds)
{
    if (helper->pid != 0) {
        shutdown(helper->channel, SHUT_WR);
        const bool has_ended = helper_await(helper, patience_nanoseconds) &&
                               recv(helper->channel, &(char){}, 1, 0) <= 0;
        forget(helper, has_ended);
    }
}

void helper_abandon(Helper *helper)
{
    kill(helper->pid, SIGKILL);
    forget(helper, false);
}

bool channel_send(int channel, const void *message, size_t bytes, int descriptor)
{
    DescriptorRoom room = {.bytes = {}};
    struct iovec content = {(void *)message, bytes};
    struct msghdr envelope = {.msg_iov = &content, .msg_iovlen = 1};
    if (descriptor >= 0) {
        room.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        room.header.cmsg_level = SOL_SOCKET;
        room.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&room.header), &descriptor, sizeof descriptor);
        envelope.msg_control = &room;
        envelope.msg_controllen = sizeof room;
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &envelope, MSG_NOSIGNAL)) == (ssize_t)bytes;
}

bool channel_receive(int channel, void *message, size_t bytes, int *descriptor)
{
    DescriptorRoom room = {.bytes = {}};
    struct iovec content = {message, bytes};
    struct msghdr envelope = {
        .msg_iov = &content,
        .msg_iovlen = 1,
        .msg_control = &room,
        .msg_controllen = sizeof room,
    };
    *descriptor = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &envelope, MSG_CMSG_CLOEXEC)) != (ssize_t)bytes) {
        return false;
    }
    if (CMSG_FIRSTHDR(&envelope) != NULL) {
        memcpy(descriptor, CMSG_DATA(&room.header), sizeof *descriptor);
    }
    return true;
}
