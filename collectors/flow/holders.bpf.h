// Who held the sockets that were open when tracing began. An iterator over open files notes them by
// inode, since it may not write to a socket's storage, and a socket's first packet looks there.
#pragma once

#include "collectors/flow/owners.bpf.h"

enum { MOST_HELD_SOCKETS = 16384 };

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_HELD_SOCKETS);
    __type(key, __u64);
    __type(value, Ownership);
} holders SEC(".maps");

static __always_inline __u64 inode_of(const struct sock *socket)
{
    return BPF_CORE_READ(socket, sk_socket, file, f_inode, i_ino);
}

// NULL for any other file. One that was opened by a socket's path has no data.
static __always_inline const struct socket *socket_of(const struct file *file)
{
    enum { FILE_TYPE_MASK = 0170000, FILE_TYPE_SOCKET = 0140000 };
    const bool is_socket = (file->f_inode->i_mode & FILE_TYPE_MASK) == FILE_TYPE_SOCKET;
    return is_socket ? BPF_CORE_READ(file, private_data) : NULL;
}

// Whether the first to sleep on the socket is of that process, in a read, a write or a poll.
// Anything else in the queue, or an empty one, yields no such pointer.
static __always_inline bool is_awaited_by(const struct socket *socket, const void *task)
{
    const struct wait_queue_entry *first = (const void *)BPF_CORE_READ(socket, wq.wait.head.next);
    first = (const void *)first - bpf_core_field_offset(first->entry);
    const void *sleeper = BPF_CORE_READ(first, private);
    const void *poller = BPF_CORE_READ((const struct poll_wqueues *)sleeper, polling_task);
    const void *leader = BPF_CORE_READ((OwnerTask)task, group_leader);
    return BPF_CORE_READ((OwnerTask)sleeper, group_leader) == leader ||
           BPF_CORE_READ((OwnerTask)poller, group_leader) == leader;
}

static __always_inline bool is_listening(const struct sock *socket)
{
    return BPF_CORE_READ(socket, __sk_common.skc_state) == BPF_TCP_LISTEN;
}

// A connection with nothing to send can wait for its next use, which keeps idle ones out of the
// map.
static __always_inline bool needs_owner_now(const struct sock *socket)
{
    const __u16 protocol = BPF_CORE_READ(socket, sk_protocol);
    return is_tcp_or_udp(BPF_CORE_READ(socket, __sk_common.skc_family),
                         BPF_CORE_READ(socket, sk_type), protocol) &&
           (protocol == IPPROTO_UDP || BPF_CORE_READ(socket, sk_wmem_queued) > 0 ||
            is_listening(socket));
}

static __always_inline void note_holder(const struct socket *socket, const void *task)
{
    const struct sock *held = BPF_CORE_READ(socket, sk);
    if (held == NULL || !needs_owner_now(held)) {
        return;
    }
    const __u64 inode = inode_of(held);
    Ownership *holder = map_find_or_add(&holders, &inode, &(Ownership){0});
    if (holder == NULL || holder->claim == CLAIM_USED) {
        return;
    }
    const bool is_listener = is_listening(held);
    if (!is_listener && is_awaited_by(socket, task)) {
        claim(holder, task, CLAIM_USED);
    } else if (holder->claim == CLAIM_NONE) {
        claim(holder, task, is_listener ? CLAIM_GUESSED : CLAIM_HELD);
    } else if (holder->process.id != owner_id(task)) {
        holder->process.id = 0;
        holder->claim = CLAIM_GUESSED;
    }
}

static __always_inline void recall_holder(Ownership *owner, const struct sock *socket)
{
    const __u64 inode = inode_of(socket);
    const Ownership *holder = bpf_map_lookup_elem(&holders, &inode);
    if (holder != NULL) {
        *owner = *holder;
    }
}
