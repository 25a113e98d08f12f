// Waits with known answers. Each mode prints a line when it is ready, and runs until it is killed,
// except those that print a result.
//
//   waiting spin              keeps a CPU busy
//   waiting mutex MS          holds a mutex for MS while two threads want it, then prints its
//                             address and how long they waited in all, in seconds
//   waiting deadlock          two threads each hold the mutex that the other wants
//   waiting paths             sleeps 1 ms and 3 ms in turn, under callers that look alike
//   waiting timers MS MS MS   a timerfd, a POSIX timer and an interval timer
//   waiting ping-pong COUNT   two threads wake each other; prints the seconds per switch, and
//                             how often the kernel says that they blocked
//   waiting naps COUNT        sleeps 10 µs at a time; prints the seconds per sleep
//   waiting names COUNT       sleeps briefly under each of COUNT different names
//   waiting futexes COUNT     blocks briefly on each of COUNT different futexes
//   waiting mixture SECONDS   takes turns at a socket, a pipe, a sleep and computing, thousands of
//                             times a second; prints the percent that it slept in the first three
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

// The empty statement keeps a call from becoming a jump.
#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, optnone))
#else
#define OWN_FRAME __attribute__((noipa))
#endif
#define KEEP_FRAME() __asm__ volatile("")

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t barrier;
static double waited_seconds;
static int pipes[2][2];

static double now_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct timespec milliseconds(long count)
{
    return (struct timespec){count / 1000, count % 1000 * 1000000};
}

OWN_FRAME static void nap(long count)
{
    const struct timespec time = milliseconds(count);
    nanosleep(&time, NULL);
}

static pthread_t spawn(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, argument) != 0) {
        exit(1);
    }
    return thread;
}

OWN_FRAME static void *want_mutex(void *unused)
{
    pthread_barrier_wait(&barrier);
    const double start = now_seconds();
    pthread_mutex_lock(&mutexes[0]);
    waited_seconds += now_seconds() - start;
    pthread_mutex_unlock(&mutexes[0]);
    return unused;
}

static void hold_mutex(long held_milliseconds)
{
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_mutex_lock(&mutexes[0]);
    const pthread_t threads[] = {spawn(want_mutex, NULL), spawn(want_mutex, NULL)};
    pthread_barrier_wait(&barrier);
    nap(held_milliseconds);
    pthread_mutex_unlock(&mutexes[0]);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("%p %f\n", (void *)&mutexes[0], waited_seconds);
}

OWN_FRAME static void *take_both(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutexes[first == &mutexes[0]]);
    KEEP_FRAME();
    return NULL;
}

static void deadlock(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    spawn(take_both, &mutexes[0]);
    pthread_join(spawn(take_both, &mutexes[1]), NULL);
}

OWN_FRAME static void short_path(void)
{
    nap(1);
    KEEP_FRAME();
}

OWN_FRAME static void long_path(void)
{
    nap(3);
    KEEP_FRAME();
}

static void ignore([[maybe_unused]] int signal_number)
{
}

static void run_timers(char *periods[])
{
    const struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    const int descriptor = timerfd_create(CLOCK_MONOTONIC, 0);
    struct timespec period = milliseconds(strtol(periods[0], NULL, 10));
    timerfd_settime(descriptor, 0, &(struct itimerspec){period, period}, NULL);

    timer_t posix;
    sigaction(SIGUSR1, &action, NULL);
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &posix);
    period = milliseconds(strtol(periods[1], NULL, 10));
    timer_settime(posix, 0, &(struct itimerspec){period, period}, NULL);

    period = milliseconds(strtol(periods[2], NULL, 10));
    const struct timeval interval = {period.tv_sec, period.tv_nsec / 1000};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    for (uint64_t expiries; read(descriptor, &expiries, sizeof expiries) > 0;) {
    }
}

static void *echo(void *unused)
{
    for (char byte; read(pipes[0][0], &byte, 1) == 1 && write(pipes[1][1], &byte, 1) == 1;) {
    }
    return unused;
}

static long times_blocked(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static void ping_pong(long count)
{
    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0) {
        exit(1);
    }
    const long blocked_before = times_blocked();
    spawn(echo, NULL);
    const double start = now_seconds();
    char byte = 0;
    for (long turn = 0; turn < count; turn++) {
        if (write(pipes[0][1], &byte, 1) != 1 || read(pipes[1][0], &byte, 1) != 1) {
            exit(1);
        }
    }
    printf("%.9f %ld\n", (now_seconds() - start) / (double)(2 * count),
           times_blocked() - blocked_before);
}

static void take_naps(long count)
{
    prctl(PR_SET_TIMERSLACK, 1);
    const double start = now_seconds();
    for (long turn = 0; turn < count; turn++) {
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    }
    printf("%.9f\n", (now_seconds() - start) / (double)count);
}

static void change_names(long count)
{
    prctl(PR_SET_TIMERSLACK, 1);
    for (long turn = 0; turn < count; turn++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", turn);
        prctl(PR_SET_NAME, name);
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
}

static void wait_for_futexes(long count)
{
    prctl(PR_SET_TIMERSLACK, 1);
    int *futexes = calloc((size_t)count, sizeof *futexes);
    const long before = times_blocked();
    // A wait that is over at once does not block, and is tried again.
    for (long done = 0; done < count; done = times_blocked() - before) {
        const struct timespec timeout = {.tv_nsec = 10000};
        syscall(SYS_futex, &futexes[done], FUTEX_WAIT_PRIVATE, 0, &timeout);
    }
    free(futexes);
}

// A child that answers each byte after so long.
static void answer_slowly(int requests, int answers, long microseconds)
{
    if (fork() != 0) {
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (char byte; read(requests, &byte, 1) == 1;) {
        nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
        if (write(answers, &byte, 1) != 1) {
            break;
        }
    }
    _exit(0);
}

// The time on the clock, less all that this thread has spent on a CPU or queued for one.
static double asleep_seconds(int schedstat)
{
    char text[96] = "";
    struct timespec running;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
    if (pread(schedstat, text, sizeof text - 1, 0) <= 0) {
        exit(1);
    }
    const double queued_nanoseconds = strtod(strchr(text, ' '), NULL);
    return now_seconds() - (double)running.tv_sec -
           ((double)running.tv_nsec + queued_nanoseconds) / 1e9;
}

static void ask(int requests, int answers)
{
    char byte = 0;
    if (write(requests, &byte, 1) != 1 || read(answers, &byte, 1) != 1) {
        exit(1);
    }
}

static void mix_waits(double seconds)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0 || pipe(pipes[0]) != 0 ||
        pipe(pipes[1]) != 0) {
        exit(1);
    }
    prctl(PR_SET_TIMERSLACK, 1);
    answer_slowly(sockets[1], sockets[1], 400);
    answer_slowly(pipes[0][0], pipes[1][1], 200);
    const int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
    double slept[3] = {};
    const double start = now_seconds();
    for (double before = asleep_seconds(schedstat); now_seconds() < start + seconds;) {
        for (int step = 0; step < 3; step++) {
            if (step < 2) {
                ask(step == 0 ? sockets[0] : pipes[0][1], step == 0 ? sockets[0] : pipes[1][0]);
            } else {
                nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
            }
            const double after = asleep_seconds(schedstat);
            slept[step] += after - before;
            before = after;
        }
        for (const double until = now_seconds() + 1e-4; now_seconds() < until;) {
        }
    }
    const double percent = 100 / (now_seconds() - start);
    printf("%.1f %.1f %.1f\n", slept[0] * percent, slept[1] * percent, slept[2] * percent);
}

int main(int count, char *words[])
{
    const char *mode = count > 1 ? words[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    if (strcmp(mode, "spin") == 0) {
        for (;;) {
            KEEP_FRAME();
        }
    } else if (strcmp(mode, "paths") == 0) {
        for (;;) {
            short_path();
            long_path();
        }
    } else if (strcmp(mode, "mutex") == 0 && count == 3) {
        hold_mutex(strtol(words[2], NULL, 10));
    } else if (strcmp(mode, "deadlock") == 0) {
        deadlock();
    } else if (strcmp(mode, "timers") == 0 && count == 5) {
        run_timers(words + 2);
    } else if (strcmp(mode, "ping-pong") == 0 && count == 3) {
        ping_pong(strtol(words[2], NULL, 10));
    } else if (strcmp(mode, "naps") == 0 && count == 3) {
        take_naps(strtol(words[2], NULL, 10));
    } else if (strcmp(mode, "names") == 0 && count == 3) {
        change_names(strtol(words[2], NULL, 10));
    } else if (strcmp(mode, "futexes") == 0 && count == 3) {
        wait_for_futexes(strtol(words[2], NULL, 10));
    } else if (strcmp(mode, "mixture") == 0 && count == 3) {
        mix_waits(strtod(words[2], NULL));
    } else {
        fputs("waiting: unknown mode\n", stderr);
        return 1;
    }
    return 0;
}
