#include "collectors/probes/runtimes/captures/captures.h"

#include "base/clock.h"
#include "base/stat_line.h"
#include "collectors/bpf/loader.h"
#include "collectors/probes/proc.h"
#include "collectors/probes/runtimes/captures/layout.h"
#include "collectors/probes/runtimes/captures/sampled.skel.h"
#include "collectors/probes/runtimes/hosted.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/ioctl.h>

enum { MOST_QUEUED_BYTES = 64 << 20 };

// A sample may be lost after its capture was sent.
static const int64_t longest_stay_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

typedef struct QueuedCapture QueuedCapture;

struct QueuedCapture {
    QueuedCapture *later;
    size_t bytes;
    CaptureHead head; // and the frames after it
};

typedef struct CaptureQueue {
    uint32_t tid;
    QueuedCapture *oldest;
    QueuedCapture *newest;
} CaptureQueue;

struct Captures {
    struct sampled_bpf *program; // NULL where it is a probe's own
    struct ring_buffer *ring;
    int interpreters;
    KeyMap queues; // by tid; none is empty
    size_t queued_bytes;
    QueuedCapture *taken;
    int64_t sweep_nanoseconds;
};

static int enqueue(void *context, void *record, size_t bytes)
{
    Captures *captures = context;
    if (bytes < sizeof(CaptureHead) || captures->queued_bytes > MOST_QUEUED_BYTES) {
        return 0;
    }
    QueuedCapture *capture = allocate(offsetof(QueuedCapture, head) + bytes);
    *capture = (QueuedCapture){.bytes = bytes};
    memcpy((char *)capture + offsetof(QueuedCapture, head), record, bytes);
    CaptureQueue *queue =
        key_map_get_or_add(&captures->queues, (Key){capture->head.tid}, sizeof *queue);
    *(queue->newest != NULL ? &queue->newest->later : &queue->oldest) = capture;
    queue->newest = capture;
    queue->tid = capture->head.tid;
    captures->queued_bytes += bytes;
    return 0;
}

// Moves the thread's oldest to `taken`, unless it is later than that.
static bool take_oldest(Captures *captures, uint32_t tid, int64_t latest_nanoseconds)
{
    CaptureQueue *queue = key_map_get(&captures->queues, (Key){tid});
    if (queue == NULL || (int64_t)queue->oldest->head.nanoseconds > latest_nanoseconds) {
        return false;
    }
    free(captures->taken);
    captures->taken = queue->oldest;
    captures->queued_bytes -= queue->oldest->bytes;
    queue->oldest = queue->oldest->later;
    if (queue->oldest == NULL) {
        free(key_map_remove(&captures->queues, (Key){tid}));
    }
    return true;
}

static void forget_until(Captures *captures, int64_t nanoseconds)
{
    PidList tids = {};
    size_t cursor = 0;
    for (const CaptureQueue *queue; (queue = key_map_next(&captures->queues, &cursor)) != NULL;) {
        ARRAY_PUSH(&tids, (pid_t)queue->tid);
    }
    for (size_t index = 0; index < tids.count;) {
        index += !take_oldest(captures, (uint32_t)tids.items[index], nanoseconds);
    }
    free(tids.items);
}

void captures_size_maps(struct bpf_object *object)
{
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "frame_walks"),
                             (uint32_t)libbpf_num_possible_cpus());
}

Captures *captures_open(const struct bpf_object *object)
{
    Captures *captures = NEW(Captures);
    captures->interpreters = bpf_object__find_map_fd_by_name(object, "interpreters");
    captures->ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "captures"), enqueue,
                                      captures, NULL);
    if (captures->ring == NULL) {
        free(captures);
        return NULL;
    }
    return captures;
}

Captures *captures_load(void)
{
    if (!bpf_check(&(Error){})) {
        return NULL;
    }
    struct sampled_bpf *program = allocation_checked(sampled_bpf__open());
    captures_size_maps(program->obj);
    Captures *captures =
        bpf_load(program->skeleton, &(Error){}) ? captures_open(program->obj) : NULL;
    if (captures == NULL) {
        sampled_bpf__destroy(program);
        return NULL;
    }
    captures->program = program;
    return captures;
}

bool captures_attach(const Captures *captures, const PerfEvents *events)
{
    const int program = bpf_program__fd(captures->program->progs.take_frames);
    bool is_attached = false;
    for (size_t index = 0; index < events->all.count; index++) {
        is_attached |=
            ioctl(events->all.items[index].descriptor, PERF_EVENT_IOC_SET_BPF, program) == 0;
    }
    return is_attached;
}

void captures_free(Captures *captures)
{
    if (captures == NULL) {
        return;
    }
    forget_until(captures, INT64_MAX);
    key_map_free(&captures->queues, NULL);
    free(captures->taken);
    ring_buffer__free(captures->ring);
    sampled_bpf__destroy(captures->program);
    free(captures);
}

int captures_descriptor(const Captures *captures)
{
    return ring_buffer__epoll_fd(captures->ring);
}

static bool read_program_key(pid_t pid, ProgramKey *key)
{
    Buffer text = {};
    process_file_read(process_living_id(pid), "stat", &text);
    uint64_t numbers[3] = {};
    stat_line_number(buffer_span(&text), STAT_LINE_CODE_START, &numbers[0]);
    stat_line_number(buffer_span(&text), STAT_LINE_CODE_END, &numbers[1]);
    stat_line_number(buffer_span(&text), STAT_LINE_STACK_START, &numbers[2]);
    buffer_free(&text);
    *key = (ProgramKey){numbers[0], numbers[1], numbers[2]};
    return key->stack_start != 0;
}

void captures_announce(Captures *captures, Symbolizer *symbolizer, pid_t pid)
{
    const InterpreterView *view = runtimes_new_view(symbolizer, pid);
    ProgramKey key;
    if (view != NULL && read_program_key(pid, &key)) {
        bpf_map_update_elem(captures->interpreters, &key, view, BPF_ANY);
    }
}

void captures_pump(Captures *captures)
{
    const int64_t now = clock_monotonic_nanoseconds();
    if (now >= captures->sweep_nanoseconds) {
        forget_until(captures, captures->sweep_nanoseconds - 2 * longest_stay_nanoseconds);
        captures->sweep_nanoseconds = now + longest_stay_nanoseconds;
    }
    ring_buffer__consume(captures->ring);
}

Span captures_take(Captures *captures, PerfStamp event, int64_t tolerance_nanoseconds)
{
    ring_buffer__consume(captures->ring);
    while (take_oldest(captures, (uint32_t)event.tid, event.nanoseconds + tolerance_nanoseconds)) {
        const QueuedCapture *capture = captures->taken;
        if ((int64_t)capture->head.nanoseconds >= event.nanoseconds - tolerance_nanoseconds) {
            return (Span){(const char *)&capture->head, capture->bytes};
        }
    }
    return (Span){};
}
