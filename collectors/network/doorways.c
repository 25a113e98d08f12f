#include "collectors/network/doorways.h"

#include "tables/net.h"
#include "tables/netns.h"

#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <unistd.h>

KeyMap networks_by_nsid(const Table *networks)
{
    KeyMap found = {};
    for (size_t index = 0; index < table_count(networks); index++) {
        const Row *netns = networks->rows.items[index];
        if (row_knows(netns, NETNS_NSID)) {
            key_map_put(&found, (Key){row_number(netns, NETNS_NSID)}, (void *)netns);
        }
    }
    return found;
}

static bool is_labelled_with(const Row *link, const Row *netns)
{
    return row_number(link, NET_PEER_NAMESPACE) == row_number(netns, NETNS_NUMBER) &&
           (netns == NULL ||
            strcmp(row_text(link, NET_PEER_NETNS), row_text(netns, NETNS_NAME)) == 0);
}

void doorway_label(Row **link, const KeyMap *networks)
{
    const Row *netns = row_knows(*link, NET_PEER_NSID)
                           ? key_map_get(networks, (Key){row_number(*link, NET_PEER_NSID)})
                           : NULL;
    if (is_labelled_with(*link, netns)) {
        return;
    }
    Row *row = row_edit(link);
    row_set_string(row, NET_PEER_NETNS, row_text(netns, NETNS_NAME));
    if (netns != NULL) {
        row_set(row, NET_PEER_NAMESPACE, row_number(netns, NETNS_NUMBER));
    } else {
        row_forget(row, NET_PEER_NAMESPACE);
    }
}

static void take_nsid(struct nlmsghdr *message, void *nsid)
{
    if (nlmsg_valid_hdr(message, sizeof(struct rtgenmsg))) {
        nla_memcpy(nsid, nlmsg_find_attr(message, sizeof(struct rtgenmsg), NETNSA_NSID),
                   sizeof(int32_t));
    }
}

int32_t doorway_ask_nsid(Netlink *requests, KernelFiles *files, const Row *netns)
{
    const struct rtgenmsg header = {};
    struct nl_msg *request = netlink_request(RTM_GETNSID, 0, &header, sizeof header);
    int descriptor = -1;
    if (row_knows(netns, NETNS_PID)) {
        nla_put_u32(request, NETNSA_PID, (uint32_t)row_number(netns, NETNS_PID));
    } else {
        descriptor = network_open(files, netns);
        nla_put_s32(request, NETNSA_FD, descriptor);
    }
    int32_t nsid = NETNSA_NSID_NOT_ASSIGNED;
    netlink_ask(requests, request, take_nsid, &nsid);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return nsid;
}
