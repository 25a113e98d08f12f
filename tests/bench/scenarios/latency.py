"""`usetop latency` beside bpftrace, and what each of its probes costs."""

import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass

from bench.scenarios import scenario
from support import paths, probes, users
from support.latency import WORK
from support.processes import Processes, read_line
from support.usetop import Usetop

ROUNDS = 3
PAIRS = 200_000
SCRIPT = """
usdt:PROGRAM:work__start { @start[tid] = nsecs; }
usdt:PROGRAM:work__done /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }
"""


@dataclass
class Run:
    start_up_ms: float  # Until the command runs, with the probes in place.
    start_and_stop_ms: float  # The whole run, less the burst.
    peak_mib: float
    pair_us: float


def run_burst(bench, command):
    """GNU time measures the peak, since a child of Python starts with Python's."""
    peak = bench.folder / "peak"
    with Processes() as processes:
        started = time.monotonic()
        timed = ["time", "-q", "-f", "%M", "-o", peak, *command]
        process = processes.start(*timed, stderr=subprocess.DEVNULL)
        while read_line(process) != "ready":
            pass
        start_up_ms = (time.monotonic() - started) * 1000
        burst_ms = float(read_line(process))
        histogram = process.communicate()[0].decode()
        whole_ms = (time.monotonic() - started) * 1000
    if len(command) > len(burst()) and not re.search("[@#]{40}", histogram):
        bench.report.problem("failed", f"{command[0]} printed no histogram")
    peak_mib = int(peak.read_text()) / 1024
    return Run(start_up_ms, whole_ms - burst_ms, peak_mib, burst_ms * 1000 / PAIRS)


def best_of(runs):
    return Run(*(min(figures) for figures in zip(*(vars(run).values() for run in runs))))


def has_needs(bench, *commands):
    if not users.is_root() or not all(map(paths.find_command, commands)):
        bench.report.problem("skipped", f"needs root and {', '.join(commands)}")
        return False
    return True


def usetop():
    return Usetop(paths.usetop_binary(), privileged=True)


def burst():
    return [str(paths.load_program("marked")), "burst", str(PAIRS), "wait"]


def timing(*arguments):
    return [paths.usetop_binary(), "latency", *arguments, "--output", "-", "--", *burst()]


@scenario
def latency_markers(bench):
    """A histogram of 200,000 pairs of markers, the best of three runs"""
    if not has_needs(bench, "bpftrace", "time"):
        return
    bpftrace = ["bpftrace", "-e", SCRIPT.replace("PROGRAM", burst()[0]), "-c", " ".join(burst())]
    rounds = [(run_burst(bench, timing(*WORK)), run_burst(bench, bpftrace)) for _ in range(ROUNDS)]
    ours, theirs = (best_of(runs) for runs in zip(*rounds))
    row = bench.report.row
    row("ms until the command runs", ours.start_up_ms, "bpftrace", theirs.start_up_ms)
    whole = (ours.start_and_stop_ms, "bpftrace", theirs.start_and_stop_ms)
    row("ms to start and stop", *whole, times_less=4)
    row("peak MiB", ours.peak_mib, "bpftrace", theirs.peak_mib, times_less=4)
    row("us that a pair takes", ours.pair_us, "bpftrace", theirs.pair_us, times_less=1)


def probed_and_alone(processes, load, *arguments):
    """The time that perf or dd reports under the probe and without it, as the cells of a row."""

    def once():
        output = processes.start(*load, stderr=subprocess.STDOUT).communicate()[0].decode()
        return float(re.search(r"([\d.]+) (usecs/op|s,)", output)[1])

    alone = min(once() for _ in range(ROUNDS))
    probe = probes.attach(usetop(), processes, "latency", "-p", os.getpid(), *arguments)
    probed = min(once() for _ in range(ROUNDS))
    probe.send_signal(signal.SIGINT)
    probe.communicate()
    return probed, "alone", alone


@scenario
def latency_overhead(bench):
    """What an event takes under each probe, the best of three runs"""
    if not has_needs(bench, "time", "perf", "taskset", "losetup"):
        return
    row = bench.report.row
    for what, arguments in {
        "a pair of markers": WORK,
        "a pair with --match and --text": (*WORK, "--match", 1, "--text", 2),
        "a call of a function": ("--function", "begin"),
    }.items():
        best = best_of(run_burst(bench, timing(*arguments)) for _ in range(ROUNDS))
        row(f"us for {what}", best.pair_us, "", None)
    with Processes() as processes:
        stranger = processes.start(*burst(), stdin=subprocess.PIPE)
        read_line(stranger)
        probes.attach(usetop(), processes, "latency", "-p", stranger.pid, *WORK)
        best = best_of(run_burst(bench, burst()) for _ in range(ROUNDS))
        row("us for a pair in another process", best.pair_us, "", None)
    with Processes() as processes:
        pipe = ["taskset", "-c", min(os.sched_getaffinity(0)), "perf", "bench", "sched", "pipe"]
        switches = probed_and_alone(processes, [*pipe, "-l", 100_000], "--run-queue")
        row("us for two wake-ups and switches", *switches)
    measure_disk(bench)


def measure_disk(bench):
    requests = 20_000
    image = bench.folder / "image"
    image.write_bytes(bytes(512 * requests))
    losetup = ["losetup", "--find", "--show", image]
    device = subprocess.run(losetup, capture_output=True, text=True, check=True).stdout.strip()
    try:
        with Processes() as processes:
            read = ["dd", f"if={device}", "of=/dev/null", "iflag=direct", "bs=512"]
            pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), *read]
            probed, peer, alone = probed_and_alone(processes, pinned, "--disk")
    finally:
        subprocess.run(["losetup", "--detach", device], check=True)
    scale = 1e6 / requests
    bench.report.row("us for a read of a loop device", probed * scale, peer, alone * scale)
