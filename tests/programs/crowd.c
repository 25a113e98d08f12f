// A crowd of mostly sleeping threads, as on a large server. It prints "ready" once all of them
// exist, and ends on SIGTERM, when its time is up, or with the process that started it.
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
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

#define USAGE                                                                       \
    "usage: crowd [--processes N] [--threads N] [--waking PCT] [--rotate] [--fork]" \
    " [--write DIR] [--breathe] [--seconds N]"
#define NANOSECONDS_PER_SECOND 1000000000L
#define STACK_BYTES (128 * 1024)

typedef struct Plan {
    long processes;
    long threads_each;
    long waking_pct;          // The share of all threads that wakes in a second.
    bool rotate;              // Other threads wake each second, rather than the same ones.
    bool fork;                // A thread that wakes starts a short-lived process.
    const char *write_folder; // A thread that wakes writes a block to a nameless file here.
    bool breathe; // A thread that wakes takes more memory, and every few times gives it back.
    long seconds;
} Plan;

static Plan plan = {.processes = 1, .threads_each = 1, .waking_pct = 2, .seconds = 60};

static long parse_count(const char *text, long minimum, long maximum)
{
    char *end;
    const long count = strtol(text, &end, 10);
    if (end == text || *end != '\0' || count < minimum || count > maximum) {
        errx(1, "'%s' is not a number from %ld to %ld", text, minimum, maximum);
    }
    return count;
}

static void parse_options(int count, char **arguments)
{
    static const struct option options[] = {
        {"processes", required_argument, NULL, 'p'},
        {"threads", required_argument, NULL, 't'},
        {"waking", required_argument, NULL, 'w'},
        {"rotate", no_argument, NULL, 'r'},
        {"fork", no_argument, NULL, 'f'},
        {"write", required_argument, NULL, 'o'},
        {"breathe", no_argument, NULL, 'b'},
        {"seconds", required_argument, NULL, 's'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        switch (option) {
        case 'p':
            plan.processes = parse_count(optarg, 1, 100000);
            break;
        case 't':
            plan.threads_each = parse_count(optarg, 1, 100000);
            break;
        case 'w':
            plan.waking_pct = parse_count(optarg, 0, 100);
            break;
        case 'r':
            plan.rotate = true;
            break;
        case 'f':
            plan.fork = true;
            break;
        case 'o':
            plan.write_folder = optarg;
            break;
        case 'b':
            plan.breathe = true;
            break;
        case 's':
            plan.seconds = parse_count(optarg, 1, 3600);
            break;
        default:
            errx(1, USAGE);
        }
    }
    if (optind != count) {
        errx(1, USAGE);
    }
}

static void die_with(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
        _exit(1);
    }
}

static void run_short_process(void)
{
    const pid_t child = fork();
    if (child < 0) {
        err(1, "fork");
    }
    if (child == 0) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(1);
    }
    waitpid(child, NULL, 0);
}

static void write_block(void)
{
    static const char block[4096];
    const int file = open(plan.write_folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0 || write(file, block, sizeof(block)) < 0) {
        err(1, "%s", plan.write_folder);
    }
    close(file);
}

// Threads differ in how much they take at a time, and for how many seconds in a row.
static void breathe(long index, time_t second)
{
    constexpr size_t MOST_STEPS = 8;
    static thread_local char *memory;
    const size_t step_bytes = (size_t)(1 + index % 4) * 160 * 1024;
    const size_t step = (size_t)(second + index) % (2 + (size_t)index % (MOST_STEPS - 1));
    if (memory == NULL) {
        memory = mmap(NULL, MOST_STEPS * step_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (memory == MAP_FAILED) {
        err(1, "mmap");
    }
    if (step == 0) {
        madvise(memory, MOST_STEPS * step_bytes, MADV_DONTNEED);
    }
    memset(memory + step * step_bytes, 1, step_bytes);
}

// Seconds until the thread first wakes, or -1 for never. The threads are taken in blocks, and one
// of each block wakes in a second. Its place shifts with the block, or only leaders would wake.
static long first_turn(long index, long block_size)
{
    const long turn = (index + index / block_size) % block_size;
    return plan.rotate || turn == 0 ? turn : -1;
}

[[noreturn]] static void live(long index)
{
    const long block_size = plan.waking_pct > 0 ? 100 / plan.waking_pct : 0;
    const long turn = block_size > 0 ? first_turn(index, block_size) : -1;
    if (turn < 0) {
        for (;;) {
            pause();
        }
    }

    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    next.tv_sec += 1 + turn;
    // Spread over the second, so that the threads do not queue for the CPUs.
    next.tv_nsec = index * (NANOSECONDS_PER_SECOND / (plan.processes * plan.threads_each));
    for (;; next.tv_sec += plan.rotate ? block_size : 1) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
        if (plan.write_folder) {
            write_block();
        }
        if (plan.breathe) {
            breathe(index, next.tv_sec);
        }
        if (plan.fork) {
            run_short_process();
        }
    }
}

static void *run_thread(void *index)
{
    live((intptr_t)index);
}

// Starts one member's threads, and says so with a byte on `ready`.
[[noreturn]] static void run_member(long first_index, int ready)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setguardsize(&attributes, 0); // Each guard would count against max_map_count.
    for (intptr_t index = first_index + 1; index < first_index + plan.threads_each; index++) {
        pthread_t thread;
        errno = pthread_create(&thread, &attributes, run_thread, (void *)index);
        if (errno != 0) {
            err(1, "pthread_create");
        }
    }
    if (write(ready, "", 1) != 1) {
        err(1, "write");
    }
    close(ready);
    live(first_index);
}

// Fills `members`, and returns whether all of them are complete.
static bool start_members(pid_t *members)
{
    const pid_t leader = getpid();
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) != 0) {
        err(1, "pipe");
    }
    for (long member = 0; member < plan.processes; member++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for each process.
        members[member] = fork();
        if (members[member] < 0) {
            warn("fork");
            return false;
        }
        if (members[member] == 0) {
            die_with(leader);
            close(ready[0]);
            run_member(member * plan.threads_each, ready[1]);
        }
    }
    close(ready[1]);
    long complete = 0;
    for (char byte; read(ready[0], &byte, 1) == 1;) {
        complete++;
    }
    return complete == plan.processes;
}

// Reaps them too, so that their ids are free for the next crowd.
static void end_members(const pid_t *members)
{
    for (long member = 0; member < plan.processes && members[member] > 0; member++) {
        kill(members[member], SIGKILL);
    }
    while (wait(NULL) > 0) {
    }
}

// Returns false if it was a member that ended, which leaves the crowd smaller than it should be.
static bool wait_for_the_end(void)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    puts("ready");
    fflush(stdout);
    return sigtimedwait(&endings, NULL, &(struct timespec){.tv_sec = plan.seconds}) != SIGCHLD;
}

int main(int count, char **arguments)
{
    die_with(getppid());
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    parse_options(count, arguments);
    pid_t *members = calloc((size_t)plan.processes, sizeof(*members));
    if (!members) {
        err(1, "calloc");
    }
    const bool succeeded = start_members(members) && wait_for_the_end();
    end_members(members);
    free(members);
    return succeeded ? 0 : 1;
}
