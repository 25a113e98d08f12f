"""`usetop latency` beside bpftrace, and what each of its probes costs."""

import os
import re
import signal
import subprocess

from bench.probing import ROUNDS, best_in_turns, has_needs
from bench.scenarios import scenario
from support import attached, paths
from support.latency import WORK
from support.processes import Processes, read_line
from support.usetop import Usetop

PAIRS = 200_000
SCRIPT = """
usdt:PROGRAM:work__start { @start[tid] = nsecs; }
usdt:PROGRAM:work__done /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }
"""


def usetop():
    return Usetop(paths.usetop_binary(), privileged=True)


def burst():
    return [str(paths.load_program("marked")), "burst", str(PAIRS), "wait"]


def timing(*arguments):
    command = [paths.usetop_binary(), "latency", *arguments, "--output", "-", "--", *burst()]
    return command, "#" * 40


def pair_us(run):
    return run.load_figure * 1000 / PAIRS


@scenario
def latency_markers(bench):
    """A histogram of 200,000 pairs of markers, the best of three runs"""
    if not has_needs(bench, "bpftrace", "time"):
        return
    bpftrace = ["bpftrace", "-e", SCRIPT.replace("PROGRAM", burst()[0]), "-c", " ".join(burst())]
    ours, theirs = best_in_turns(bench, timing(*WORK), (bpftrace, "@" * 40))
    row = bench.report.row
    row("ms until the command runs", ours.start_up_ms, "bpftrace", theirs.start_up_ms)
    whole = (ours.start_and_stop_ms, "bpftrace", theirs.start_and_stop_ms)
    row("ms to start and stop", *whole, times_less=4)
    row("peak MiB", ours.peak_mib, "bpftrace", theirs.peak_mib, times_less=4)
    row("us that a pair takes", pair_us(ours), "bpftrace", pair_us(theirs), times_less=1)


def probed_and_alone(processes, load, *arguments):
    """The time that perf or dd reports under the probe and without it, as the cells of a row."""

    def once():
        output = processes.start(*load, stderr=subprocess.STDOUT).communicate()[0].decode()
        return float(re.search(r"([\d.]+) (usecs/op|s,)", output)[1])

    alone = min(once() for _ in range(ROUNDS))
    probe = attached.start(usetop(), processes, "latency", "-p", os.getpid(), *arguments)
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
        (best,) = best_in_turns(bench, timing(*arguments))
        row(f"us for {what}", pair_us(best), "", None)
    with Processes() as processes:
        stranger = processes.start(*burst(), stdin=subprocess.PIPE)
        read_line(stranger)
        attached.start(usetop(), processes, "latency", "-p", stranger.pid, *WORK)
        (best,) = best_in_turns(bench, (burst(),))
        row("us for a pair in another process", pair_us(best), "", None)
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
