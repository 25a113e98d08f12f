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

// How full a sheet may be for an entry of each detail, so that the coarser ones find room.
enum {
    ROOM_FOR_PORTS = FLOW_ENTRIES * 3 / 8,
    ROOM_FOR_ADDRESSES = FLOW_ENTRIES * 4 / 8,
    ROOM_FOR_PROCESSES = FLOW_ENTRIES * 5 / 8,
    MOST_PROBES = 16,
};

const volatile __u32 own_network;

FlowSheet sheets[2];
volatile __u64 swaps;
__u64 uncounted_packets;

typedef struct SheetLock {
    struct bpf_spin_lock lock;
} SheetLock;

// Taken only to make an entry, in the place of an atomic exchange.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, SheetLock);
} sheet_locks SEC(".maps");

// Returns whether the word was 0, and so has the value now.
static __always_inline bool set_once(volatile __u64 *word, __u64 value)
{
    SheetLock *guard = bpf_map_lookup_elem(&sheet_locks, &(__u32){0});
    if (guard == NULL) {
        return false;
    }
    bpf_spin_lock(&guard->lock);
    const __u64 earlier = *word;
    if (earlier == 0) {
        *word = value;
    }
    bpf_spin_unlock(&guard->lock);
    return earlier == 0;
}

static __always_inline __u64 word_of(__u32 high, __u32 low)
{
    return (__u64)high << 32 | low;
}

static __always_inline __u64 hash_of(const FlowKey *key)
{
    __u64 hash = mix(0, key->owner);
    hash = mix(hash, word_of(key->network, key->interface));
    hash = mix(hash, word_of(key->address[0], key->address[1]));
    hash = mix(hash, word_of(key->address[2], key->address[3]));
    hash =
        mix(hash, word_of((__u32)key->port << 16 | key->protocol << 8 | key->detail, key->shard));
    return hash | 1ULL << 63;
}

// The place that has this hash, or else a free one or the last that was tried. Not static, so that
// the verifier walks its loop once.
__noinline __u32 place_of_hash(__u64 sheet, __u64 hash)
{
    const __u64 *hashes = sheets[sheet % 2].hashes;
    __u64 place = hash;
#pragma nounroll
    for (int probe = 1; probe < MOST_PROBES; probe++, place += hash >> 32 | 1) {
        const __u64 found = hashes[place % FLOW_ENTRIES];
        if (found == hash || found == 0) {
            break;
        }
    }
    return place;
}

static __always_inline FlowEntry *entry_with_hash(__u64 hash)
{
    const __u64 current = swaps % 2;
    const __u64 place = place_of_hash(current, hash) % FLOW_ENTRIES;
    return sheets[current].hashes[place] == hash ? &sheets[current].entries[place] : NULL;
}

static __always_inline bool take_one(__u16 *used, __u32 most)
{
    if (*used >= most) {
        return false;
    }
    ++*used;
    return true;
}

static __always_inline bool has_room(FlowQuotas *quotas, const FlowKey *key,
                                     const SocketState *state)
{
    const __u32 slot = key->owner % FLOW_QUOTA_SLOTS;
    const bool is_heavy = state->bytes >= HEAVY_CONNECTION_BYTES;
    switch (key->detail) {
    case FLOW_BY_PORT:
        return quotas->entries < ROOM_FOR_PORTS &&
               take_one(&quotas->ports[slot],
                        is_heavy ? PORTS_PER_PROCESS_WITH_HEAVY : PORTS_PER_PROCESS);
    case FLOW_BY_ADDRESS:
        return quotas->entries < ROOM_FOR_ADDRESSES &&
               take_one(&quotas->addresses[slot], ADDRESSES_PER_PROCESS);
    case FLOW_BY_PROCESS:
        return quotas->entries < ROOM_FOR_PROCESSES;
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

static __always_inline void describe(FlowEntry *entry, const FlowKey *key, const SocketState *state,
                                     const struct __sk_buff *packet)
{
    entry->key = *key;
    entry->owner = state->owner.process;
    entry->owner.id = key->owner;
    describe_link(entry, BPF_CORE_READ(kernel_packet(packet), dev));
    // The reader takes no lock. Giving it up and taking it again shows the rest before the mark.
    set_once(&entry->is_described, false);
    set_once(&entry->is_described, true);
}

// Leaves the key as that of the entry. NULL where even the interface's own finds no place.
static __always_inline FlowEntry *entry_for(FlowKey *key, const SocketState *state,
                                            const struct __sk_buff *packet)
{
    const __u64 current = swaps % 2;
    FlowSheet *sheet = &sheets[current];
#pragma nounroll
    for (int detail = FLOW_BY_PORT; detail <= FLOW_BY_INTERFACE; detail++) {
        const __u64 hash = hash_of(key);
        const __u64 first = hash % FLOW_ENTRIES;
        if (sheet->hashes[first] == hash) {
            return &sheet->entries[first];
        }
        const __u64 place = place_of_hash(current, hash) % FLOW_ENTRIES;
        if (sheet->hashes[place] == 0 && has_room(&sheet->quotas, key, state) &&
            set_once(&sheet->hashes[place], hash)) {
            __sync_fetch_and_add(&sheet->quotas.entries, 1);
            describe(&sheet->entries[place], key, state, packet);
        }
        if (sheet->hashes[place] == hash) {
            return &sheet->entries[place];
        }
        coarsen(key);
    }
    return NULL;
}
