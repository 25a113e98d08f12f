// What a packet's headers say. The hooks get it from its IP header on.
#pragma once

#include "collectors/flow/kernel.bpf.h"

#include <bpf/bpf_endian.h>

typedef enum Direction { RECEIVED, SENT } Direction;

static __always_inline void map_ipv4(__u32 address[4], __u32 ipv4)
{
    address[2] = bpf_htonl(0xffff);
    address[3] = ipv4;
}

static __always_inline bool is_ipv4(const __u8 *header)
{
    return header[0] >> 4 == 4;
}

// Returns where the TCP or UDP header starts, or 0 where it does not follow at once, as under
// IPsec. `address` must be zeroed.
static __always_inline __u32 read_peer_address(const struct __sk_buff *packet, Direction direction,
                                               __u32 protocol, __u32 address[4])
{
    enum { IPV4_PROTOCOL = 9, IPV4_SOURCE = 12, IPV4_DESTINATION = 16, IPV4_BYTES = 20 };
    enum { IPV6_PROTOCOL = 6, IPV6_SOURCE = 8, IPV6_DESTINATION = 24, IPV6_BYTES = 40 };
    const __u8 *header = (const void *)(long)packet->data;
    const __u8 *end = (const void *)(long)packet->data_end;
    if (header + IPV4_BYTES <= end && is_ipv4(header)) {
        const __u8 *peer = header + (direction == SENT ? IPV4_DESTINATION : IPV4_SOURCE);
        map_ipv4(address, *(const __u32 *)peer);
        return header[IPV4_PROTOCOL] == protocol ? (header[0] & 0xf) * 4 : 0;
    }
    if (header + IPV6_BYTES > end) {
        return 0;
    }
    const __u32 *peer = (const void *)header + (direction == SENT ? IPV6_DESTINATION : IPV6_SOURCE);
    __builtin_memcpy(address, peer, 4 * sizeof *peer);
    return header[IPV6_PROTOCOL] == protocol ? IPV6_BYTES : 0;
}

static __always_inline void read_peer_of_packet(FlowKey *key, const struct __sk_buff *packet,
                                                Direction direction)
{
    const __u32 ports = read_peer_address(packet, direction, key->protocol, key->address);
    if (ports != 0) {
        bpf_skb_load_bytes(packet, ports + (direction == SENT ? sizeof key->port : 0), &key->port,
                           sizeof key->port);
    }
}

static __always_inline void read_peer_of_socket(FlowKey *key, const struct bpf_sock *socket)
{
    key->port = socket->dst_port;
    if (socket->family == AF_INET) {
        map_ipv4(key->address, socket->dst_ip4);
        return;
    }
#pragma unroll
    for (int word = 0; word < 4; word++) {
        key->address[word] = *(const volatile __u32 *)&socket->dst_ip6[word];
    }
}

typedef struct TcpHeader {
    __u32 ports;
    __u32 sequence;
    __u32 acknowledgment;
    __u8 length; // in words, in the upper half
    __u8 flags;
    __u16 window;
} TcpHeader;

typedef struct Segment {
    __u32 start; // a sequence number
    __u32 data_bytes;
    bool is_reset;
} Segment;

// It stays empty where the header is out of sight.
static __always_inline Segment read_segment(const struct __sk_buff *packet)
{
    enum { RESET = 0x04 };
    __u32 address[4];
    TcpHeader header;
    const __u32 offset = read_peer_address(packet, RECEIVED, IPPROTO_TCP, address);
    if (offset == 0 || bpf_skb_load_bytes(packet, offset, &header, sizeof header) != 0) {
        return (Segment){0};
    }
    return (Segment){bpf_ntohl(header.sequence), packet->len - offset - (header.length >> 4) * 4,
                     (header.flags & RESET) != 0};
}
