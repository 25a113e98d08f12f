#include "base/heap.h"

#include "base/clock.h"
#include "base/span.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_LOCKED_BYTES = 64 << 20,
    LOCK_STEP_BYTES = 256 << 10, // a request past `ulimit -l` is refused whole
    // Free heap is left alone up to this size, or up to this part of what is in use.
    KEPT_SLACK_BYTES = 512 << 10,
    KEPT_SLACK_DIVISOR = 16,
    SLACK_CHECK_SECONDS = 10,
};

static pthread_mutex_t locking = PTHREAD_MUTEX_INITIALIZER;
static const char *locked_start;
static size_t locked_bytes;

// Every refresh frees and allocates the same few large arrays. Kept in one heap, they are used
// again instead of being mapped and faulted in anew.
void heap_tune(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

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
    malloc_trim(0);
    if (locked_start != NULL) {
        lock_what_is_new();
    }
    pthread_mutex_unlock(&locking);
}

// The resident memory that no file backs; 0 if /proc does not say.
static int64_t private_bytes(void)
{
    char text[128];
    const int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    const ssize_t length = read(descriptor, text, sizeof text);
    close(descriptor);
    enum { SIZE, RESIDENT, SHARED, COUNT };
    uint64_t pages[COUNT] = {};
    span_take_numbers(&(Span){text, (size_t)MAX(length, 0)}, pages, COUNT);
    return (int64_t)(pages[RESIDENT] - pages[SHARED]) * sysconf(_SC_PAGESIZE);
}

void heap_trim_if_slack(void)
{
    static int64_t next_check_nanoseconds;
    static int64_t lasting_slack_bytes; // what trimming does not remove: stacks, parts of pages
    const int64_t now = clock_monotonic_nanoseconds();
    if (now < next_check_nanoseconds) {
        return;
    }
    next_check_nanoseconds = now + SLACK_CHECK_SECONDS * NANOSECONDS_PER_SECOND;
    const struct mallinfo2 heap = mallinfo2();
    const int64_t used_bytes = (int64_t)(heap.uordblks + heap.hblkhd);
    const int64_t slack_bytes = MAX(0, private_bytes() - used_bytes);
    if (slack_bytes - lasting_slack_bytes >
        MAX(KEPT_SLACK_BYTES, used_bytes / KEPT_SLACK_DIVISOR)) {
        heap_trim();
        lasting_slack_bytes = MAX(0, private_bytes() - used_bytes);
    } else {
        lasting_slack_bytes = MIN(lasting_slack_bytes, slack_bytes);
    }
}
