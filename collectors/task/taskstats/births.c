#include "collectors/task/taskstats/births.h"

#include "base/allocate.h"
#include "base/key_map.h"
#include "collectors/reading/netlink.h"

#include <arpa/inet.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <netlink/netlink.h>
#include <stdlib.h>
#include <string.h>

// Room for more events than there is for exit records; only what they fill is allocated.
enum { EVENTS_BUFFER_BYTES = 16 << 20 };

struct Births {
    Netlink *netlink;
    KeyMap latest; // pids, by {tid}
    KeyMap earlier;
};

// Execs, exits and the other events would only take the forks' room.
static void admit_only_forks(const Netlink *netlink)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 NLMSG_HDRLEN + sizeof(struct cn_msg) + offsetof(struct proc_event, what)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(PROC_EVENT_FORK), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog filter = {LENGTH_OF(steps), steps};
    setsockopt(nl_socket_get_fd(netlink), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

static bool send_order(Netlink *netlink, enum proc_cn_mcast_op order)
{
    const struct cn_msg head = {.id = {CN_IDX_PROC, CN_VAL_PROC}, .len = sizeof order};
    struct nl_msg *request = netlink_request(NLMSG_DONE, 0, &head, sizeof head);
    nlmsg_append(request, &order, sizeof order, NLMSG_ALIGNTO);
    const bool is_sent = nl_send(netlink, request) >= 0;
    nlmsg_free(request);
    return is_sent;
}

static bool start_listening(Netlink *netlink)
{
    netlink_set_room(netlink, EVENTS_BUFFER_BYTES);
    admit_only_forks(netlink);
    return send_order(netlink, PROC_CN_MCAST_LISTEN);
}

Births *births_new(void)
{
    Netlink *netlink = netlink_subscribe(NETLINK_CONNECTOR, CN_IDX_PROC);
    if (netlink == NULL || !start_listening(netlink)) {
        nl_socket_free(netlink);
        return NULL;
    }
    Births *births = NEW(Births);
    births->netlink = netlink;
    return births;
}

void births_free(Births *births)
{
    if (births != NULL) {
        send_order(births->netlink, PROC_CN_MCAST_IGNORE);
        nl_socket_free(births->netlink);
        key_map_free(&births->latest, free);
        key_map_free(&births->earlier, free);
        free(births);
    }
}

static void take_event(struct nlmsghdr *message, void *context)
{
    Births *births = context;
    const struct cn_msg *head = nlmsg_data(message);
    struct proc_event event; // The kernel does not align it.
    if (!nlmsg_valid_hdr(message, sizeof *head + sizeof event) || head->id.idx != CN_IDX_PROC) {
        return;
    }
    memcpy(&event, head->data, sizeof event);
    if (event.what == PROC_EVENT_FORK) {
        const Key tid = {(uint32_t)event.event_data.fork.child_pid};
        int32_t *pid = NEW(int32_t);
        *pid = event.event_data.fork.child_tgid;
        free(key_map_get(&births->latest, tid));
        key_map_put(&births->latest, tid, pid);
    }
}

void births_receive(Births *births)
{
    if (births != NULL) {
        key_map_free(&births->earlier, free);
        births->earlier = births->latest;
        births->latest = (KeyMap){};
        netlink_drain(births->netlink, take_event, births);
    }
}

int32_t births_process_of(const Births *births, int32_t tid)
{
    if (births == NULL) {
        return 0;
    }
    const Key key = {(uint32_t)tid};
    const int32_t *pid = key_map_get(&births->latest, key);
    pid = pid != NULL ? pid : key_map_get(&births->earlier, key);
    return pid != NULL ? *pid : 0;
}
