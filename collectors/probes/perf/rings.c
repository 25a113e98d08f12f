#include "collectors/probes/perf/rings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

// A sample with its stack takes some 16 KiB, so 4 MiB lasts 250 ms at 999 Hz. Every user may lock
// 512 KiB for each CPU, and more within RLIMIT_MEMLOCK.
enum {
    LARGEST_RING_BYTES = 4 << 20,
    USUAL_RING_BYTES = 512 << 10,
    SMALLEST_RING_BYTES = 128 << 10,
    ALL_RINGS_BYTES = 8 << 20,
    LONGEST_WAKEUP_BYTES = 256 << 10,
};

// i386 would align its numbers to 4 bytes, which is too little for an atomic access.
typedef struct perf_event_mmap_page ControlPage __attribute__((aligned(8)));

typedef struct PerfRing {
    // A ring belongs to an event that does nothing: that of a thread hangs up when it exits.
    int owner;
    ControlPage *control;     // NULL for a CPU with no events
    uint64_t head;            // where the records end that are being drained
    int64_t next_nanoseconds; // of its oldest record; INT64_MAX with none
} PerfRing;

struct PerfRings {
    int poller;
    size_t page_bytes;
    size_t ring_bytes;
    bool wakes_at_once;
    size_t count;
    char joined[UINT16_MAX]; // for a record that runs over the end of its ring
    PerfRing items[];
};

void perf_rings_prepare(struct perf_event_attr *attributes)
{
    attributes->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attributes->sample_id_all = true;
    attributes->use_clockid = true;
    attributes->clockid = CLOCK_MONOTONIC;
}

static bool map_ring(PerfRings *rings, int cpu)
{
    const size_t wakeup_bytes = MIN(rings->ring_bytes / 4, (size_t)LONGEST_WAKEUP_BYTES);
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = true,
        .exclude_kernel = true,
        .watermark = true,
        .wakeup_watermark = rings->wakes_at_once ? 1 : (uint32_t)wakeup_bytes,
    };
    perf_rings_prepare(&attributes);
    const int owner = perf_open(attributes, 0, cpu);
    if (owner < 0) {
        return false;
    }
    void *memory = mmap(NULL, rings->page_bytes + rings->ring_bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED, owner, 0);
    if (memory == MAP_FAILED) {
        const int error_number = errno;
        close(owner);
        errno = error_number;
        return false;
    }
    rings->items[cpu] = (PerfRing){owner, memory};
    return epoll_ctl(rings->poller, EPOLL_CTL_ADD, owner, &(struct epoll_event){EPOLLIN}) == 0;
}

static void unmap_rings(PerfRings *rings)
{
    for (PerfRing *ring = rings->items; ring < rings->items + rings->count; ring++) {
        if (ring->control != NULL) {
            munmap(ring->control, rings->page_bytes + rings->ring_bytes);
            close(ring->owner);
            ring->control = NULL;
        }
    }
}

static bool map_rings(PerfRings *rings, const PerfEvents *events)
{
    for (size_t index = 0; index < events->all.count; index++) {
        const int cpu = events->all.items[index].cpu;
        if (rings->items[cpu].control == NULL && !map_ring(rings, cpu)) {
            return false;
        }
    }
    return true;
}

static bool connect_events(PerfRings *rings, const PerfEvents *events, Error *error)
{
    while (!map_rings(rings, events)) {
        if (errno != EPERM && errno != ENOMEM) {
            return fail(error, "cannot map the sample buffers: %m");
        }
        if (rings->ring_bytes == SMALLEST_RING_BYTES) {
            return fail(error, "the sample buffers need more locked memory than "
                               "kernel.perf_event_mlock_kb and ulimit -l allow");
        }
        unmap_rings(rings);
        rings->ring_bytes /= 2;
    }
    for (size_t index = 0; index < events->all.count; index++) {
        const PerfEvent *event = &events->all.items[index];
        if (ioctl(event->descriptor, PERF_EVENT_IOC_SET_OUTPUT, rings->items[event->cpu].owner) !=
                0 &&
            errno != ENODEV) { // Its thread has exited.
            return fail(error, "cannot connect the sample buffers: %m");
        }
    }
    return true;
}

PerfRings *perf_rings_open(const PerfEvents *events, Error *error)
{
    const size_t count = (size_t)perf_cpu_count();
    PerfRings *rings = allocate_zeroed(1, sizeof(PerfRings) + count * sizeof(PerfRing));
    rings->poller = epoll_create1(EPOLL_CLOEXEC);
    rings->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    rings->count = count;
    rings->wakes_at_once = events->wakes_at_once;
    rings->ring_bytes = events->has_small_records ? SMALLEST_RING_BYTES : LARGEST_RING_BYTES;
    while (rings->ring_bytes > USUAL_RING_BYTES && rings->ring_bytes * count > ALL_RINGS_BYTES) {
        rings->ring_bytes /= 2;
    }
    if (!connect_events(rings, events, error)) {
        perf_rings_close(rings);
        return NULL;
    }
    return rings;
}

bool perf_rings_enlarge(PerfRings *rings, const PerfEvents *events, Error *error)
{
    unmap_rings(rings);
    rings->ring_bytes = MIN(rings->ring_bytes * 4, (size_t)LARGEST_RING_BYTES);
    return connect_events(rings, events, error);
}

void perf_rings_close(PerfRings *rings)
{
    if (rings != NULL) {
        unmap_rings(rings);
        close(rings->poller);
        free(rings);
    }
}

int perf_rings_descriptor(const PerfRings *rings)
{
    return rings->poller;
}

// Records are aligned to 8 bytes, so neither a header nor a number runs over the end.
static const void *bytes_at(const PerfRings *rings, const PerfRing *ring, uint64_t position)
{
    return (const char *)ring->control + rings->page_bytes + (position & (rings->ring_bytes - 1));
}

static int64_t time_at(const PerfRings *rings, const PerfRing *ring, uint64_t position)
{
    const struct perf_event_header *header = bytes_at(rings, ring, position);
    position +=
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(PerfStamp);
    return *(const int64_t *)bytes_at(rings, ring, position + offsetof(PerfStamp, nanoseconds));
}

static void look_at_next(const PerfRings *rings, PerfRing *ring)
{
    const bool is_empty = ring->control == NULL || ring->control->data_tail >= ring->head;
    ring->next_nanoseconds = is_empty ? INT64_MAX : time_at(rings, ring, ring->control->data_tail);
}

// Takes in what the kernel has added to the ring, and returns the time of the newest of it.
static int64_t look_at_all(const PerfRings *rings, PerfRing *ring)
{
    int64_t newest = INT64_MIN;
    if (ring->control != NULL) {
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t position = ring->control->data_tail; position < ring->head;) {
            newest = time_at(rings, ring, position);
            position += ((const struct perf_event_header *)bytes_at(rings, ring, position))->size;
        }
    }
    look_at_next(rings, ring);
    return newest;
}

static void hand_over(PerfRings *rings, PerfRing *ring, PerfRecordHandler handle, void *context)
{
    const uint64_t tail = ring->control->data_tail;
    const struct perf_event_header *header = bytes_at(rings, ring, tail);
    Span body = {bytes_at(rings, ring, tail + sizeof *header), header->size - sizeof *header};
    const size_t before_end =
        rings->ring_bytes - (size_t)((tail + sizeof *header) & (rings->ring_bytes - 1));
    if (body.length > before_end) {
        memcpy(rings->joined, body.bytes, before_end);
        memcpy(rings->joined + before_end, bytes_at(rings, ring, 0), body.length - before_end);
        body.bytes = rings->joined;
    }
    handle(context, header, body);
    __atomic_store_n(&ring->control->data_tail, tail + header->size, __ATOMIC_RELEASE);
}

void perf_rings_drain(PerfRings *rings, PerfRecordHandler handle, void *context)
{
    // What led to a record of the first look is in its own ring by the second. Later records wait.
    PerfRing *past = rings->items + rings->count;
    int64_t limit = INT64_MIN;
    for (PerfRing *ring = rings->items; ring < past; ring++) {
        const int64_t newest = look_at_all(rings, ring);
        limit = newest > limit ? newest : limit;
    }
    for (PerfRing *ring = rings->items; ring < past; ring++) {
        look_at_all(rings, ring);
    }
    for (;;) {
        PerfRing *oldest = rings->items;
        for (PerfRing *ring = rings->items; ring < past; ring++) {
            oldest = ring->next_nanoseconds < oldest->next_nanoseconds ? ring : oldest;
        }
        if (oldest->next_nanoseconds > limit) {
            return;
        }
        hand_over(rings, oldest, handle, context);
        look_at_next(rings, oldest);
    }
}
