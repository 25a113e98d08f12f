#include "base/heap.h"

#include "base/clock.h"

#include <malloc.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_LOCKED_BYTES = 64 << 20,
    LOCK_STEP_BYTES = 256 << 10, // a request past `ulimit -l` is refused whole
    KEPT_SLACK_BYTES = 8 << 20,
    SLACK_CHECK_SECONDS = 30,
};

static pthread_mutex_t locking = PTHREAD_MUTEX_INITIALIZER;
static const char *locked_start;
static size_t locked_bytes;

#ifdef __GLIBC__

// Every refresh frees and allocates the same few large arrays. Kept in one heap, they are used
// again instead of being mapped and faulted in anew.
void heap_tune(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static void give_back_slack(void)
{
    malloc_trim(0);
}

static size_t slack_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    return mallinfo2().fordblks;
#else
    return (unsigned)mallinfo().fordblks;
#endif
}

#else // musl's allocator has no settings, and gives back what is free by itself.

void heap_tune(void)
{
}

static void give_back_slack(void)
{
}

static size_t slack_bytes(void)
{
    return 0;
}

#endif

static void lock_what_is_new(void)
{
    const size_t heap_bytes = (size_t)((const char *)sbrk(0) - locked_start);
    const size_t wanted_bytes = MIN(heap_bytes, (size_t)MAX_LOCKED_BYTES);
    locked_bytes = MIN(locked_bytes, wanted_bytes);
    while (locked_bytes < wanted_bytes) {
        const size_t step_bytes = MIN(wanted_bytes - locked_bytes, (size_t)LOCK_STEP_BYTES);
        if (mlock2(locked_start + locked_bytes, step_bytes, MLOCK_ONFAULT) != 0) {
            break;
        }
        locked_bytes += step_bytes;
    }
}

void heap_keep_resident(const char *start)
{
    pthread_mutex_lock(&locking);
    locked_start = start;
    lock_what_is_new();
    pthread_mutex_unlock(&locking);
}

void heap_trim(void)
{
    pthread_mutex_lock(&locking);
    munlock(locked_start, locked_bytes);
    locked_bytes = 0;
    give_back_slack();
    if (locked_start != NULL) {
        lock_what_is_new();
    }
    pthread_mutex_unlock(&locking);
}

void heap_trim_if_slack(void)
{
    static int64_t next_check_nanoseconds;
    const int64_t now = clock_monotonic_nanoseconds();
    if (now >= next_check_nanoseconds) {
        next_check_nanoseconds = now + SLACK_CHECK_SECONDS * NANOSECONDS_PER_SECOND;
        if (slack_bytes() > KEPT_SLACK_BYTES) {
            heap_trim();
        }
    }
}
