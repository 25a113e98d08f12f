// A libFuzzer target for the decoders of rtnetlink, sock_diag and taskstats. It stands in for the
// kernel, so no socket is opened.
//
// An input is a byte that chooses the decoder, and datagrams that each follow a 16-bit length. An
// empty one means that none is waiting.
// Reaches: visit_link visit_counters visit_qdisc diag_fill tcp_info_bytes taskstats_decode
#include "base/clock.h"
#include "collectors/collector.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/task/taskstats/taskstats_socket.h"
#include "tables/task.h"
#include "tests/fuzz/target.h"

#include <errno.h>
#include <limits.h>
#include <netlink/genl/ctrl.h>
#include <netlink/msg.h>
#include <sanitizer/asan_interface.h>
#include <sys/param.h>

enum { DECODER_LINKS, DECODER_SOCKETS, DECODER_TASKSTATS, DECODER_COUNT };
enum { SNAPSHOTS = 3, TASKSTATS_FAMILY = 30, TICKS_PER_SECOND = 100 };

extern const Collector links_collector, sockets_collector, traffic_collector;

static Span unsent;
static uint32_t last_sequence;

// The headers name their parameters in ways of their own.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int nl_connect(struct nl_sock *socket, int protocol)
{
    (void)socket, (void)protocol;
    return 0;
}

int genl_ctrl_resolve(struct nl_sock *socket, const char *name)
{
    (void)socket, (void)name;
    return TASKSTATS_FAMILY;
}

int nl_socket_add_memberships(struct nl_sock *socket, int group, ...)
{
    (void)socket, (void)group;
    return 0;
}

int nl_socket_add_membership(struct nl_sock *socket, int group)
{
    return nl_socket_add_memberships(socket, group, 0);
}

int nl_send_auto(struct nl_sock *socket, struct nl_msg *request)
{
    nl_complete_msg(socket, request);
    last_sequence = nlmsg_hdr(request)->nlmsg_seq;
    return 0;
}

static Span take_bytes(size_t count)
{
    const Span taken = {unsent.bytes, MIN(count, unsent.length)};
    unsent = (Span){unsent.bytes + taken.length, unsent.length - taken.length};
    return taken;
}

// The rest of the buffer is poisoned, so that a read past the datagram's end is seen.
ssize_t recvmsg([[maybe_unused]] int descriptor, struct msghdr *message, int)
{
    void *buffer = message->msg_iov[0].iov_base;
    const size_t capacity = message->msg_iov[0].iov_len;
    uint16_t length = 0;
    const Span prefix = take_bytes(sizeof length);
    memcpy(&length, prefix.bytes, prefix.length);
    const Span datagram = take_bytes(length);
    if (datagram.length == 0) {
        errno = EAGAIN;
        return -1;
    }
    const size_t copied = MIN(datagram.length, capacity);
    ASAN_UNPOISON_MEMORY_REGION(buffer, capacity);
    memcpy(buffer, datagram.bytes, copied);
    if (copied >= sizeof(struct nlmsghdr)) {
        ((struct nlmsghdr *)buffer)->nlmsg_seq = last_sequence;
    }
    ASAN_POISON_MEMORY_REGION((char *)buffer + copied, capacity - copied);
    message->msg_flags = copied < datagram.length ? MSG_TRUNC : 0;
    return (ssize_t)copied;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void run_collectors(const Collector *const collectors[], void *states[], size_t count)
{
    KernelFiles *files = kernel_files_open("."); // It has no proc.
    Sample *sample = NULL;
    const Snapshot *previous = NULL;
    for (int64_t second = 1; second <= SNAPSHOTS; second++) {
        const Moment moment = {.uptime_nanoseconds = second * NANOSECONDS_PER_SECOND,
                               .ticks_per_second = TICKS_PER_SECOND};
        Draft *draft = draft_new(previous, &moment);
        draft_begin(draft, &process_table);
        Supplement supplement = {};
        Collection collection = {draft,
                                 previous,
                                 &moment,
                                 &(Wants){.details = UINT_MAX},
                                 files,
                                 .supplement = &supplement,
                                 .notes = &(Notes){},
                                 .is_live = true};
        for (size_t index = 0; index < count; index++) {
            collectors[index]->collect(states[index], &collection);
        }
        supplement_free(&supplement);
        snapshot_release(previous);
        previous = draft_finish(draft);
        sample = sample_replace(sample, previous);
        evaluate_everything(sample);
    }
    sample_free(sample);
    snapshot_release(previous);
    kernel_files_close(files);
    for (size_t index = 0; index < count; index++) {
        collectors[index]->close(states[index]);
    }
}

static void ignore(TaskstatsReply *reply, void *context)
{
    (void)reply, (void)context;
}

static void receive_taskstats(void)
{
    TaskstatsSocket *socket = taskstats_open();
    while (socket != NULL && unsent.length > 0) {
        taskstats_receive(socket, TICKS_PER_SECOND, ignore, NULL);
    }
    taskstats_close(socket);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    unsent = (Span){(const char *)data + 1, size - 1};
    last_sequence = 0;
    switch (data[0] % DECODER_COUNT) {
    case DECODER_LINKS:
        run_collectors((const Collector *[]){&links_collector}, (void *[]){links_collector.open()},
                       1);
        break;
    case DECODER_SOCKETS:
        run_collectors((const Collector *[]){&sockets_collector, &traffic_collector},
                       (void *[]){sockets_collector.open(), traffic_collector.open()}, 2);
        break;
    default:
        receive_taskstats();
    }
    return 0;
}
