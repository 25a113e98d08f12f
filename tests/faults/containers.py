"""Network trouble inside containers, which usetop watches from outside.

A container here is a network namespace with a name in /run/netns, and a veth to the lab's own.
"""

import contextlib
import dataclasses
import os
from pathlib import Path

from faults.lab import Namespace

LIMIT_LOADS = Path(__file__).with_name("limit_loads.py")
LOOPBACK = "127.0.0.1"
PORT = 7000


@dataclasses.dataclass
class Container:
    namespace: Namespace
    address: str
    gateway: str
    veth: str  # The lab's end. Its own is called "far".


@dataclasses.dataclass
class Trouble:
    id: str
    subject: str
    culprits: list = ()
    victims: list = ()


class Host:
    def __init__(self, lab):
        self.lab = lab
        self.containers = {}
        lab.here.run("mount", "-t", "tmpfs", "containers", "/run")

    def container(self, name, **settings):
        """`settings` are its files in /proc/sys/net/ipv4."""
        gateway, address = (f"198.51.100.{4 * len(self.containers) + end}" for end in (1, 2))
        namespace = self.lab.link(f"v-{name}", (gateway, address))
        self.lab.here.run("ip", "netns", "attach", name, namespace.pid)
        for setting, value in settings.items():
            namespace.run("sh", "-c", f"echo {value} >/proc/sys/net/ipv4/{setting}")
        self.containers[name] = Container(namespace, address, gateway, f"v-{name}")
        return self.containers[name]

    def start(self, container, name, *load, **options):
        """With no container, it runs on the host."""
        return self.lab.start(name, *load, namespace=container and container.namespace, **options)


def drop_incoming(namespace, rule):
    chain = f"chain input {{ type filter hook input priority 0; {rule} drop; }}"
    namespace.run("nft", f"table inet lossy {{ {chain}; }}", needs="nftables")


def shape(namespace, link):
    shaper = ("tbf", "rate", "2mbit", "burst", "8k", "limit", "32k")
    namespace.run("tc", "qdisc", "add", "dev", link, "root", *shaper, needs="the tbf qdisc")


def flood_of_a_shaped_link(host):
    box = host.container("shaped")
    shape(box.namespace, "far")
    host.start(None, "collector", "read_udp", box.gateway, PORT, 10**6)
    flooder = host.start(box, "flooder", "send_udp", box.gateway, PORT, 1000)
    victim = host.start(box, "service", "send_udp", box.gateway, PORT, 30)
    return Trouble("net.drops", "far in shaped", [flooder], [victim])


def packets_too_large_for_a_veth(host):
    """Both ends count each of them as dropped."""
    box = host.container("narrow")
    box.namespace.run("ip", "link", "set", "far", "mtu", 600)
    host.start(box, "reader", "read_udp", box.address, PORT, 10**6)
    host.start(None, "sender", "send_udp", box.address, PORT, 300)
    return Trouble("net.drops", box.veth)


def server_does_not_accept(host):
    box = host.container("deaf")
    server = host.start(box, "deaf", "never_accept", "0.0.0.0", PORT, 4)
    host.start(None, "caller", "connect", box.address, PORT, 30)
    return Trouble("tcp.listen_overflow", f"0.0.0.0:{PORT} in deaf", [server])


def slow_udp_reader(host):
    box = host.container("dawdling")
    reader = host.start(box, "dawdler", "read_udp", LOOPBACK, PORT, 20)
    host.start(box, "talker", "send_udp", LOOPBACK, PORT, 1000)
    return Trouble("udp.drops", f"{LOOPBACK}:{PORT} in dawdling", [reader])


def lossy_path(host):
    box = host.container("lossy")
    host.start(None, "receiver", "read_tcp", box.gateway, PORT)
    sender = host.start(box, "uploader", "send_tcp", box.gateway, PORT, 4, 2)
    drop_incoming(host.lab.here, f"iifname {box.veth} numgen random mod 100 < 8")
    return Trouble("tcp.retransmits", f"{box.gateway}:{PORT} in lossy", victims=[sender])


def lossy_path_between_two(host):
    """Each sends to the other, so the counters of both tell of it."""
    boxes = host.container("east"), host.container("west")
    host.lab.here.run("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
    for box in boxes:
        box.namespace.run("ip", "route", "add", "default", "via", box.gateway)
        host.start(box, "receiver", "read_tcp", box.address, PORT)
    senders = [host.start(box, "replica", "send_tcp", other.address, PORT, 4, 2)
               for box, other in (boxes, boxes[::-1])]
    for box in boxes:
        drop_incoming(box.namespace, f"tcp dport {PORT} numgen random mod 100 < 8")
    return Trouble("tcp.retransmits", f":{PORT} in ", victims=senders)


def refused_connects(host):
    box = host.container("lonely")
    client = host.start(box, "refused", "connect", LOOPBACK, PORT, 5, 1000, loads=LIMIT_LOADS)
    return Trouble("tcp.connect_failed", f"{LOOPBACK}:{PORT} in lonely", victims=[client])


def ports_run_out(host):
    box = host.container("portless", ip_local_port_range="40000 40099")
    host.start(box, "server", "serve", PORT, loads=LIMIT_LOADS)
    hog = host.start(box, "port_hog", "hold_connections", PORT, loads=LIMIT_LOADS)
    return Trouble("limit.ports", f"{LOOPBACK}:{PORT} in portless", [hog])


def syn_flood(host):
    box = host.container("flooded", tcp_syncookies=0, tcp_max_syn_backlog=16)
    server = host.start(box, "flooded", "listen", box.address, PORT + 1, loads=LIMIT_LOADS)
    drop_incoming(host.lab.here, f"iifname {box.veth} tcp sport {PORT + 1}")
    host.start(None, "syn_sender", "connect", box.address, PORT + 1, 50, 1, loads=LIMIT_LOADS)
    return Trouble("limit.syn_queue", f"{box.address}:{PORT + 1} in flooded", victims=[server])


def busy_server(host):
    box = host.container("busy")
    server = host.start(box, "server", "serve_in_turn", "0.0.0.0", PORT, 150)
    with contextlib.suppress(PermissionError):  # So that nothing else takes its CPU.
        os.sched_setscheduler(server, os.SCHED_FIFO, os.sched_param(1))
    clients = [host.start(None, "client", "ask_in_a_loop", box.address, PORT) for _ in range(4)]
    return Trouble("cpu.busy_server", f"0.0.0.0:{PORT} in busy", [server], clients)


def healthy_twin(host):
    """It has the addresses and ports of the others' troubles."""
    box = host.container("healthy")
    host.start(box, "twin_reader", "read_udp", LOOPBACK, PORT, 10**6)
    host.start(box, "twin_talker", "send_udp", LOOPBACK, PORT, 200)
    host.start(box, "twin_server", "read_tcp", "0.0.0.0", PORT)
    host.start(box, "twin_local", "send_tcp", LOOPBACK, PORT, 2, 1)
    host.start(None, "twin_client", "send_tcp", box.address, PORT, 2, 4)
