// The entry that a packet is counted in. Each process may name only so many peers in an interval,
// and busy peers tend to come first. The rest is counted with less detail.
#pragma once

#include "collectors/flow/owners.bpf.h"

enum { LOOPBACK_INDEX = 1 };

enum {
    PORTS_PER_PROCESS = 64,
    PORTS_PER_PROCESS_WITH_HEAVY = 256,
    HEAVY_CONNECTION_BYTES = 1 << 20,
    ADDRESSES_PER_PROCESS = 128,
    SHARDS = 4,
};

// How full the map may be for an entry of each detail, so that the coarser ones always find room.
enum {
    ROOM_FOR_PORTS = FLOW_ENTRIES / 2,
    ROOM_FOR_ADDRESSES = FLOW_ENTRIES * 5 / 8,
    ROOM_FOR_PROCESSES = FLOW_ENTRIES * 7 / 8,
};

const volatile __u32 own_network;

FlowQuotas quotas;
__u64 uncounted_packets;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, FLOW_ENTRIES);
    __type(key, FlowKey);
    __type(value, FlowEntry);
} entries SEC(".maps");

static __always_inline bool take_one(__u16 *used, __u32 most)
{
    if (*used >= most) {
        return false;
    }
    ++*used;
    return true;
}

static __always_inline bool has_room(const FlowKey *key, const SocketState *state)
{
    const __u32 slot = key->owner % FLOW_QUOTA_SLOTS;
    const bool is_heavy = state->bytes >= HEAVY_CONNECTION_BYTES;
    switch (key->detail) {
    case FLOW_BY_PORT:
        return quotas.entries < ROOM_FOR_PORTS &&
               take_one(&quotas.ports[slot],
                        is_heavy ? PORTS_PER_PROCESS_WITH_HEAVY : PORTS_PER_PROCESS);
    case FLOW_BY_ADDRESS:
        return quotas.entries < ROOM_FOR_ADDRESSES &&
               take_one(&quotas.addresses[slot], ADDRESSES_PER_PROCESS);
    case FLOW_BY_PROCESS:
        return quotas.entries < ROOM_FOR_PROCESSES;
    default:
        return true;
    }
}

static __always_inline void coarsen(FlowKey *key)
{
    key->detail++;
    key->port = 0;
    key->shard = bpf_get_smp_processor_id() % SHARDS;
    if (key->detail >= FLOW_BY_PROCESS) {
        __builtin_memset(key->address, 0, sizeof key->address);
    }
    if (key->detail == FLOW_BY_INTERFACE) {
        key->owner = 0;
    }
}

// A driver's data follows the device. That of a veth or netkit begins with its peer.
static __always_inline const struct net_device *first_private_word(const struct net_device *link)
{
    enum { ALIGNMENT = 32 };
    const __u64 offset = (bpf_core_type_size(struct net_device) + ALIGNMENT - 1) & -ALIGNMENT;
    const struct net_device *word = NULL;
    bpf_probe_read_kernel(&word, sizeof word, (const void *)link + offset);
    return word;
}

static __always_inline void describe_link(FlowEntry *entry, const struct net_device *link)
{
    bpf_core_read_str(entry->interface, sizeof entry->interface, &link->name);
    const struct net_device *peer = first_private_word(link);
    if (peer != link && first_private_word(peer) == link &&
        BPF_CORE_READ(peer, nd_net.net, ns.inum) == own_network) {
        bpf_core_read_str(entry->other_end, sizeof entry->other_end, &peer->name);
    }
}

static __always_inline FlowEntry *add_entry(const FlowKey *key, const SocketState *state,
                                            const struct __sk_buff *packet)
{
    FlowEntry blank = {.owner = state->owner.process};
    blank.owner.id = key->owner;
    describe_link(&blank, BPF_CORE_READ(kernel_packet(packet), dev));
    __sync_fetch_and_add(&quotas.entries, 1);
    return map_find_or_add(&entries, key, &blank);
}

// Leaves the key as that of the entry.
static __always_inline FlowEntry *entry_for(FlowKey *key, const SocketState *state,
                                            const struct __sk_buff *packet)
{
#pragma nounroll
    for (int detail = FLOW_BY_PORT; detail <= FLOW_BY_INTERFACE; detail++) {
        FlowEntry *entry = bpf_map_lookup_elem(&entries, key);
        if (entry != NULL) {
            return entry;
        }
        if (has_room(key, state)) {
            break;
        }
        coarsen(key);
    }
    return add_entry(key, state, packet);
}
