// Does known amounts of work on command. It reads a command a line, and answers each with a line:
// "done", or the id of the task that it started.
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, LIFE_SECONDS = 120, DUTY_PERIOD_MILLISECONDS = 20, CHILD_STATUS = 7 };

static char **arguments;

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void answer(long id)
{
    printf(id > 0 ? "%ld\n" : "done\n", id);
    fflush(stdout);
}

static void burn(long milliseconds)
{
    const int64_t end = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
}

static void *map_filled(long mebibytes)
{
    const size_t bytes = (size_t)mebibytes * MEBIBYTE;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        err(1, "mmap");
    }
    return memset(memory, 1, bytes);
}

static void allocate(long mebibytes)
{
    map_filled(mebibytes);
}

// Writes a nameless file in the current folder, past the page cache, and reads it back.
static void transfer(long mebibytes)
{
    void *block = map_filled(1);
    const int file = open(".", O_TMPFILE | O_RDWR | O_DIRECT, 0600);
    for (long index = 0; index < mebibytes; index++) {
        if (pwrite(file, block, MEBIBYTE, index * MEBIBYTE) != MEBIBYTE ||
            pread(file, block, MEBIBYTE, index * MEBIBYTE) != MEBIBYTE) {
            err(1, "direct I/O");
        }
    }
    close(file);
    munmap(block, MEBIBYTE);
}

// Keeps to the last CPU that it may use, and runs for this share of the time.
static void hold_duty(long percent)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (size_t cpu = 0; CPU_COUNT(&cpus) > 1; cpu++) {
        CPU_CLR(cpu, &cpus);
    }
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (int64_t next = nanoseconds_on(CLOCK_MONOTONIC), used = 0;;) {
        used += DUTY_PERIOD_MILLISECONDS * 10000L * percent;
        while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < used) {
        }
        next += DUTY_PERIOD_MILLISECONDS * 1000000L;
        const struct timespec until = {(time_t)(next / 1000000000), (long)(next % 1000000000)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
}

static void rest([[maybe_unused]] long unused)
{
}

static void rename_self(long number)
{
    char name[16];
    snprintf(name, sizeof name, "renamed-%d", (int)(number % 10));
    prctl(PR_SET_NAME, name);
}

// Rewrites the command line in place, as servers do.
static void retitle([[maybe_unused]] long unused)
{
    memset(arguments[0], 'T', strlen(arguments[0]));
}

static void change_user(long uid)
{
    if (setuid((uid_t)uid) != 0) {
        err(1, "setuid");
    }
}

static void run_again([[maybe_unused]] long unused)
{
    execl(arguments[0], arguments[0], "again", (char *)NULL);
    err(1, "exec");
}

static void end_thread([[maybe_unused]] long unused)
{
    answer(0);
    pthread_exit(NULL);
}

// The "late" jobs wait for this signal, which every thread blocks.
static sigset_t go_ahead;

static void work_until_told(long milliseconds)
{
    burn(milliseconds);
    allocate(16);
    sigwaitinfo(&go_ahead, NULL);
}

static void burn_when_told_and_end(long milliseconds)
{
    sigwaitinfo(&go_ahead, NULL);
    burn(milliseconds);
    pthread_exit(NULL);
}

static void work_then_run_again(long milliseconds)
{
    work_until_told(milliseconds);
    run_again(0);
}

static void work_then_exit(long milliseconds)
{
    work_until_told(milliseconds);
    exit(CHILD_STATUS);
}

// Starts so many children a second for ever, each under a name that was never used.
static void spawn(long per_second)
{
    const int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
    for (int64_t count = 1;; count++) {
        char name[16];
        snprintf(name, sizeof name, "%08x%05x", (unsigned)count * 2654435761U,
                 (unsigned)getpid() & 0xfffff);
        if (fork() == 0) {
            prctl(PR_SET_NAME, name);
            _exit(0);
        }
        wait(NULL);
        const int64_t due = start + count * 1000000000 / per_second;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){(time_t)(due / 1000000000), (long)(due % 1000000000)},
                        NULL);
    }
}

typedef struct Job {
    const char *name;
    void (*run)(long amount);
    long amount;
} Job;

static const Job jobs[] = {
    {"burn", burn},
    {"allocate", allocate},
    {"transfer", transfer},
    {"duty", hold_duty},
    {"rest", rest},
    {"spawn", spawn},
    {"rename", rename_self},
    {"retitle", retitle},
    {"setuid", change_user},
    {"exec", run_again},
    {"leave", end_thread},
    {"late-exec", work_then_run_again},
    {"late-exit", work_then_exit},
    {"late-burn", burn_when_told_and_end},
};

static void *run_passing_thread(void *job)
{
    ((const Job *)job)->run(((const Job *)job)->amount);
    return NULL;
}

__attribute__((noreturn)) static void *run_lasting_thread(void *argument)
{
    const Job job = *(const Job *)argument;
    free(argument);
    answer(gettid());
    job.run(job.amount);
    for (;;) {
        pause();
    }
}

// Where: "main", a "thread" or "child" that ends with the job, or a "worker" thread that stays.
static void perform(const char *where, Job job)
{
    pthread_t thread;
    if (strcmp(where, "worker") == 0) {
        Job *copy = malloc(sizeof job);
        *copy = job;
        pthread_create(&thread, NULL, run_lasting_thread, copy);
    } else if (strcmp(where, "thread") == 0) {
        pthread_create(&thread, NULL, run_passing_thread, &job);
        pthread_join(thread, NULL);
        answer(0);
    } else if (strcmp(where, "child") == 0) {
        const pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_NAME, "workload-child");
            job.run(job.amount);
            _exit(CHILD_STATUS);
        }
        waitpid(child, NULL, 0);
        answer(child);
    } else {
        job.run(job.amount);
        answer(0);
    }
}

int main([[maybe_unused]] int count, char **words)
{
    arguments = words;
    alarm(LIFE_SECONDS);
    sigemptyset(&go_ahead);
    sigaddset(&go_ahead, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &go_ahead, NULL);
    answer(0);
    for (char line[100]; fgets(line, sizeof line, stdin) != NULL;) {
        char *rest_of_line = NULL;
        const char *where = strtok_r(line, " \n", &rest_of_line);
        const char *name = strtok_r(NULL, " \n", &rest_of_line);
        for (size_t index = 0; name != NULL && index < sizeof jobs / sizeof *jobs; index++) {
            if (strcmp(name, jobs[index].name) == 0) {
                perform(where, (Job){name, jobs[index].run, strtol(rest_of_line, NULL, 10)});
            }
        }
    }
    return 0;
}
