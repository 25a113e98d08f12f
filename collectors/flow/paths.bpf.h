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
    __u64 hash; // of its entry
} Trail;

static Trail trails[TRAILS];

// The verifier takes the difference of two pointers as a number, and that costs no call.
static __always_inline __u64 mark_of(const void *packet)
{
    __u64 origin = (__u64)trails;
    barrier_var(origin);
    __u64 mark = (__u64)packet - origin;
    barrier_var(mark);
    return mark;
}

static __always_inline Trail *trail_of(__u64 mark)
{
    return &trails[mix(0, mark) % TRAILS];
}

// Tells the packet from a later one in its place, by bytes that no router changes: the length with
// IPv4's id or IPv6's flow label, and TCP's acknowledgment or UDP's first data.
static __always_inline __u64 fingerprint_of(const struct sk_buff *packet, const Trail *trail)
{
    const unsigned char *end = BPF_CORE_READ(packet, head) + BPF_CORE_READ(packet, tail);
    __u32 words[2] = {0};
    bpf_probe_read_kernel(&words[0], sizeof words[0], end - trail->to_network_header + 2);
    bpf_probe_read_kernel(&words[1], sizeof words[1], end - trail->to_transport_header + 8);
    return word_of(words[0], words[1]);
}

static __always_inline void follow(const struct __sk_buff *context, const FlowKey *key)
{
    const struct sk_buff *packet = kernel_packet(context);
    const __u32 tail = BPF_CORE_READ(packet, tail);
    Trail *trail = trail_of(mark_of(context));
    trail->packet = mark_of(context);
    trail->to_network_header = tail - BPF_CORE_READ(packet, network_header);
    trail->to_transport_header = tail - BPF_CORE_READ(packet, transport_header);
    trail->fingerprint = fingerprint_of(packet, trail);
    trail->hash = hash_of(key);
}

static __always_inline void add_hop(FlowEntry *entry, const struct net_device *link)
{
    __u64 name[FLOW_LINK_NAME_BYTES / sizeof(__u64)] = {0};
    bpf_core_read_str(name, sizeof name, &link->name);
    for (int place = 0; place < FLOW_MOST_HOPS; place++) {
        __u64 *hop = (__u64 *)entry->hops[place];
        if (hop[0] == 0 || (hop[0] == name[0] && hop[1] == name[1])) {
            __builtin_memcpy(hop, name, sizeof name);
            return;
        }
    }
}

static __always_inline void note_hop(const struct sk_buff *packet)
{
    Trail *trail = trail_of(mark_of(packet));
    if (trail->packet != mark_of(packet)) {
        return;
    }
    FlowEntry *entry = entry_with_hash(trail->hash);
    barrier_var(entry);
    if (entry == NULL || trail->fingerprint != fingerprint_of(packet, trail)) {
        trail->packet = 0;
        return;
    }
    const struct net_device *link = packet->dev;
    const bool is_first =
        entry->key.network == own_network && entry->key.interface == link->ifindex;
    if (!is_first && link->nd_net.net->ns.inum == own_network) {
        add_hop(entry, link);
    }
}
