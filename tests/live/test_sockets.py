"""Sockets and TCP use per process, on the loopback interface of a namespace of the test's own."""

import re

import pytest

from faults.lab import Namespace
from support.processes import read_line
from support.samples import rows
from support.talker import Talker
from support.watch import Watch

pytestmark = pytest.mark.needs_root
MIB = 1 << 20
SOCKETS = ("--fields", ",".join(f"socket.{name}" for name in """protocol state local peer port pid
    accept_queue backlog drops_ever receive_queue_bytes rtt_seconds netns""".split()))
TRAFFIC = ("--tables", "process,tcp_traffic",
           "--fields", "pid,tcp_rx_bytes_per_s,tcp_tx_bytes_per_s")


@pytest.fixture
def here(processes):
    return Namespace(processes)


@pytest.fixture
def workload(processes, here):
    return Talker(processes, here)


def test_queues_drops_and_owners(usetop, processes, here, workload):
    workload.do("server = create_server(('127.0.0.1', 80), backlog=5)")
    workload.do("client = create_connection(('127.0.0.1', 80)); client.send(b'unread')")
    workload.do("udp = socket(AF_INET, SOCK_DGRAM); udp.setsockopt(SOL_SOCKET, SO_RCVBUF, 1)")
    workload.do("udp.bind(('127.0.0.1', 53))")
    workload.do("[udp.sendto(bytes(999), ('127.0.0.1', 53)) for _ in range(50)]")
    watch = Watch(processes, here.command(*usetop.command(*SOCKETS)), seconds=0.1)
    watch.row("socket", state="listen", local="127.0.0.1:80", peer=None, accept_queue=1, backlog=5,
              pid=workload.pid)
    watch.row("socket", state="established", port=80, receive_queue_bytes=6, pid=None)
    assert watch.row("socket", peer="127.0.0.1:80", pid=workload.pid)["rtt_seconds"] > 0
    assert 40 < watch.row("socket", protocol="udp", port=53, pid=workload.pid)["drops_ever"] < 50
    workload.do("accepted = server.accept(); udp.close()")
    watch.row("socket", state="established", port=80, pid=workload.pid)
    assert not rows(watch.next(), "socket", protocol="udp", netns=None)


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_the_table_alone_names_owners_in_its_first_sample(usetop, here, workload, form):
    workload.do("server = create_server(('127.0.0.1', 80), backlog=5)")
    output = here.run(*usetop.command("-b", "-n", 1, "-d", 0.1, "--tables", "socket",
                                      "--format", form))
    assert re.search(rf"\b{workload.pid}\b.*python", output)
    assert form != "text" or re.search("ACCEPT-Q +BACKLOG", output)


@pytest.mark.needs_path("/proc/net/if_inet6")
def test_ipv6_addresses(usetop, processes, here, workload):
    workload.do("server = create_server(('::', 80), family=AF_INET6, dualstack_ipv6=True)")
    workload.do("clients = [create_connection((host, 80)) for host in ('::1', '127.0.0.1')]")
    sample = Watch(processes, here.command(*usetop.command(*SOCKETS)), seconds=0.1).next()
    assert {row["local"] for row in rows(sample, "socket", port=80, netns=None)} == {
        "[::]:80", "[::1]:80", "127.0.0.1:80"}


def test_bytes_go_to_their_process_once(usetop, processes, here, workload):
    workload.do(f"old = pair(); move(*old, {8 * MIB})")
    watch = Watch(processes, here.command(*usetop.command(*TRAFFIC)), seconds=0.1)
    for _ in range(5):
        watch.row("process", pid=workload.pid, tcp_rx_bytes_per_s=0)
    workload.do(f"new = pair(); move(*new, {MIB})")
    watch.until(lambda _: watch.total("process", "tcp_rx_bytes_per_s", pid=workload.pid) > MIB / 2)
    workload.do(f"move(*old, {MIB}); [each.close() for each in old]")
    watch.until(
        lambda _: watch.total("process", "tcp_tx_bytes_per_s", pid=workload.pid) > 1.5 * MIB)
    for _ in range(5):
        sample = watch.next()
    # A table's own interval differs a little from the sample's.
    for rate in ("tcp_rx_bytes_per_s", "tcp_tx_bytes_per_s"):
        assert watch.total("process", rate, pid=workload.pid) < 4 * MIB
    assert watch.total("tcp_traffic", "unattributed_rx_bytes_per_s") == 0
    assert rows(sample, "process", pid=here.pid)[0]["tcp_rx_bytes_per_s"] == 0


def test_bytes_in_another_namespace_count_for_their_process_alone(usetop, processes, here):
    elsewhere = Talker(processes, Namespace(processes))
    elsewhere.do("ends = pair()")
    watch = Watch(processes, here.command(*usetop.command(*TRAFFIC)), seconds=0.1)
    watch.row("process", pid=elsewhere.pid, tcp_rx_bytes_per_s=0)
    elsewhere.do(f"move(*ends, {MIB})")
    watch.until(lambda _: watch.total("process", "tcp_rx_bytes_per_s", pid=elsewhere.pid) > MIB / 2)
    assert watch.total("tcp_traffic", "rx_bytes_per_s") == 0


def test_slowed_tasks_say_so_and_keep_their_traffic(usetop, processes, here, workload, program):
    def add_crowd():
        read_line(processes.start(program("crowd"), "--threads", 5000, "--waking", 20, "--rotate"))

    def with_enough_threads(condition):
        """A fast machine reads one crowd too cheaply to be slowed, so it gets more of them."""
        def check(sample):
            if spare_crowds and len(watch.seen) >= spare_crowds[0]:
                spare_crowds.pop(0)
                add_crowd()
            return condition(sample)

        return watch.until(check)[-1]

    def task_collector(sample):
        return rows(sample, "collector", name="tasks")[0]

    add_crowd()
    spare_crowds = [100, 200, 300]  # After how many samples each one comes.
    arguments = ("--task-reader", "proc", "-p", workload.pid)
    command = here.command(*usetop.command(*arguments, *TRAFFIC, "--tables", "collector"))
    watch = Watch(processes, command, seconds=0.01)
    workload.do("ends = pair()")
    tasks = task_collector(
        with_enough_threads(lambda sample: task_collector(sample)["slowed_to_seconds"]))
    assert "less often" in tasks["reason"] and tasks["state"] == "partial"

    def sees_traffic_while_slowed(sample):
        workload.do("move(*ends, 4096)")
        is_slowed = task_collector(sample)["slowed_to_seconds"]
        return is_slowed and rows(sample, pid=workload.pid)[0]["tcp_rx_bytes_per_s"]

    with_enough_threads(sees_traffic_while_slowed)
    assert not any(rows(sample, "collector", name="traffic", state="failed")
                   for sample in watch.seen)


def test_short_connections_are_counted(usetop, processes, here, workload):
    watch = Watch(processes, here.command(*usetop.command(*TRAFFIC)), seconds=0.1)
    workload.do("[move(*pair(), 8192) for _ in range(128)]")
    watch.until(lambda _: watch.total("tcp_traffic", "unattributed_rx_bytes_per_s") > MIB / 2)


def test_hidden_processes_are_unknown(unprivileged_usetop, processes, here, workload):
    workload.do("ends = pair()")
    watch = Watch(processes, here.command(*unprivileged_usetop.command(*TRAFFIC)), seconds=0.1)
    workload.do(f"move(*ends, {MIB})")
    watch.row("tcp_traffic", unattributed_pct=100)
    watch.row("process", pid=workload.pid, tcp_rx_bytes_per_s=None)
    watch.row("process", pid=watch.process.pid, tcp_rx_bytes_per_s=0)
