// Which process a socket's traffic goes to. Most packets pass in a softirq, under a bystander, so
// the owner is kept with the socket: it is whoever last read or wrote.
#pragma once

#include "collectors/flow/kernel.bpf.h"

typedef enum Claim {
    CLAIM_NONE,
    CLAIM_GUESSED, // it opened the socket or its listener; nobody, where several hold that
    CLAIM_HELD,    // it alone held the socket when tracing began
    CLAIM_USED,
} Claim;

typedef struct Ownership {
    OwnerProcess process;
    __u64 claim;
} Ownership;

// One direction of a connection.
typedef struct Stream {
    __u32 end;           // the sequence number after all that was seen, or 0 at first
    __u32 missing_bytes; // before that
} Stream;

typedef struct SocketState {
    Ownership owner;
    FlowCounts deferred; // until a process turns up
    __u64 bytes;         // of a connection
    Stream streams[2];   // by direction
    __u32 network;       // 0 before its first packet
    __u32 protocol;      // from then on; 0 for one that is not counted
    __u64 address;       // of the socket at its last packet, only for the map `callers`
} SocketState;

// An accepted socket starts with a copy of its listener's.
struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
    __type(key, int);
    __type(value, SocketState);
} sockets SEC(".maps");

const volatile bool traces_reach_storage;

// Where they do not, who has read or written since the last packet, by the socket's address.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u64);
    __type(value, Ownership);
} callers SEC(".maps");

static __always_inline SocketState *state_of(const void *socket)
{
    return bpf_sk_storage_get(&sockets, (void *)socket, NULL, BPF_SK_STORAGE_GET_F_CREATE);
}

static __always_inline bool is_counted(const struct sock *socket)
{
    return is_tcp_or_udp(socket->__sk_common.skc_family, socket->sk_type, socket->sk_protocol);
}

// An exec keeps a process's id, and the first word of its name is enough to notice most.
static __always_inline bool starts_alike(const char *name, const char *other)
{
    return *(const __u64 *)name == *(const __u64 *)other;
}

static __always_inline bool is_user(const Ownership *owner, const void *task)
{
    return owner->claim == CLAIM_USED && owner->process.id == owner_id(task) &&
           *(const __u64 *)owner->process.name == word_of_name(main_thread_of(task), 0);
}

static __always_inline void claim(Ownership *owner, const void *task, Claim strength)
{
    owner_describe(&owner->process, task);
    owner->claim = strength;
}

// Whoever drives a socket of the kernel's own, as for NFS or a tunnel, does so for others.
static __always_inline bool serves_the_kernel(const struct sock *socket)
{
    return BPF_CORE_READ(socket, sk_socket, file) == NULL ||
           (BPF_CORE_READ(socket, sk_protocol) == IPPROTO_UDP &&
            BPF_CORE_READ((const struct udp_sock *)socket, encap_type) != 0);
}

static __always_inline void note_use(Ownership *owner, const void *socket)
{
    const void *task = current_task();
    if (!is_user(owner, task) && !is_kernel_thread(task) &&
        !serves_the_kernel((const void *)plain_number((__u64)socket))) {
        claim(owner, task, CLAIM_USED);
    }
}

static __always_inline void note_call(const struct sock *socket)
{
    if (!is_counted(socket)) {
        return;
    }
    if (traces_reach_storage) {
        SocketState *state = state_of(socket);
        if (state != NULL) {
            note_use(&state->owner, socket);
        }
        return;
    }
    Ownership caller = {0};
    note_use(&caller, socket);
    if (caller.claim != CLAIM_NONE) {
        bpf_map_update_elem(&callers, &(__u64){(__u64)socket}, &caller, BPF_ANY);
    }
}

// At its first packet, any entry is of an earlier socket in its place.
static __always_inline void recall_caller(SocketState *state, const void *socket)
{
    const __u64 address = plain_number((__u64)socket);
    const bool is_first = state->address != address;
    state->address = address;
    const Ownership *caller = bpf_map_lookup_elem(&callers, &address);
    if (caller == NULL) {
        return;
    }
    if (!is_first) {
        state->owner = *caller;
    }
    bpf_map_delete_elem(&callers, &address);
}

// The tracepoint of a write comes only when that returns, which can take minutes. But a softirq
// sends nothing while a task has the socket's lock, so then the packet is the current task's own,
// unless it answers one from the backlog, which any holder of the lock works off.
static __always_inline bool is_sent_by_current(const SocketState *state, struct bpf_sock *socket)
{
    if (state->protocol == IPPROTO_UDP) {
        return true;
    }
    const struct tcp_sock *tcp = is_connected(socket->state) ? bpf_skc_to_tcp_sock(socket) : NULL;
    return tcp != NULL && tcp->inet_conn.icsk_inet.sk.sk_lock.owned != 0 &&
           tcp->inet_conn.icsk_inet.sk.sk_backlog.len == 0;
}
