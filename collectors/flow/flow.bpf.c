// Counts the packets of every TCP and UDP socket, at the root cgroup's hooks. Those see a packet
// before the qdisc does, and on the way in before the socket's buffer refuses it.
#include "collectors/flow/headers.bpf.h"
#include "collectors/flow/holders.bpf.h"
#include "collectors/flow/paths.bpf.h"

enum { ALLOW = 1 };
enum { MOST_DEFERRED_BYTES = 256 << 10 };

static __always_inline void add_packet(FlowCounts *counts, __u32 bytes, FlowDirection direction)
{
    __sync_fetch_and_add(direction == SENT ? &counts->tx_bytes : &counts->rx_bytes, bytes);
    __sync_fetch_and_add(direction == SENT ? &counts->tx_packets : &counts->rx_packets, 1);
}

static __always_inline void move_count(__u64 *to, __u64 *from)
{
    const __u64 count = *(volatile __u64 *)from;
    __sync_fetch_and_add(from, -count);
    __sync_fetch_and_add(to, count);
}

static __always_inline void move_counts(FlowCounts *to, FlowCounts *from)
{
    if (from->rx_packets != 0 || from->tx_packets != 0) {
        move_count(&to->rx_bytes, &from->rx_bytes);
        move_count(&to->rx_packets, &from->rx_packets);
        move_count(&to->tx_bytes, &from->tx_bytes);
        move_count(&to->tx_packets, &from->tx_packets);
    }
}

// A request arrives before the worker that will read it is known, or even forked.
static __always_inline bool awaits_user(const SocketState *state, const struct bpf_sock *socket)
{
    return state->owner.claim < CLAIM_HELD && is_connected(socket->state) &&
           state->bytes < MOST_DEFERRED_BYTES;
}

static __always_inline void meet(SocketState *state, const struct bpf_sock *socket)
{
    const struct sock *kernel_socket = (const void *)plain_number((__u64)socket);
    const __u16 protocol = BPF_CORE_READ(kernel_socket, sk_protocol);
    if (is_tcp_or_udp(socket->family, BPF_CORE_READ(kernel_socket, sk_type), protocol)) {
        state->protocol = protocol;
    }
    if (state->owner.claim == CLAIM_NONE) {
        recall_holder(&state->owner, kernel_socket);
    }
    state->network = BPF_CORE_READ(kernel_socket, __sk_common.skc_net.net, ns.inum);
}

static __always_inline void follow_exec(OwnerProcess *listed, const OwnerProcess *process)
{
    if (listed->id == process->id && !starts_alike(listed->name, process->name)) {
        __builtin_memcpy(listed->name, process->name, sizeof listed->name);
    }
}

// The 1st, 2nd, 4th and so on, since a qdisc may drop or split any one of them.
static __always_inline bool is_sampled(__u64 packets)
{
    return (packets & (packets - 1)) == 0;
}

// TCP data counts once. It is offered again and again to a qdisc that refuses it, which would make
// a victim of the full queue look like its heaviest user.
static __always_inline __u32 new_bytes(Stream *stream, const struct bpf_sock *socket,
                                       const struct __sk_buff *packet)
{
    const Segment segment = read_segment(packet);
    if (stream->end == 0 || socket->state == BPF_TCP_SYN_SENT) { // A socket can connect anew.
        *stream = (Stream){segment.start};
    }
    if (segment.data_bytes == 0) {
        return packet->len;
    }
    const __s32 ahead = segment.start + segment.data_bytes - stream->end;
    if (ahead > 0) {
        stream->end += ahead;
        stream->missing_bytes += ahead;
    }
    const __u32 missing = stream->missing_bytes;
    const __u32 fresh = missing < segment.data_bytes ? missing : segment.data_bytes;
    stream->missing_bytes = missing - fresh;
    return fresh == 0 ? 0 : packet->len - segment.data_bytes + fresh;
}

// Returns whether there was room.
static __always_inline bool charge(SocketState *state, const struct bpf_sock *socket,
                                   const struct __sk_buff *packet, FlowDirection direction)
{
    const bool is_connection = state->protocol == IPPROTO_TCP && socket->state != BPF_TCP_LISTEN;
    const __u32 bytes =
        is_connection ? new_bytes(&state->streams[direction], socket, packet) : packet->len;
    if (bytes == 0) {
        return true;
    }
    if (is_connection) {
        state->bytes += bytes;
    }
    const bool is_deferred = is_connection && awaits_user(state, socket);
    if (is_deferred && (direction == SENT || !read_segment(packet).is_reset)) {
        add_packet(&state->deferred, bytes, direction);
        return true;
    }
    FlowKey key = {state->owner.process.id, state->network, packet->ifindex,
                   .protocol = state->protocol};
    if (is_connection) { // Its peer is the same in both directions, whatever NAT does to packets.
        read_peer_of_socket(&key, socket);
    } else {
        read_peer_of_packet(&key, packet, direction);
    }
    FlowEntry *entry = entry_for(&key, state, packet);
    if (entry == NULL) {
        return false;
    }
    add_packet(&entry->counts, bytes, direction);
    follow_exec(&entry->owner, &state->owner.process);
    if (direction == SENT && key.interface != LOOPBACK_INDEX &&
        is_sampled(entry->counts.tx_packets)) {
        follow(packet, &key);
    }
    // The socket's lock keeps two senders from moving the same counts. None follows a reset.
    if (direction == SENT || is_deferred) {
        move_counts(&entry->counts, &state->deferred);
    }
    return true;
}

static __always_inline void count(const struct __sk_buff *packet, FlowDirection direction)
{
    struct bpf_sock *socket = packet->sk;
    SocketState *state = socket != NULL ? state_of(socket) : NULL;
    if (state == NULL) {
        __sync_fetch_and_add(&uncounted_packets, 1);
        return;
    }
    if (state->network == 0) {
        meet(state, socket);
    }
    if (state->protocol == 0) {
        return;
    }
    if (!traces_reach_storage) {
        recall_caller(state, socket);
    }
    if (direction == SENT && !is_user(&state->owner, current_task()) &&
        is_sent_by_current(state, socket)) {
        note_use(&state->owner, socket);
    }
    if (!charge(state, socket, packet, direction)) {
        __sync_fetch_and_add(&uncounted_packets, 1);
    }
}

SEC("cgroup_skb/ingress")
int flow_received(struct __sk_buff *packet)
{
    count(packet, RECEIVED);
    return ALLOW;
}

SEC("cgroup_skb/egress")
int flow_sent(struct __sk_buff *packet)
{
    count(packet, SENT);
    return ALLOW;
}

SEC("cgroup/sock_create")
int flow_opened(struct bpf_sock *socket)
{
    if (is_tcp_or_udp(socket->family, socket->type, socket->protocol)) {
        SocketState *state = state_of(socket);
        if (state != NULL) {
            claim(&state->owner, current_task(), CLAIM_GUESSED);
        }
    }
    return ALLOW;
}

SEC("iter/task_file")
int flow_held(struct bpf_iter__task_file *context)
{
    const void *task = context->task;
    const struct file *file = context->file;
    const struct socket *socket = task != NULL && file != NULL ? socket_of(file) : NULL;
    if (socket != NULL) {
        note_holder(socket, task);
    }
    return 0;
}

// Every way of reading from TCP passes here, splice too. Without the lock, it is a softirq.
SEC("tp_btf/tcp_rcv_space_adjust")
int BPF_PROG(flow_tcp_read, const struct sock *socket)
{
    if (socket->sk_lock.owned != 0) {
        note_call(socket);
    }
    return 0;
}

// Older kernels lack this tracepoint and the next.
SEC("tp_btf/sock_recv_length")
int BPF_PROG(flow_udp_read, const struct sock *socket, int bytes)
{
    if (bytes >= 0 && socket != NULL && socket->sk_protocol == IPPROTO_UDP) {
        note_call(socket);
    }
    return 0;
}

// For a write that only queues its data.
SEC("tp_btf/sock_send_length")
int BPF_PROG(flow_tcp_written, const struct sock *socket, int bytes)
{
    if (bytes > 0 && socket != NULL && socket->sk_protocol == IPPROTO_TCP) {
        note_call(socket);
    }
    return 0;
}

SEC("tp_btf/net_dev_queue")
int BPF_PROG(flow_queued, const struct sk_buff *packet)
{
    note_hop(packet);
    return 0;
}
