// Allocates in known ways, from functions that keep no frame pointer.
//   leaking SECONDS ROUNDS_PER_SECOND CHURN BYTES WAY...
// A round takes and frees CHURN short-lived blocks, and then calls each WAY once. All blocks have
// BYTES and the same content. With 0 rounds a second it never rests. It prints "ready", and at the
// end its rounds a second and its rounds for each second of CPU time.
#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#pragma GCC optimize("O2", "omit-frame-pointer", "no-optimize-sibling-calls")
#define APART __attribute__((noipa))
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SHORT_LIVED = 64, CACHED = 2000, MOST_HELD = 1 << 20, MOST_WAYS = 16 };

static size_t bytes;
static double now;
static int handed[2]; // a pipe to another thread

static inline void *used(void *block)
{
    memset(block, 'x', bytes);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

APART static void churn(long count)
{
    static void *blocks[SHORT_LIVED];
    static size_t next;
    for (long turn = 0; turn < count; turn++, next = (next + 1) % SHORT_LIVED) {
        free(blocks[next]);
        blocks[next] = used(malloc(bytes));
    }
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): these leak on purpose.
APART static void leak_malloc(void)
{
    used(malloc(bytes));
}

APART static void leak_more(void)
{
    for (int turn = 0; turn < 3; turn++) {
        used(malloc(bytes));
    }
}

APART static void leak_calloc(void)
{
    used(calloc(bytes / 8, 8));
}

APART static void leak_aligned(void)
{
    used(aligned_alloc(64, bytes));
}

APART static void leak_posix_memalign(void)
{
    void *block = NULL;
    if (posix_memalign(&block, 64, bytes) == 0) {
        used(block);
    }
}

APART static void leak_strdup(void)
{
    static char *text;
    if (text == NULL) {
        text = used(malloc(bytes));
        text[bytes - 1] = '\0';
    }
    used(strdup(text));
}

APART static void leak_realloc(void)
{
    static char *buffer;
    static size_t length;
    char *larger = realloc(buffer, length + bytes);
    if (larger == NULL) {
        abort();
    }
    buffer = larger;
    used(buffer + length);
    length += bytes;
}

// The same call frees three of its four blocks.
APART static void leak_sometimes(void)
{
    static unsigned long calls;
    for (volatile int turn = 0; turn < 4; turn = turn + 1) {
        void *block = used(malloc(bytes));
        if (calls++ % 4 != 0) {
            free(block);
        }
    }
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static inline char *map(size_t length)
{
    return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

APART static void leak_mmap(void)
{
    used(map(bytes));
}

APART static void leak_trimmed_mmap(void)
{
    char *pages = map(3 * bytes);
    munmap(pages, bytes);
    munmap(pages + 2 * bytes, bytes);
    used(pages + bytes);
}

APART static void map_briefly(void)
{
    munmap(used(map(bytes)), bytes);
}

APART static void cache(void)
{
    static void *blocks[CACHED];
    for (size_t index = 0; blocks[CACHED - 1] == NULL; index++) {
        blocks[index] = used(malloc(bytes));
    }
    void *fresh = used(malloc(bytes));
    const size_t evicted = (size_t)random() % CACHED;
    free(blocks[evicted]);
    blocks[evicted] = fresh;
}

APART static void hold_a_second(void)
{
    static struct {
        void *block;
        double since;
    } held[MOST_HELD];
    static size_t taken;
    static size_t freed;
    while (freed < taken &&
           (now - held[freed % MOST_HELD].since > 1 || taken - freed == MOST_HELD)) {
        free(held[freed++ % MOST_HELD].block);
    }
    held[taken % MOST_HELD].block = used(malloc(bytes));
    held[taken++ % MOST_HELD].since = now;
}

APART static void sawtooth(void)
{
    static void **list;
    static double emptied;
    if (now - emptied > 0.7) {
        for (void **next; list != NULL; list = next) {
            next = (void **)*list;
            free((void *)list);
        }
        emptied = now;
    }
    void **block = (void **)used(malloc(bytes));
    *block = (void *)list;
    list = block;
}

APART static void hand_over(void)
{
    void *block = used(malloc(bytes));
    if (write(handed[1], (void *)&block, sizeof block) < 0) {
        abort();
    }
}

// It is handed NULL where it is to leak.
APART static void ask_thread(void)
{
    if (write(handed[1], (void *)&(void *){}, sizeof(void *)) < 0) {
        abort();
    }
}

APART static void *serve(void *)
{
    for (void *block; read(handed[0], (void *)&block, sizeof block) > 0;) {
        if (block == NULL) {
            leak_malloc();
        }
        free(block);
    }
    return NULL;
}

typedef void (*Way)(void);

static Way way_named(const char *name)
{
#define WAY(function)       \
    {                       \
        #function, function \
    }
    static const struct {
        const char *name;
        Way way;
    } ways[] = {
        WAY(leak_malloc),         WAY(leak_more),         WAY(leak_calloc),  WAY(leak_aligned),
        WAY(leak_posix_memalign), WAY(leak_strdup),       WAY(leak_realloc), WAY(leak_sometimes),
        WAY(leak_mmap),           WAY(leak_trimmed_mmap), WAY(map_briefly),  WAY(cache),
        WAY(hold_a_second),       WAY(sawtooth),          WAY(hand_over),    WAY(ask_thread),
    };
    for (size_t index = 0; index < sizeof ways / sizeof ways[0]; index++) {
        if (strcmp(ways[index].name, name) == 0) {
            return ways[index].way;
        }
    }
    fprintf(stderr, "leaking: unknown way '%s'\n", name);
    exit(2);
}

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char *words[])
{
    enum { FIRST_WAY = 5 };
    pthread_t thread;
    if (count < FIRST_WAY || count > FIRST_WAY + MOST_WAYS || pipe(handed) != 0 ||
        pthread_create(&thread, NULL, serve, NULL) != 0) {
        fputs("usage: leaking SECONDS ROUNDS_PER_SECOND CHURN BYTES WAY...\n", stderr);
        return 2;
    }
    const double seconds = strtod(words[1], NULL);
    const double pace = strtod(words[2], NULL);
    const long short_lived = strtol(words[3], NULL, 10);
    bytes = strtoul(words[4], NULL, 10);
    Way ways[MOST_WAYS + 1] = {};
    for (int index = FIRST_WAY; index < count; index++) {
        ways[index - FIRST_WAY] = way_named(words[index]);
    }
    const double start = seconds_on(CLOCK_MONOTONIC);
    double rounds = 0;
    while ((now = seconds_on(CLOCK_MONOTONIC) - start) < seconds) {
        if (pace > 0 && rounds > now * pace) {
            usleep(1000);
            continue;
        }
        churn(short_lived);
        for (const Way *way = ways; *way != NULL; way++) {
            (*way)();
        }
        if (++rounds == 1) {
            puts("ready");
            fflush(stdout);
        }
    }
    printf("%f %f\n", rounds / now, rounds / seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
