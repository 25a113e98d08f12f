// Fires markers and calls functions, in numbers and at intervals that are known.
//
//   marked SCENE [COUNT] [wait]
//
// With "wait", it says "ready" and reads a byte first. The notes are written here, so that no
// SystemTap header is needed and their arguments can take any form.
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOTE(name, semaphore, arguments)                    \
    "990: nop\n"                                            \
    ".pushsection .note.stapsdt, \"\", \"note\"\n"          \
    ".balign 4\n"                                           \
    ".4byte 992f - 991f, 994f - 993f, 3\n"                  \
    "991: .asciz \"stapsdt\"\n"                             \
    "992: .balign 4\n"                                      \
    "993: .dc.a 990b, 0, " semaphore "\n"                   \
    ".asciz \"marked\", \"" #name "\", \"" arguments "\"\n" \
    "994: .balign 4\n"                                      \
    ".popsection\n"

#define MARK(name, id, text) \
    __asm__ volatile(NOTE(name, "0", "-8@%0 8@%1")::"nor"((long)(id)), "r"(text) : "memory")

__attribute__((used, section(".probes"))) static volatile unsigned short guarded_semaphore;
__attribute__((used)) static long numbers[] = {10, 11, 12, 13};

static long count = 1;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void sleep_ms(long milliseconds)
{
    nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

__attribute__((noinline)) static void begin(long id, const char *text)
{
    MARK(work__start, id, text);
}

__attribute__((noinline)) static void end(long id)
{
    MARK(work__done, id, "done");
}

// It prints how long the event took by its own clock, from the inside and from the outside.
static void work(long milliseconds, const char *text)
{
    char copy[32];
    snprintf(copy, sizeof copy, "%s", text);
    const double before = now_ms();
    begin(0, copy);
    const double started = now_ms();
    memset(copy, '?', sizeof copy - 1);
    sleep_ms(milliseconds);
    const double finished = now_ms();
    end(0);
    printf("%s %f %f\n", text, finished - started, now_ms() - before);
}

static void *work_slowly(void *unused)
{
    pthread_setname_np(pthread_self(), "slow");
    for (long index = 0; index < count; index++) {
        work(20, "slow");
    }
    return unused;
}

static void in_thread(void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

static void peaks(void)
{
    for (long index = 0; index < 5 * count; index++) {
        work(2, "quick");
    }
    in_thread(work_slowly);
}

static void burst(void)
{
    const double before = now_ms();
    for (long index = 0; index < count; index++) {
        begin(index, "burst");
        end(index);
    }
    printf("%f\n", now_ms() - before);
    fflush(stdout);
}

// A child and a grandchild do the work too.
static void family(void)
{
    for (int generation = 0; generation < 2 && fork() == 0; generation++) {
    }
    burst();
    wait(NULL);
}

static void *burst_when_told(void *unused)
{
    getchar();
    burst();
    return unused;
}

// The main thread leaves the work to another.
static void orphaned(void)
{
    pthread_create(&(pthread_t){}, NULL, burst_when_told, NULL);
    pthread_exit(NULL);
}

static void *pair_once(void *unused)
{
    begin(0, "once");
    end(0);
    return unused;
}

static void threads(void)
{
    for (long index = 0; index < count; index++) {
        in_thread(pair_once);
    }
}

static void abandoned(void)
{
    end(-1);
    for (long index = 0; index < count; index++) {
        begin(index, "abandoned");
    }
    sleep_ms(200);
    begin(-2, "finished");
    end(-2);
    if (count > 100) {
        end(0);
    }
}

static void *end_second(void *unused)
{
    end(2);
    return unused;
}

// The first ends before the second, which is far shorter; a third ends in another thread.
static void overlap(void)
{
    begin(0, "long");
    sleep_ms(200);
    begin(1, "short");
    end(0);
    end(1);
    begin(2, "handed over");
    in_thread(end_second);
}

static void guarded(void)
{
    for (long index = 0; index < count && guarded_semaphore > 0; index++) {
        __asm__ volatile(NOTE(guarded__start, "guarded_semaphore", ""));
        end(0);
    }
    printf("%d\n", guarded_semaphore);
}

// Arguments that libbpf 1.1 refuses.
static void awkward(void)
{
#ifdef __x86_64__
    for (long index = 0; index < (long)(sizeof numbers / sizeof numbers[0]); index++) {
        __asm__ volatile(NOTE(awkward__start, "0", "-8@(%0,%1,8) -8@numbers(%%rip)")::"r"(numbers),
                         "r"(index));
        end(numbers[index]);
    }
#endif
}

static jmp_buf escape;

// NOLINTNEXTLINE(misc-no-recursion): the depth is what is tested.
__attribute__((noinline, used)) static void descend(const char *text, long depth)
{
    if (depth < 0) {
        longjmp(escape, 1);
    }
    if (depth > 1) {
        descend(text, depth - 1);
    }
    sleep_ms(1);
}

static void calls(void)
{
    if (setjmp(escape) == 0) {
        descend("escapes", -1);
    }
    char text[] = "returns";
    descend(text, count);
}

int main(int word_count, char *words[])
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"peaks", peaks},       {"burst", burst},         {"family", family},
        {"threads", threads},   {"abandoned", abandoned}, {"overlap", overlap},
        {"guarded", guarded},   {"awkward", awkward},     {"calls", calls},
        {"orphaned", orphaned},
    };
    count = word_count > 2 ? strtol(words[2], NULL, 10) : 1;
    if (word_count > 3) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    for (size_t index = 0; word_count > 1 && index < sizeof scenes / sizeof scenes[0]; index++) {
        if (strcmp(words[1], scenes[index].name) == 0) {
            scenes[index].play();
            return 0;
        }
    }
    return 2;
}
