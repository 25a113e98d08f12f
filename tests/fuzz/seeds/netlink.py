"""What the kernel answers in three snapshots, for each of the decoders in fuzz_netlink.c."""

import struct
from socket import AF_INET, AF_INET6

LINKS, SOCKETS, TASKSTATS = b"\0", b"\1", b"\2"
NLMSG_ERROR, NLMSG_DONE, RTM_NEWLINK, RTM_DELLINK, RTM_NEWQDISC, RTM_NEWSTATS = 2, 3, 16, 17, 36, 92
SOCK_DIAG_BY_FAMILY, TASKSTATS_FAMILY = 20, 30
IFLA_IFNAME, IFLA_MTU, IFLA_MASTER, IFLA_LINKINFO, IFLA_INFO_KIND = 3, 4, 10, 18, 1
IFLA_STATS_LINK_64, TCA_KIND, TCA_STATS2, TCA_STATS_QUEUE = 1, 1, 7, 3
INET_DIAG_INFO, INET_DIAG_SKMEMINFO, ESTABLISHED, LISTENING = 2, 7, 1, 10
TASKSTATS_TYPE_STATS, TASKSTATS_TYPE_AGGR_PID = 3, 4
UP_AND_RUNNING, TC_H_ROOT = 0x41, 0xffffffff


def u32(*numbers):
    return struct.pack(f"={len(numbers)}I", *numbers)


def attribute(kind, value):
    return struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def message(kind, *parts):
    payload = b"".join(parts)
    return struct.pack("=IHH8x", 16 + len(payload), kind, 0) + payload


def datagrams(*contents):
    return b"".join(struct.pack("=H", len(content)) + content for content in contents)


def dump(*messages):
    return datagrams(*messages, message(NLMSG_DONE, u32(0)))


def waiting(*contents):
    return datagrams(*contents, b"")


def link(index, kind=b"", change=RTM_NEWLINK):
    return message(
        change, u32(0, index, UP_AND_RUNNING, 0), attribute(IFLA_IFNAME, b"eth%d\0" % index),
        attribute(IFLA_MTU, u32(1500)), attribute(IFLA_MASTER, u32(2)),
        attribute(IFLA_LINKINFO, attribute(IFLA_INFO_KIND, kind)),
    )


def link_counters(count):
    stats = attribute(IFLA_STATS_LINK_64, u32(count, 0) * 24)
    queue = attribute(TCA_STATS2, attribute(TCA_STATS_QUEUE, u32(count) * 5))
    qdisc = message(RTM_NEWQDISC, u32(0, 1, 0, TC_H_ROOT, 0), attribute(TCA_KIND, b"tbf\0"), queue)
    return dump(*(message(RTM_NEWSTATS, u32(0, index, 0), stats) for index in (1, 2))) + dump(qdisc)


def socket(cookie, family, state, count):
    ports_and_addresses = struct.pack("!HH", 80, 5000) + struct.pack("!10xHI", 0xffff, 1) * 2
    return message(
        SOCK_DIAG_BY_FAMILY, bytes([family, state, 0, 0]), ports_and_addresses,
        u32(0, cookie, 0), u32(0, count, count, 0, cookie),
        attribute(INET_DIAG_INFO, u32(count) * 40), attribute(INET_DIAG_SKMEMINFO, u32(count) * 9),
    )


def sockets(count):
    """TCP and UDP, over IPv4 and IPv6, and then those that were closed."""
    return (dump(socket(1, AF_INET, LISTENING, count), socket(count, AF_INET, ESTABLISHED, count))
            + dump(socket(2, AF_INET6, ESTABLISHED, count))
            + dump(socket(3, AF_INET, ESTABLISHED, count))
            + datagrams(message(NLMSG_ERROR, struct.pack("=i", -2)))
            + waiting(socket(2, AF_INET6, ESTABLISHED, count + 1)))


def task(version):
    stats = attribute(TASKSTATS_TYPE_STATS, struct.pack("=H", version).ljust(700, b"\1"))
    return message(TASKSTATS_FAMILY, u32(0), attribute(TASKSTATS_TYPE_AGGR_PID, stats))


def seeds(_):
    yield (LINKS + dump(link(1), link(2, b"bond\0")) + link_counters(1)
           + waiting(link(3, b"veth\0") + link(1)) + link_counters(5)
           + waiting(link(2, change=RTM_DELLINK)) + link_counters(9))
    yield LINKS + datagrams(message(NLMSG_ERROR, u32(1 << 31)))  # It cannot be negated.
    yield SOCKETS + sockets(10) + sockets(20) + sockets(30)
    acknowledgement = message(NLMSG_ERROR, u32(0))
    for version in range(8, 19):
        yield TASKSTATS + datagrams(acknowledgement) + waiting(task(version))
