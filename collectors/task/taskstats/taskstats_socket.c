#include "collectors/task/taskstats/taskstats_socket.h"

#include "base/buffer.h"
#include "collectors/reading/netlink.h"

#include <errno.h>
#include <linux/taskstats.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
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

typedef struct Reception {
    uint16_t family;
    uint32_t ticks_per_second;
    TaskstatsVisitor visit;
    void *context;
} Reception;

static struct nl_msg *new_request(const TaskstatsSocket *socket, int attribute, const void *value,
                                  size_t bytes)
{
    const struct genlmsghdr command = {.cmd = TASKSTATS_CMD_GET, .version = TASKSTATS_GENL_VERSION};
    struct nl_msg *request = netlink_request(socket->family, 0, &command, sizeof command);
    nla_put(request, attribute, (int)bytes, value);
    return request;
}

static struct nl_msg *thread_request(const TaskstatsSocket *socket, int32_t tid)
{
    return new_request(socket, TASKSTATS_CMD_ATTR_PID, &tid, sizeof tid);
}

static bool find_family(TaskstatsSocket *socket)
{
    const int family = genl_ctrl_resolve(socket->netlink, TASKSTATS_GENL_NAME);
    socket->family = (uint16_t)family;
    errno = ENOENT;
    return family >= 0;
}

// A request for a thread that has ended is answered with an error, which is no news.
static void visit_message(struct nlmsghdr *message, void *context)
{
    const Reception *reception = context;
    struct nlattr *attributes[TASKSTATS_TYPE_MAX + 1];
    if (message->nlmsg_type != reception->family ||
        genlmsg_parse(message, 0, attributes, TASKSTATS_TYPE_MAX, NULL) < 0) {
        return;
    }
    const struct nlattr *stats =
        netlink_nested(attributes[TASKSTATS_TYPE_AGGR_PID], TASKSTATS_TYPE_STATS);
    TaskstatsReply reply;
    if (!taskstats_decode(netlink_bytes(stats), reception->ticks_per_second, &reply)) {
        return;
    }
    // The last thread of a process that had several comes with the totals of that process.
    const struct nlattr *pid =
        netlink_nested(attributes[TASKSTATS_TYPE_AGGR_TGID], TASKSTATS_TYPE_TGID);
    if (reply.is_old && pid != NULL) {
        nla_memcpy(&reply.facts.pid, pid, sizeof reply.facts.pid);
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
    Reception reception = {socket->family, .visit = note_version, .context = socket};
    return netlink_ask(socket->netlink, thread_request(socket, getpid()), visit_message,
                       &reception);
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
        nl_socket_free(socket->netlink);
        free(socket);
    }
}

bool taskstats_has_old_records(const TaskstatsSocket *socket)
{
    return socket->has_old_records;
}

// One system call takes them all. They differ only in the id, and ask for no acknowledgement.
void taskstats_request(TaskstatsSocket *socket, const int32_t tids[], size_t count)
{
    struct nl_msg *request = thread_request(socket, 0);
    struct nlmsghdr *message = nlmsg_hdr(request);
    int32_t *tid = nla_data(nlmsg_attrdata(message, GENL_HDRLEN));
    Buffer batch = {};
    for (size_t index = 0; index < count; index++) {
        *tid = tids[index];
        buffer_append(&batch, message, message->nlmsg_len);
    }
    nl_sendto(socket->netlink, batch.bytes, batch.length);
    buffer_free(&batch);
    nlmsg_free(request);
}

bool taskstats_listen(TaskstatsSocket *socket, Span cpus)
{
    netlink_set_room(socket->netlink, RECORDS_BUFFER_BYTES);
    // Records have sequence numbers of their own, and can overtake the acknowledgement.
    nl_socket_disable_seq_check(socket->netlink);
    char *list = format_string("%.*s", (int)cpus.length, cpus.bytes);
    struct nl_msg *request =
        new_request(socket, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, list, cpus.length + 1);
    free(list);
    return netlink_ask(socket->netlink, request, NULL, NULL);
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
