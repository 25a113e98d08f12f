// What a packet's headers say. The hooks get it from its IP header on.
#pragma once

#include "collectors/flow/kernel.bpf.h"

#include <bpf/bpf_endian.h>

typedef enum FlowDirection { RECEIVED, SENT } FlowDirection;

static __always_inline void map_ipv4(__u32 address[4], __u32 ipv4)
{
    address[2] = bpf_htonl(0xffff);
    address[3] = ipv4;
}

static __always_inline bool is_ipv4(const __u8 *header)
{
    return header[0] >> 4 == 4;
}

typedef struct TransportHeader {
    __u16 source_port;
    __u16 destination_port;
    // The rest is TCP's.
    __u32 sequence;
    __u32 acknowledgment;
    __u8 length; // in words, in the upper half
    __u8 flags;
} TransportHeader;

enum { IPV4_PROTOCOL = 9, IPV4_SOURCE = 12, IPV4_DESTINATION = 16, IPV4_BYTES = 20 };
enum { IPV6_PROTOCOL = 6, IPV6_SOURCE = 8, IPV6_DESTINATION = 24, IPV6_BYTES = 40 };

static __always_inline const __u8 *start_of(const struct __sk_buff *packet)
{
    return (const void *)(long)packet->data;
}

static __always_inline bool is_in_sight(const struct __sk_buff *packet, const void *end)
{
    return end <= (const void *)(long)packet->data_end;
}

// Where the TCP or UDP header starts, or 0 where it does not follow at once, as under IPsec.
static __always_inline __u64 transport_offset(const struct __sk_buff *packet, __u32 protocol)
{
    const __u8 *header = start_of(packet);
    if (!is_in_sight(packet, header + IPV4_BYTES)) {
        return 0;
    }
    if (is_ipv4(header)) {
        return header[IPV4_PROTOCOL] == protocol ? (header[0] & 0xf) * 4 : 0;
    }
    return header[IPV6_PROTOCOL] == protocol ? IPV6_BYTES : 0;
}

static __always_inline void read_peer_of_packet(FlowKey *key, const struct __sk_buff *packet,
                                                FlowDirection direction)
{
    const bool is_sent = direction == SENT;
    const __u8 *header = start_of(packet);
    if (is_in_sight(packet, header + IPV4_BYTES) && is_ipv4(header)) {
        map_ipv4(key->address,
                 *(const __u32 *)(header + (is_sent ? IPV4_DESTINATION : IPV4_SOURCE)));
    } else if (is_in_sight(packet, header + IPV6_BYTES)) {
        const __u32 *peer = (const void *)header + (is_sent ? IPV6_DESTINATION : IPV6_SOURCE);
        __builtin_memcpy(key->address, peer, sizeof key->address);
    }
    const __u64 offset = transport_offset(packet, key->protocol);
    const TransportHeader *transport = (const void *)header + offset;
    if (offset != 0 && is_in_sight(packet, &transport->sequence)) {
        key->port = is_sent ? transport->destination_port : transport->source_port;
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

typedef struct Segment {
    __u32 start; // a sequence number
    __u32 data_bytes;
    bool is_reset;
} Segment;

// It stays empty where the header is out of sight.
static __always_inline Segment read_segment(const struct __sk_buff *packet)
{
    enum { RESET = 0x04 };
    const __u64 offset = transport_offset(packet, IPPROTO_TCP);
    const TransportHeader *tcp = (const void *)start_of(packet) + offset;
    if (offset == 0 || !is_in_sight(packet, tcp + 1)) {
        return (Segment){0};
    }
    return (Segment){bpf_ntohl(tcp->sequence), packet->len - offset - (tcp->length >> 4) * 4,
                     (tcp->flags & RESET) != 0};
}
