// The links of usetop's namespace that a flow passes beyond its own interface. A forwarded packet
// has lost its socket, and NAT may have changed its addresses, so a few packets of each entry are
// followed by their place in memory.
#pragma once

#include "collectors/flow/entries.bpf.h"

enum { TRAILS = 256 };

typedef struct Trail {
    __u64 packet;
    __u64 fingerprint;
    // Back from the end of its linear part, since forwarding and tunnels move its start.
    __u32 to_network_header;
    __u32 to_transport_header;
    FlowKey key;
} Trail;

static Trail trails[TRAILS];

static __always_inline Trail *trail_of(__u64 packet)
{
    return &trails[mix(0, packet) % TRAILS];
}

// Tells the packet from a later one in its place, by bytes that no router changes: the length with
// IPv4's id or IPv6's flow label, and TCP's acknowledgment or UDP's first data.
static __always_inline __u64 fingerprint_of(const struct sk_buff *packet, const Trail *trail)
{
    const unsigned char *end = BPF_CORE_READ(packet, head) + BPF_CORE_READ(packet, tail);
    __u32 words[2] = {0};
    bpf_probe_read_kernel(&words[0], sizeof words[0], end - trail->to_network_header + 2);
    bpf_probe_read_kernel(&words[1], sizeof words[1], end - trail->to_transport_header + 8);
    return (__u64)words[0] << 32 | words[1];
}

static __always_inline void follow(const struct sk_buff *packet, const FlowKey *key)
{
    Trail *trail = trail_of((__u64)packet);
    const __u32 tail = BPF_CORE_READ(packet, tail);
    trail->packet = (__u64)packet;
    trail->to_network_header = tail - BPF_CORE_READ(packet, network_header);
    trail->to_transport_header = tail - BPF_CORE_READ(packet, transport_header);
    trail->fingerprint = fingerprint_of(packet, trail);
    trail->key = *key;
}

static __always_inline void add_hop(FlowEntry *entry, const struct net_device *link)
{
    const __u32 index = link->ifindex;
    for (int place = 0; place < FLOW_MOST_HOPS; place++) {
        FlowHop *hop = &entry->hops[place];
        if (hop->index == 0) {
            bpf_core_read_str(hop->name, sizeof hop->name, &link->name);
            hop->index = index;
        }
        if (hop->index == index) {
            return;
        }
    }
}

static __always_inline void note_hop(const struct sk_buff *packet)
{
    const struct net_device *link = packet->dev;
    if (link->ifindex == LOOPBACK_INDEX || link->nd_net.net->ns.inum != own_network) {
        return;
    }
    const __u64 place = plain_number((__u64)packet);
    Trail *trail = trail_of(place);
    if (trail->packet != place) {
        return;
    }
    if (trail->fingerprint != fingerprint_of(packet, trail)) {
        trail->packet = 0;
        return;
    }
    if (trail->key.network != own_network || trail->key.interface != link->ifindex) {
        FlowEntry *entry = bpf_map_lookup_elem(&entries, &trail->key);
        if (entry != NULL) {
            add_hop(entry, link);
        }
    }
}
