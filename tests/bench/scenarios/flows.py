"""The flow table beside a bpftrace script that does what tcptop does, under iperf3."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench.bench import Bench
from bench.measure import Watched, cpu_seconds, watch
from bench.probing import has_needs
from bench.scenarios import scenario
from support import paths
from support.processes import Processes, read_line

TURNS = 40
TURN_SECONDS = 0.15
WATCHED_SECONDS = 5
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
WITH_TRACEFS = 'mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"'
BPFTRACE = ["unshare", "--mount", "sh", "-c", WITH_TRACEFS, "-",
            "bpftrace", "-B", "none", "-e", SCRIPT]


class Iperf:
    """A client and a server on loopback. They share one CPU, so all that the hooks take at both
    ends is missing from their throughput."""

    def __init__(self, processes: Processes, *options: str) -> None:
        iperf = ("taskset", "-c", max(os.sched_getaffinity(0)), "iperf3", "--forceflush")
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


def usetop(*arguments: str) -> list[str]:
    return [str(paths.usetop_binary()), "-b", "--tables", "flow", *arguments]


@contextlib.contextmanager
def tracing(command: list[str], sign: bytes) -> Iterator[Watched]:
    with watch(command, {}, on_terminal=False) as watched:
        watched.ms_until_it_shows(sign)
        yield watched


def measure_loss(bench: Bench, name: str, options: list[str], **target: int) -> None:
    with Processes() as processes:
        iperf = Iperf(processes, *options)
        alone, losses = [iperf.bytes_per_second()], []
        for _ in range(TURNS):
            with tracing(usetop("-d", "0.1"), b"iperf3"):
                traced = iperf.bytes_per_second()
            alone.append(iperf.bytes_per_second())
            losses.append(100 * (1 - traced / statistics.mean(alone[-2:])))
    low, median, high = statistics.quantiles(losses)
    bench.report.row(f"% lost, {name}", median, "", None, **target)
    bench.report.note(f"({statistics.median(alone) * 8 / 1e9:.1f} Gbit/s alone; "
                      f"the middle half of the turns lost {low:.1f}% to {high:.1f}%)")


@scenario
def flow_overhead(bench: Bench) -> None:
    """Throughput that a saturating iperf3 loses, the median of 40 turns with and without"""
    if has_needs(bench, "iperf3", "taskset"):
        measure_loss(bench, "TCP", [], at_most=3)
        measure_loss(bench, "UDP, 1,400 bytes", ["-u", "-b", "0", "-l", "1400"], at_most=3)


def cost_of(command: list[str]) -> tuple[float, float, float]:
    """CPU time in ms from its start, and its resident and peak MiB."""
    started = time.monotonic()
    with tracing(command, b"iperf3") as watched:
        watched.drain(started + WATCHED_SECONDS - time.monotonic())
        cpu_ms = cpu_seconds(watched.pid) * 1000
        return cpu_ms, watched.resident_mib(), watched.peak_resident_mib()


@scenario
def flow_cost(bench: Bench) -> None:
    """Five seconds of traffic by process and peer, start included, with 20 connections"""
    if not has_needs(bench, "iperf3", "taskset", "bpftrace"):
        return
    with Processes() as processes:
        Iperf(processes, "-P", "20", "-b", "20M")
        costs = zip(cost_of(usetop()), cost_of(BPFTRACE))
    for what, (ours, theirs) in zip(("CPU ms", "resident MiB", "peak MiB"), costs):
        bench.report.row(what, ours, "bpftrace", theirs, times_less=2)
