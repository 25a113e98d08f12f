"""`usetop profile` at 99 Hz on four threads, 24 frames deep, beside py-spy, Austin and rbspy."""

import shutil
import statistics
import subprocess
import time

from bench.scenarios import scenario
from bench.scenarios.profile import Timed, after, has_tools, start_usetop
from support.conda import installed
from support.interpreters import Interpreter
from support.processes import Processes, read_line

SECONDS = 5
RATE = 99
SPELLS = 15
SPELL_SECONDS = 0.25


def share_pct(run):
    """Of one CPU, with its start."""
    return run.cpu_ms / SECONDS / 10


def compare_cpu(bench, processes, target, peers):
    """`peers` has each package's arguments, and how many times less usetop should take."""
    ours = after(SECONDS, start_usetop(bench, processes, target.pid, "-F", RATE))
    if "sixty" not in ours.output:
        bench.report.problem("failed", "usetop named no function")
    bench.report.row("% of a CPU", share_pct(ours), "", None, at_most=1.3)
    if not shutil.which("micromamba"):
        bench.report.problem("skipped", "the peers need micromamba")
        return
    for package, (arguments, times_less) in peers.items():
        command = [installed(package) / "bin" / package, *arguments, "-p", target.pid]
        theirs = Timed(bench, processes, *command).finish(interrupt=False)
        bench.report.row("% of a CPU", share_pct(ours), package, share_pct(theirs),
                         times_less=times_less)


def rounds_per_cpu_second(target):
    """The kernel counts the time in which it takes a sample as the target's."""
    def look():
        target.stdin.write(b"\n")
        target.stdin.flush()
        return map(float, read_line(target).split())

    rounds, seconds = look()
    time.sleep(SPELL_SECONDS)
    later_rounds, later_seconds = look()
    return (later_rounds - rounds) / (later_seconds - seconds)


def slowdown_pct(bench, processes, target):
    """The median of many short turns, since the machine's own speed drifts by more."""
    ratios = []
    for _ in range(SPELLS):
        alone = rounds_per_cpu_second(target)
        profiler = start_usetop(bench, processes, target.pid, "-F", RATE)
        time.sleep(SPELL_SECONDS)
        ratios.append(alone / rounds_per_cpu_second(target))
        profiler.finish()
    return 100 * (statistics.median(ratios) - 1)


@scenario
def profile_python(bench):
    """5 s at 99 Hz of four Python threads"""
    if not has_tools(bench):
        return
    output = bench.folder / "stacks"
    peers = {
        "py-spy": (["record", "-r", RATE, "-d", SECONDS, "-f", "raw", "-o", output], 3),
        "austin": (["-i", 1000000 // RATE, "-x", SECONDS, "-o", output], 1),
    }
    with Processes() as processes:
        command = Interpreter("/usr/bin/python3").scene("counted")
        target = processes.start(*command, stdin=subprocess.PIPE)
        read_line(target)
        compare_cpu(bench, processes, target, peers)
        slower = slowdown_pct(bench, processes, target)
    bench.report.row("% by which the target is slowed", max(slower, 0.0), "", None, at_most=2)


@scenario
def profile_ruby(bench):
    """5 s at 99 Hz of four Ruby threads"""
    if not has_tools(bench):
        return
    arguments = ["record", "--silent", "-r", RATE, "-d", SECONDS, "--format", "collapsed",
                 "--file", bench.folder / "stacks", "--raw-file", bench.folder / "raw"]
    with Processes() as processes:
        target = Interpreter("/usr/bin/ruby").start(processes, "threads")
        compare_cpu(bench, processes, target, {"rbspy": (arguments, 1)})
