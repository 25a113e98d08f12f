// What the flow program and its reader share. The program counts in one of two sheets, and the
// reader swaps them at each snapshot, so an entry holds one interval's traffic. A sheet is a hash
// table in shared memory, which spares each packet the calls into a BPF hash map.
#pragma once

#include "collectors/bpf/owner_layout.h"

enum {
    FLOW_ENTRIES = 4096,
    FLOW_QUOTA_SLOTS = 1024,
    FLOW_MOST_HOPS = 3,
    FLOW_LINK_NAME_BYTES = 16,
};

// How much a key tells. Traffic that finds no room at one level is counted at the next.
typedef enum FlowDetail {
    FLOW_BY_PORT,
    FLOW_BY_ADDRESS,
    FLOW_BY_PROCESS,
    FLOW_BY_INTERFACE,
} FlowDetail;

typedef struct FlowKey {
    __u64 owner;
    __u32 network; // the namespace's inode
    __u32 interface;
    __u32 address[4]; // IPv4 is mapped into IPv6
    __u16 port;       // in network order
    __u8 protocol;
    __u8 detail;
    __u32 shard; // spreads an entry that all CPUs would write to
} FlowKey;

typedef struct FlowCounts {
    __u64 rx_bytes;
    __u64 rx_packets;
    __u64 tx_bytes;
    __u64 tx_packets;
} FlowCounts;

typedef struct FlowEntry {
    FlowCounts counts;
    __u64 is_described; // whether the rest is filled in
    FlowKey key;
    OwnerProcess owner;
    char interface[FLOW_LINK_NAME_BYTES];
    char other_end[FLOW_LINK_NAME_BYTES];
    char hops[FLOW_MOST_HOPS][FLOW_LINK_NAME_BYTES];
} FlowEntry;

// The entries that were made. Processes share a slot by their pids' low bits.
typedef struct FlowQuotas {
    __u64 entries;
    __u16 ports[FLOW_QUOTA_SLOTS];
    __u16 addresses[FLOW_QUOTA_SLOTS];
} FlowQuotas;

typedef struct FlowSheet {
    FlowQuotas quotas;
    __u64 hashes[FLOW_ENTRIES]; // of the entries' keys; 0 where there is none
    FlowEntry entries[FLOW_ENTRIES];
} FlowSheet;
