#include "collectors/task/taskstats/taskstats_socket.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <linux/taskstats.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    // A record holds the thread's struct and at times its process's: 1,400 bytes in version 17.
    MESSAGE_BYTES = 4096,
    REPLIES_BUFFER_BYTES = 256 << 10,
    // Room for about 14,000 records between two snapshots; only what they fill is allocated.
    RECORDS_BUFFER_BYTES = 16 << 20,
};

struct TaskstatsSocket {
    struct nl_sock *netlink;
    int descriptor;
    uint16_t family;
    int last_error;
    size_t received;
    size_t next;
    bool is_drained;
    struct mmsghdr headers[TASKSTATS_BATCH];
    struct iovec vectors[TASKSTATS_BATCH];
    char (*messages)[MESSAGE_BYTES];
};

typedef struct Request {
    struct nlmsghdr header;
    struct genlmsghdr command;
    struct nlattr attribute;
    int32_t tid;
} Request;

static void set_buffer(const TaskstatsSocket *socket, int bytes)
{
    setsockopt(socket->descriptor, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes);
}

static bool connect_to_family(TaskstatsSocket *socket)
{
    socket->netlink = nl_socket_alloc();
    if (socket->netlink == NULL || genl_connect(socket->netlink) < 0) {
        return false;
    }
    const int family = genl_ctrl_resolve(socket->netlink, TASKSTATS_GENL_NAME);
    socket->family = (uint16_t)family;
    socket->descriptor = nl_socket_get_fd(socket->netlink);
    errno = ENOENT;
    return family >= 0;
}

static bool answers(TaskstatsSocket *socket)
{
    const int32_t own = getpid();
    TaskstatsReply reply;
    if (!taskstats_request(socket, &own, 1)) {
        return false;
    }
    bool answered = false;
    while (taskstats_receive(socket, 1, &reply)) {
        answered = true;
    }
    errno = socket->last_error != 0 ? socket->last_error : EPROTO;
    return answered;
}

TaskstatsSocket *taskstats_open(void)
{
    TaskstatsSocket *socket = NEW(TaskstatsSocket);
    socket->messages = reallocate(NULL, TASKSTATS_BATCH, MESSAGE_BYTES);
    for (size_t index = 0; index < TASKSTATS_BATCH; index++) {
        socket->vectors[index] = (struct iovec){socket->messages[index], MESSAGE_BYTES};
        socket->headers[index].msg_hdr.msg_iov = &socket->vectors[index];
        socket->headers[index].msg_hdr.msg_iovlen = 1;
    }
    if (!connect_to_family(socket) || !answers(socket)) {
        const int error_number = errno;
        taskstats_close(socket);
        errno = error_number;
        return NULL;
    }
    set_buffer(socket, REPLIES_BUFFER_BYTES);
    return socket;
}

// The kernel forgets a listener as soon as a record finds its socket closed.
void taskstats_close(TaskstatsSocket *socket)
{
    if (socket != NULL) {
        nl_socket_free(socket->netlink);
        free(socket->messages);
        free(socket);
    }
}

bool taskstats_request(TaskstatsSocket *socket, const int32_t tids[], size_t count)
{
    Request requests[TASKSTATS_BATCH];
    for (size_t index = 0; index < count; index++) {
        requests[index] = (Request){
            {.nlmsg_len = sizeof(Request),
             .nlmsg_type = socket->family,
             .nlmsg_flags = NLM_F_REQUEST},
            {.cmd = TASKSTATS_CMD_GET, .version = TASKSTATS_GENL_VERSION},
            {.nla_len = sizeof(struct nlattr) + sizeof(int32_t),
             .nla_type = TASKSTATS_CMD_ATTR_PID},
            tids[index],
        };
    }
    return nl_sendto(socket->netlink, requests, count * sizeof(Request)) >= 0;
}

bool taskstats_listen(TaskstatsSocket *socket, const char *cpus)
{
    set_buffer(socket, RECORDS_BUFFER_BYTES);
    nl_socket_disable_seq_check(socket->netlink);
    struct nl_msg *message = nlmsg_alloc();
    if (message == NULL) {
        return false;
    }
    genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, socket->family, 0, 0, TASKSTATS_CMD_GET,
                TASKSTATS_GENL_VERSION);
    nla_put_string(message, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus);
    return nl_send_sync(socket->netlink, message) >= 0; // Frees the message.
}

static bool decode_message(TaskstatsSocket *socket, size_t index, uint32_t ticks_per_second,
                           TaskstatsReply *reply)
{
    struct nlmsghdr *header = (struct nlmsghdr *)socket->messages[index];
    if (!nlmsg_ok(header, (int)socket->headers[index].msg_len)) {
        return false;
    }
    if (header->nlmsg_type == NLMSG_ERROR && nlmsg_valid_hdr(header, sizeof(struct nlmsgerr))) {
        socket->last_error = -((const struct nlmsgerr *)nlmsg_data(header))->error;
    }
    if (header->nlmsg_type != socket->family) {
        return false;
    }
    const struct nlattr *thread = nlmsg_find_attr(header, GENL_HDRLEN, TASKSTATS_TYPE_AGGR_PID);
    const struct nlattr *stats =
        thread != NULL ? nla_find(nla_data(thread), nla_len(thread), TASKSTATS_TYPE_STATS) : NULL;
    return stats != NULL && taskstats_decode((Span){nla_data(stats), (size_t)nla_len(stats)},
                                             ticks_per_second, reply);
}

// A batch that is not full has emptied the queue, which spares a call to find that out.
static bool receive_batch(TaskstatsSocket *socket)
{
    int count = 0;
    do {
        count = socket->is_drained ? 0
                                   : recvmmsg(socket->descriptor, socket->headers, TASKSTATS_BATCH,
                                              MSG_DONTWAIT, NULL);
    } while (count < 0 && errno == ENOBUFS);
    socket->next = 0;
    socket->received = count > 0 ? (size_t)count : 0;
    socket->is_drained = count > 0 && count < TASKSTATS_BATCH;
    return count > 0;
}

bool taskstats_receive(TaskstatsSocket *socket, uint32_t ticks_per_second, TaskstatsReply *reply)
{
    while (socket->next < socket->received || receive_batch(socket)) {
        if (decode_message(socket, socket->next++, ticks_per_second, reply)) {
            return true;
        }
    }
    return false;
}

uint64_t taskstats_dropped(const TaskstatsSocket *socket)
{
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    socklen_t bytes = sizeof memory;
    getsockopt(socket->descriptor, SOL_SOCKET, SO_MEMINFO, memory, &bytes);
    return memory[SK_MEMINFO_DROPS];
}
