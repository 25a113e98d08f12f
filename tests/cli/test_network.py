"""The net, tcp and softnet tables, with figures worked out by hand."""

import pytest

from support.fake_changes import samples_through, values
from support.strict_json import row


def net_dev(**received_bytes):
    lines = (f"{name}:{count}" + " 0" * 15 + "\n" for name, count in received_bytes.items())
    return {"proc/net/dev": "Inter-| Receive | Transmit\n face |bytes\n" + "".join(lines)}


def test_every_column_of_sar(usetop, machine):
    machine.network.interfaces["eth0"].grow(
        rx_bytes=25_000_000, rx_packets=2, rx_errors=3, rx_dropped=4, rx_fifo=5, rx_frame=6,
        rx_compressed=7, multicast=8, tx_bytes=50_000_000, tx_packets=10, tx_errors=11,
        tx_dropped=12, tx_fifo=13, collisions=14, tx_carrier=15, tx_compressed=16)
    sample = usetop.sample(*machine.sysroots(seconds=2))
    link = row(sample["net"], name="eth0")
    names = """rx_bytes rx_packets rx_errors rx_drops rx_fifo_errors rx_frame_errors rx_compressed
        rx_multicast tx_bytes tx_packets tx_errors tx_drops tx_fifo_errors collisions
        carrier_errors tx_compressed""".split()
    assert [link[f"{name}_per_s"] for name in names] == [
        25_000_000, 2, 3, 4, 5, 6, 7, 8, 50_000_000, 10, 11, 12, 13, 14, 15, 16]
    assert values(link, "drops", "errors", "qdisc_drops_per_s") == (32, 28, None)
    assert values(sample["system"], "busiest_link_pct", "net_bytes_per_s", "net_drops_per_s",
                  "net_errors_per_s") == (40, 75_000_000, 16, 14)


@pytest.mark.parametrize("speed, duplex, busy", [
    (100, "full", 40), (100, "half", 60), (10, "full", 100), (-1, "unknown", None),
    (None, None, None), (2**32 - 1, "full", None),
])
def test_utilization_needs_a_speed(usetop, machine, speed, duplex, busy):
    link = machine.network.add_interface("enp129s0f1np1v0", speed=speed, duplex=duplex)
    link.grow(rx_bytes=5_000_000, tx_bytes=2_500_000)
    links = usetop.sample(*machine.sysroots())["net"]
    assert row(links, name="enp129s0f1np1v0")["busy_pct"] == busy


@pytest.mark.parametrize("names, total", [
    ("lo eth0 eth1 bond0 bond0.7 br0 docker0 veth1a wg0", 200),
    ("lo veth0", 100),
    ("lo tap0 br0", 100),
    ("lo", None),
])
def test_totals_count_traffic_once(usetop, machine, names, total):
    (sample,) = samples_through(usetop, machine, net_dev(**dict.fromkeys(names.split(), 0)),
                                net_dev(**dict.fromkeys(names.split(), 100)))
    assert sample["system"]["net_rx_bytes_per_s"] == total


def test_sysfs_outranks_the_name(usetop, machine):
    machine.files["sys/class/net/uplink/uevent"] = "DEVTYPE=bridge\nINTERFACE=uplink\n"
    machine.files["sys/class/net/brcm0/device/vendor"] = "0x14e4\n"
    (sample,) = samples_through(usetop, machine, net_dev(uplink=0, brcm0=0),
                                net_dev(uplink=70, brcm0=90))
    assert sample["system"]["net_rx_bytes_per_s"] == 90


def test_a_link_made_anew_has_no_rate_for_one_interval(usetop, machine):
    other_index = {**net_dev(eth0=9_000_000), "sys/class/net/eth0/ifindex": "77\n"}
    samples = samples_through(usetop, machine, net_dev(eth0=5000), net_dev(eth0=10),
                              net_dev(eth0=30), other_index)
    assert [each["net"][0]["rx_bytes_per_s"] for each in samples] == [None, 20, None]


def test_thousands_of_links(usetop, machine):
    def links(count):
        return net_dev(**{f"ethernet{number}": count for number in range(4000)})

    (sample,) = samples_through(usetop, machine, links(2**40), links(2**40 + 3))
    assert (len(sample["net"]), sample["system"]["net_rx_bytes_per_s"]) == (4000, 12000)


def test_tcp(usetop, machine):
    machine.network.snmp["Tcp"].grow(ActiveOpens=1, PassiveOpens=2, AttemptFails=3, EstabResets=4,
                                     InSegs=5, OutSegs=60, RetransSegs=20, InErrs=8, OutRsts=9)
    machine.network.netstat["TcpExt"].grow(ListenOverflows=10, ListenDrops=11, TCPTimeouts=12)
    tcp = usetop.sample(*machine.sysroots(seconds=2))["tcp"]
    names = """active_opens passive_opens failed_opens resets rx_segments tx_segments retransmits
        rx_errors tx_resets listen_overflows listen_drops timeouts buffer_drops""".split()
    assert [tcp[f"{name}_per_s"] for name in names] == [
        1, 2, 3, 4, 5, 60, 20, 8, 9, 10, 11, 12, None]
    assert values(tcp, "connections", "retransmit_pct", "listen_overflows") == (8, 25, 20)


def test_udp_and_sockets_add_both_versions_of_ip(usetop, machine):
    def version_6(count):
        return {"proc/net/snmp6": f"Udp6InDatagrams   \t{count}\nUdp6RcvbufErrors  \t{count}\n"
                                  f"UdpLite6InDatagrams\t{count}\n",
                "proc/net/sockstat6": "TCP6: inuse 5\nUDPLITE6: inuse 9\nRAW6: inuse 1\n"}

    machine.network.snmp["Udp"].grow(InDatagrams=100, RcvbufErrors=10, OutDatagrams=7)
    (sample,) = samples_through(usetop, machine, version_6(0), version_6(3))
    assert values(sample["tcp"], "udp_rx_datagrams_per_s", "udp_rx_drops",
                  "udp_tx_datagrams_per_s") == (103, 13, 7)
    assert values(sample["tcp"], "all_sockets", "sockets", "udp_sockets", "raw_sockets",
                  "time_wait_sockets", "memory_bytes") == (120, 17, 4, 1, 3, 8192)


@pytest.mark.parametrize("tails", [(" 0" * 6,) * 2, (" 0" * 9 + " 2", " 0" * 9 + " b")])
def test_softnet_rows_follow_online_cpus(usetop, machine, tails):
    def files(*counters):
        lines = "".join(f"{each}{tail}\n" for each, tail in zip(counters, tails))
        return {"proc/net/softnet_stat": lines, "proc/stat": "cpu2 0 0 0 0\ncpu11 0 0 0 0\n"}

    (sample,) = samples_through(usetop, machine, files("fffffff0 0 0", "0 0 0"),
                                files("00000010 0 0", "000000ff 0000000a 00000003"))
    assert [values(each, "cpu", "packets_per_s") for each in sample["softnet"]] == [
        (2, 32), (11, 255)]
    assert values(sample["system"], "backlog_drops_per_s", "squeezes_per_s") == (10, 3)
