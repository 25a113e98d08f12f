// The members of the kernel's structs that the flow program reads.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"
#include "collectors/bpf/owner.bpf.h"
#include "collectors/flow/layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
    struct list_head *next;
};

struct net {
    struct ns_common___ids ns;
};

typedef struct {
    struct net *net;
} possible_net_t;

struct net_device {
    char name[FLOW_LINK_NAME_BYTES];
    int ifindex;
    possible_net_t nd_net;
};

struct sk_buff {
    struct net_device *dev;
    unsigned char *head;
    unsigned int tail;
    __u16 network_header;
    __u16 transport_header;
};

struct sock_common {
    unsigned short skc_family;
    unsigned char skc_state;
    possible_net_t skc_net;
};

typedef struct {
    int owned;
} socket_lock_t;

struct sock {
    struct sock_common __sk_common;
    socket_lock_t sk_lock;
    struct {
        int len;
    } sk_backlog;
    int sk_wmem_queued;
    __u16 sk_type;
    __u16 sk_protocol;
    struct socket *sk_socket;
};

struct inet_sock {
    struct sock sk;
};

struct inet_connection_sock {
    struct inet_sock icsk_inet;
};

struct tcp_sock {
    struct inet_connection_sock inet_conn;
};

struct udp_sock {
    __u8 encap_type;
};

struct wait_queue_head {
    struct list_head head;
};

struct socket_wq {
    struct wait_queue_head wait;
};

struct inode {
    unsigned short i_mode;
    unsigned long i_ino;
};

struct file {
    struct inode *f_inode;
    void *private_data;
};

struct socket {
    struct file *file;
    struct sock *sk;
    struct socket_wq wq;
};

struct wait_queue_entry {
    void *private;
    struct list_head entry;
};

struct poll_wqueues {
    struct task_struct *polling_task;
};

struct bpf_iter__task_file {
    struct task_struct *task;
    struct file *file;
};

#pragma clang attribute pop

enum { AF_INET = 2, AF_INET6 = 10 };
enum { SOCK_STREAM = 1, SOCK_DGRAM = 2 };
enum { IPPROTO_TCP = 6, IPPROTO_UDP = 17 };

// A raw socket can have either protocol, and a netlink socket either number.
static __always_inline bool is_tcp_or_udp(__u32 family, __u32 type, __u32 protocol)
{
    return (family == AF_INET || family == AF_INET6) &&
           ((type == SOCK_STREAM && protocol == IPPROTO_TCP) ||
            (type == SOCK_DGRAM && protocol == IPPROTO_UDP));
}

static __always_inline bool is_connected(__u32 tcp_state)
{
    return tcp_state == BPF_TCP_ESTABLISHED || tcp_state == BPF_TCP_CLOSE_WAIT;
}

// A packet hook's context is the kernel's sk_buff, which the verifier lets it see only in part.
static __always_inline const struct sk_buff *kernel_packet(const struct __sk_buff *packet)
{
    return (const void *)plain_number((__u64)packet);
}
