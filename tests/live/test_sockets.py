"""Sockets and TCP use per process, on the loopback interface of a namespace of the test's own."""

import os
import subprocess
import sys

import pytest

from faults.lab import Namespace
from support.feed import Feed, rows
from support.processes import read_line

pytestmark = pytest.mark.needs_root
MIB = 1 << 20
SOCKETS = ("--fields", ",".join(f"socket.{name}" for name in """protocol state local peer port pid
    accept_queue backlog drops_ever receive_queue_bytes rtt_seconds""".split()))
TRAFFIC = ("--tables", "process,tcp_traffic",
           "--fields", "pid,tcp_rx_bytes_per_s,tcp_tx_bytes_per_s")

# Runs each line of its input.
PUPPET = """
import os, sys, time
from socket import *
def pair():
    with create_server(("127.0.0.1", 0)) as listener:
        return create_connection(listener.getsockname()), listener.accept()[0]
def move(source, sink, count):
    for _ in range(count // 4096):
        source.sendall(bytes(4096))
        sink.recv(4096, MSG_WAITALL)
for line in sys.stdin:
    exec(line)
    print("done", flush=True)
"""


class Puppet:
    def __init__(self, processes, here):
        command = here.command(sys.executable, "-S", "-c", PUPPET)
        self._process = processes.start(*command, stdin=subprocess.PIPE, bufsize=0)
        self.pid = self._process.pid

    def do(self, line):
        self._process.stdin.write(line.encode() + b"\n")
        assert read_line(self._process) == "done"


@pytest.fixture
def here(processes):
    return Namespace(processes)


@pytest.fixture
def puppet(processes, here):
    return Puppet(processes, here)


def test_queues_drops_and_owners(usetop, processes, here, puppet):
    puppet.do("server = create_server(('127.0.0.1', 80), backlog=5)")
    puppet.do("client = create_connection(('127.0.0.1', 80)); client.send(b'unread')")
    puppet.do("udp = socket(AF_INET, SOCK_DGRAM); udp.setsockopt(SOL_SOCKET, SO_RCVBUF, 1)")
    puppet.do("udp.bind(('127.0.0.1', 53))")
    puppet.do("[udp.sendto(bytes(999), ('127.0.0.1', 53)) for _ in range(50)]")
    feed = Feed(processes, here.command(*usetop.command(*SOCKETS)))
    feed.row("socket", state="listen", local="127.0.0.1:80", peer=None, accept_queue=1, backlog=5,
             pid=puppet.pid)
    feed.row("socket", state="established", port=80, receive_queue_bytes=6, pid=None)
    assert feed.row("socket", peer="127.0.0.1:80", pid=puppet.pid)["rtt_seconds"] > 0
    assert 40 < feed.row("socket", protocol="udp", port=53, pid=puppet.pid)["drops_ever"] < 50
    puppet.do("accepted = server.accept(); udp.close()")
    feed.row("socket", state="established", port=80, pid=puppet.pid)
    assert not rows(feed.next(), "socket", {"protocol": "udp"})


@pytest.mark.needs_path("/proc/net/if_inet6")
def test_ipv6_addresses(usetop, processes, here, puppet):
    puppet.do("server = create_server(('::', 80), family=AF_INET6, dualstack_ipv6=True)")
    puppet.do("clients = [create_connection((host, 80)) for host in ('::1', '127.0.0.1')]")
    sample = Feed(processes, here.command(*usetop.command(*SOCKETS))).next()
    assert {row["local"] for row in rows(sample, "socket", {"port": 80})} == {
        "[::]:80", "[::1]:80", "127.0.0.1:80"}


def test_bytes_go_to_their_process_once(usetop, processes, here, puppet):
    puppet.do(f"old = pair(); move(*old, {8 * MIB})")
    feed = Feed(processes, here.command(*usetop.command(*TRAFFIC)))
    for _ in range(5):
        feed.row("process", pid=puppet.pid, tcp_rx_bytes_per_s=0)
    puppet.do(f"new = pair(); move(*new, {MIB})")
    feed.until(lambda _: feed.total("process", "tcp_rx_bytes_per_s", pid=puppet.pid) > MIB / 2)
    puppet.do(f"move(*old, {MIB}); [each.close() for each in old]")
    feed.until(lambda _: feed.total("process", "tcp_tx_bytes_per_s", pid=puppet.pid) > 1.5 * MIB)
    for _ in range(5):
        sample = feed.next()
    # A table's own interval differs a little from the sample's.
    for rate in ("tcp_rx_bytes_per_s", "tcp_tx_bytes_per_s"):
        assert feed.total("process", rate, pid=puppet.pid) < 4 * MIB
    assert feed.total("tcp_traffic", "unattributed_rx_bytes_per_s") == 0
    assert rows(sample, "process", {"pid": here.pid})[0]["tcp_rx_bytes_per_s"] == 0
    assert rows(sample, "process", {"pid": os.getpid()})[0]["tcp_rx_bytes_per_s"] is None


def test_short_connections_are_counted(usetop, processes, here, puppet):
    feed = Feed(processes, here.command(*usetop.command(*TRAFFIC)))
    puppet.do("[move(*pair(), 8192) for _ in range(128)]")
    feed.until(lambda _: feed.total("tcp_traffic", "unattributed_rx_bytes_per_s") > MIB / 2)


def test_hidden_processes_are_unknown(unprivileged_usetop, processes, here, puppet):
    puppet.do("ends = pair()")
    feed = Feed(processes, here.command(*unprivileged_usetop.command(*TRAFFIC)))
    puppet.do(f"move(*ends, {MIB})")
    feed.row("tcp_traffic", unattributed_pct=100)
    feed.row("process", pid=puppet.pid, tcp_rx_bytes_per_s=None)
    feed.row("process", pid=feed.process.pid, tcp_rx_bytes_per_s=0)
