#include "collectors/task/taskstats/taskstats_socket.h"

#include "collectors/reading/netlink.h"

#include <errno.h>
#include <linux/taskstats.h>
#include <netlink/genl/ctrl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    REPLIES_BUFFER_BYTES = 256 << 10,
    // Room for 14,000 records or more between two snapshots; only what they fill is allocated.
    RECORDS_BUFFER_BYTES = 16 << 20,
};

struct TaskstatsSocket {
    Netlink *netlink;
    uint16_t family;
    bool has_old_records;
};

// Every request is one command with one attribute, whose value follows this.
typedef struct RequestHead {
    struct genlmsghdr command;
    struct nlattr attribute;
} RequestHead;

typedef struct ThreadRequest {
    RequestHead head;
    int32_t tid;
} ThreadRequest;

typedef struct Reception {
    uint16_t family;
    uint32_t ticks_per_second;
    TaskstatsVisitor visit;
    void *context;
} Reception;

static RequestHead request_head(uint16_t attribute, size_t value_bytes)
{
    return (RequestHead){
        {.cmd = TASKSTATS_CMD_GET, .version = TASKSTATS_GENL_VERSION},
        {.nla_len = (uint16_t)(sizeof(struct nlattr) + value_bytes), .nla_type = attribute},
    };
}

static ThreadRequest thread_request(int32_t tid)
{
    return (ThreadRequest){request_head(TASKSTATS_CMD_ATTR_PID, sizeof tid), tid};
}

static bool find_family(TaskstatsSocket *socket)
{
    const int family = genl_ctrl_resolve(netlink_socket(socket->netlink), TASKSTATS_GENL_NAME);
    socket->family = (uint16_t)family;
    errno = ENOENT;
    return family >= 0;
}

// A request for a thread that has ended is answered with an error, which is no news.
static void visit_message(uint16_t type, Span payload, void *context)
{
    const Reception *reception = context;
    struct genlmsghdr command;
    if (type != reception->family || !netlink_take_header(&payload, &command, sizeof command)) {
        return;
    }
    const Span stats =
        netlink_find(netlink_find(payload, TASKSTATS_TYPE_AGGR_PID), TASKSTATS_TYPE_STATS);
    TaskstatsReply reply;
    if (!taskstats_decode(stats, reception->ticks_per_second, &reply)) {
        return;
    }
    // The last thread of a process that had several comes with the totals of that process.
    const Span totals = netlink_find(payload, TASKSTATS_TYPE_AGGR_TGID);
    if (reply.is_old && totals.bytes != NULL) {
        reply.facts.pid = (int32_t)netlink_u32(netlink_find(totals, TASKSTATS_TYPE_TGID));
        reply.ends_process = true;
    }
    reception->visit(&reply, reception->context);
}

static void note_version(TaskstatsReply *reply, void *socket)
{
    ((TaskstatsSocket *)socket)->has_old_records = reply->is_old;
}

static bool answers(TaskstatsSocket *socket)
{
    const ThreadRequest request = thread_request(getpid());
    Reception reception = {socket->family, .visit = note_version, .context = socket};
    return netlink_ask(socket->netlink, socket->family, NLM_F_ACK, NETLINK_REQUEST(request),
                       visit_message, &reception);
}

TaskstatsSocket *taskstats_open(void)
{
    TaskstatsSocket *socket = NEW(TaskstatsSocket);
    socket->netlink = netlink_open(NETLINK_GENERIC);
    if (socket->netlink == NULL || !find_family(socket) || !answers(socket)) {
        const int error_number = errno;
        taskstats_close(socket);
        errno = error_number;
        return NULL;
    }
    netlink_set_room(socket->netlink, REPLIES_BUFFER_BYTES);
    return socket;
}

// The kernel forgets a listener as soon as a record finds its socket closed.
void taskstats_close(TaskstatsSocket *socket)
{
    if (socket != NULL) {
        netlink_close(socket->netlink);
        free(socket);
    }
}

bool taskstats_has_old_records(const TaskstatsSocket *socket)
{
    return socket->has_old_records;
}

void taskstats_request(TaskstatsSocket *socket, const int32_t tids[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const ThreadRequest request = thread_request(tids[index]);
        netlink_queue(socket->netlink, socket->family, 0, NETLINK_REQUEST(request));
    }
    netlink_send(socket->netlink);
}

bool taskstats_listen(TaskstatsSocket *socket, Span cpus)
{
    netlink_set_room(socket->netlink, RECORDS_BUFFER_BYTES);
    const RequestHead head = request_head(TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus.length + 1);
    Buffer request = {};
    buffer_append(&request, &head, sizeof head);
    buffer_append(&request, cpus.bytes, cpus.length);
    buffer_append_byte(&request, '\0');
    const bool listens =
        netlink_ask(socket->netlink, socket->family, NLM_F_ACK, buffer_span(&request), NULL, NULL);
    buffer_free(&request);
    return listens;
}

void taskstats_receive(TaskstatsSocket *socket, uint32_t ticks_per_second, TaskstatsVisitor visit,
                       void *context)
{
    Reception reception = {socket->family, ticks_per_second, visit, context};
    netlink_drain(socket->netlink, visit_message, &reception);
}

uint64_t taskstats_dropped(const TaskstatsSocket *socket)
{
    return netlink_dropped(socket->netlink);
}
