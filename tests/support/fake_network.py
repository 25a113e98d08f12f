"""The network of a fake machine."""

from support.fake_counters import Counters

INTERFACE_NAMES = """rx_bytes rx_packets rx_errors rx_dropped rx_fifo rx_frame rx_compressed
    multicast tx_bytes tx_packets tx_errors tx_dropped tx_fifo collisions tx_carrier
    tx_compressed"""
DEV_HEADING = (
    "Inter-|   Receive                                                |  Transmit\n"
    " face |bytes    packets errs drop fifo frame compressed multicast"
    "|bytes    packets errs drop fifo colls carrier compressed\n"
)
SNMP_NAMES = {
    "Ip": """Forwarding DefaultTTL InReceives InHdrErrors InAddrErrors ForwDatagrams InUnknownProtos
        InDiscards InDelivers OutRequests OutDiscards OutNoRoutes""",
    "Tcp": """RtoAlgorithm RtoMin RtoMax MaxConn ActiveOpens PassiveOpens AttemptFails EstabResets
        CurrEstab InSegs OutSegs RetransSegs InErrs OutRsts InCsumErrors""",
    "Udp": """InDatagrams NoPorts InErrors OutDatagrams RcvbufErrors SndbufErrors InCsumErrors
        IgnoredMulti MemErrors""",
}
TCP_EXT_NAMES = "SyncookiesSent ListenOverflows ListenDrops TCPTimeouts TCPSynRetrans TCPOFOQueue"
SOCKSTAT = """sockets: used 120
TCP: inuse 12 orphan 0 tw 3 alloc 14 mem 2
UDP: inuse 4 mem 1
RAW: inuse 0
FRAG: inuse 0 memory 0
"""


def _headed_lines(sections):
    return "".join(
        f"{title}: {' '.join(counters)}\n{title}: {counters.line()}\n"
        for title, counters in sections.items()
    )


class FakeNetwork:
    def __init__(self, cpu_count):
        self.interfaces = {}
        self._attributes = {}
        self.snmp = {title: Counters(names) for title, names in SNMP_NAMES.items()}
        self.snmp["Tcp"].update(RtoAlgorithm=1, RtoMin=200, RtoMax=120000, MaxConn=-1, CurrEstab=8)
        self.netstat = {"TcpExt": Counters(TCP_EXT_NAMES)}
        self.softnet = [Counters("processed dropped squeezed") for _ in range(cpu_count)]
        self.add_interface("lo", speed=None, duplex=None, operstate="unknown", type=772, mtu=65536)
        self.add_interface("eth0")

    def add_interface(self, name, **attributes):
        """`attributes` are its files in /sys/class/net; None leaves one out."""
        usual = {"speed": 1000, "duplex": "full", "operstate": "up", "type": 1, "mtu": 1500}
        self._attributes[name] = {"ifindex": len(self._attributes) + 1, **usual, **attributes}
        self.interfaces[name] = Counters(INTERFACE_NAMES)
        return self.interfaces[name]

    def counters(self):
        for group in (self.interfaces, self.snmp, self.netstat):
            yield from group.values()
        yield from self.softnet

    def files(self):
        devices = (f"{name:>6}: {each.line()}\n" for name, each in self.interfaces.items())
        files = {
            "proc/net/dev": DEV_HEADING + "".join(devices),
            "proc/net/snmp": _headed_lines(self.snmp),
            "proc/net/netstat": _headed_lines(self.netstat),
            "proc/net/sockstat": SOCKSTAT,
            "proc/net/softnet_stat": "".join(self._softnet_lines()),
        }
        for name in self.interfaces:
            for attribute, value in self._attributes[name].items():
                if value is not None:
                    files[f"sys/class/net/{name}/{attribute}"] = f"{value}\n"
        return files

    def _softnet_lines(self):
        for cpu, counters in enumerate(self.softnet):
            yield " ".join(f"{value:08x}" for value in [*counters.values(), *[0] * 9, cpu]) + "\n"
