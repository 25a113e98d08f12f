"""The flow table beside a bpftrace script that does what tcptop does, under iperf3."""

import os
import subprocess
import time
from pathlib import Path

from bench.bench import Bench
from bench.measure import cpu_seconds
from bench.probing import has_needs
from bench.scenarios import scenario
from bench.tracing import TURN_SECONDS, Tracing
from support.processes import Processes, read_line

# tcptop itself needs kprobes, which not every kernel has.
SCRIPT = """
tracepoint:sock:sock_send_length /args->ret > 0/ {
    $socket = (struct sock *)args->sk;
    @sent[pid, comm, $socket->__sk_common.skc_daddr, $socket->__sk_common.skc_dport] =
        sum(args->ret);
}
tracepoint:sock:sock_recv_length /args->ret > 0/ {
    $socket = (struct sock *)args->sk;
    @received[pid, comm, $socket->__sk_common.skc_daddr, $socket->__sk_common.skc_dport] =
        sum(args->ret);
}
interval:s:1 { time(); print(@sent); print(@received); clear(@sent); clear(@received); }
"""
FLOW = Tracing("flow", b"iperf3", SCRIPT)


class Iperf:
    """A client and a server on loopback. They share one CPU, so all that the hooks take at both
    ends is missing from their throughput."""

    def __init__(self, processes: Processes, *options: str) -> None:
        cpu = max(os.sched_getaffinity(0))
        iperf = ("nice", "-n", -20, "taskset", "-c", cpu, "iperf3", "--forceflush")
        apart = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-")
        server = processes.start(*apart, *iperf, "-s", stderr=subprocess.DEVNULL)
        while "listening" not in read_line(server):
            pass
        client = processes.start("nsenter", "--target", server.pid, "--net", *iperf,
                                 "-c", "127.0.0.1", "-t", 600, *options)
        while "connected" not in read_line(client):
            pass
        self._pids = server.pid, client.pid

    def _progress(self) -> tuple[int, float]:
        counters = Path(f"/proc/{self._pids[0]}/net/dev").read_text().split("lo:")[1]
        return int(counters.split()[0]), sum(map(cpu_seconds, self._pids))

    def bytes_per_second(self) -> float:
        """By their CPU time, so that other work on that CPU does not count."""
        bytes_before, seconds_before = self._progress()
        time.sleep(TURN_SECONDS)
        bytes_after, seconds_after = self._progress()
        return (bytes_after - bytes_before) / (seconds_after - seconds_before)


def measure_loss(bench: Bench, name: str, options: list[str], **target: int) -> None:
    with Processes() as processes:
        FLOW.measure_loss(bench, name, Iperf(processes, *options).bytes_per_second,
                          lambda rate: f"{rate * 8 / 1e9:.1f} Gbit/s", **target)


@scenario
def flow_overhead(bench: Bench) -> None:
    """Throughput that a saturating iperf3 loses, the median of 40 turns with and without"""
    if has_needs(bench, "iperf3", "taskset"):
        measure_loss(bench, "TCP", [], at_most=3)
        measure_loss(bench, "UDP, 1,400 bytes", ["-u", "-b", "0", "-l", "1400"], at_most=3)


@scenario
def flow_cost(bench: Bench) -> None:
    """Five seconds of traffic by process and peer, start included, with 20 connections"""
    if not has_needs(bench, "iperf3", "taskset", "bpftrace"):
        return
    with Processes() as processes:
        Iperf(processes, "-P", "20", "-b", "20M")
        FLOW.compare_costs(bench)
