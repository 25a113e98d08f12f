// Every connect enters SYN_SENT in the task that asks for it, even one that then finds no port.
// It leaves that state in any context, with the reason for a failure in sk_err.
#include "collectors/bpf/owner.bpf.h"
#include "collectors/connects/layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct net___peer {
    struct ns_common___ids ns;
};

struct in6_addr___peer {
    __u32 unused;
};

struct sock_common___peer {
    __u32 skc_daddr;
    __u16 skc_dport;
    unsigned short skc_family;
    struct {
        struct net___peer *net;
    } skc_net;
    struct in6_addr___peer skc_v6_daddr;
};

struct sock___peer {
    struct sock_common___peer __sk_common;
    __u16 sk_protocol;
    int sk_err;
};

struct inet_sock___peer {
    __u16 inet_sport;
};

#pragma clang attribute pop

enum { AF_INET = 2, IPPROTO_TCP = 6, ETIMEDOUT = 110, ECONNREFUSED = 111 };

// A client that gives up sooner has changed its mind.
#define LEAST_PATIENCE_NANOSECONDS 90000000ULL

typedef struct Attempt {
    OwnerProcess owner;
    __u64 began_nanoseconds;
} Attempt;

const volatile __u32 own_network;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 8192);
    __type(key, __u64);
    __type(value, Attempt);
} attempts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, ConnectKey);
    __type(value, ConnectCounts);
} connects SEC(".maps");

static __always_inline int outcome_of(const struct sock___peer *socket, int state,
                                      const Attempt *attempt)
{
    const int error = BPF_CORE_READ(socket, sk_err);
    if (state != BPF_TCP_CLOSE) {
        return OUTCOME_SUCCEEDED;
    }
    if (error != 0) {
        return error == ECONNREFUSED ? OUTCOME_REFUSED
               : error == ETIMEDOUT  ? OUTCOME_UNANSWERED
                                     : OUTCOME_UNREACHABLE;
    }
    if (BPF_CORE_READ((const struct inet_sock___peer *)socket, inet_sport) == 0) {
        return OUTCOME_PORTLESS;
    }
    return bpf_ktime_get_ns() - attempt->began_nanoseconds >= LEAST_PATIENCE_NANOSECONDS
               ? OUTCOME_UNANSWERED
               : OUTCOME_COUNT;
}

static __always_inline void describe_peer(ConnectKey *key, const struct sock___peer *socket)
{
    const __u32 network = BPF_CORE_READ(socket, __sk_common.skc_net.net, ns.inum);
    key->network = network == own_network ? 0 : network;
    key->family = BPF_CORE_READ(socket, __sk_common.skc_family);
    key->port = BPF_CORE_READ(socket, __sk_common.skc_dport);
    if (key->family == AF_INET) {
        key->address[0] = BPF_CORE_READ(socket, __sk_common.skc_daddr);
    } else if (bpf_core_field_exists(socket->__sk_common.skc_v6_daddr)) {
        bpf_core_read(key->address, sizeof key->address, &socket->__sk_common.skc_v6_daddr);
    }
}

static __always_inline void end_attempt(const struct sock___peer *socket, __u64 id, int state)
{
    Attempt attempt = {}; // for one that began before the trace did
    const Attempt *known = bpf_map_lookup_elem(&attempts, &id);
    if (known != NULL) {
        attempt = *known;
        bpf_map_delete_elem(&attempts, &id);
    }
    __u64 outcome = outcome_of(socket, state, &attempt);
    barrier_var(outcome);
    if (outcome >= OUTCOME_COUNT) {
        return;
    }
    ConnectKey key = {attempt.owner.id};
    describe_peer(&key, socket);
    const ConnectCounts blank = {attempt.owner};
    ConnectCounts *counts = map_find_or_add(&connects, &key, &blank);
    if (counts != NULL) {
        __sync_fetch_and_add(&counts->outcomes[outcome], 1);
    }
}

SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(state_changes, const void *traced, int old_state, int new_state)
{
    if ((old_state == BPF_TCP_SYN_SENT) == (new_state == BPF_TCP_SYN_SENT)) {
        return 0;
    }
    const __u64 id = plain_number((__u64)traced);
    const struct sock___peer *socket = (const void *)id;
    if (BPF_CORE_READ(socket, sk_protocol) != IPPROTO_TCP) {
        return 0;
    }
    if (old_state == BPF_TCP_SYN_SENT) {
        end_attempt(socket, id, new_state);
        return 0;
    }
    Attempt attempt = {.began_nanoseconds = bpf_ktime_get_ns()};
    owner_describe(&attempt.owner, current_task());
    bpf_map_update_elem(&attempts, &id, &attempt, BPF_ANY);
    return 0;
}
