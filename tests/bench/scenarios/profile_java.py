"""`usetop profile` on a JVM, beside `perf record` and `perf report`, which give it no names."""

from bench.scenarios import scenario
from bench.scenarios.profile import (PROFILE_SECONDS, after, has_tools, report_perf, start_perf,
                                     start_usetop)
from support import java, paths
from support.processes import Processes


def measure(bench, name, flags, words):
    """Returns the stacks of the main thread, or None where something is missing."""
    if not paths.find_command("javac"):
        bench.report.problem("skipped", "a JDK must be installed")
        return None
    if not has_tools(bench):
        return None
    with Processes() as processes:
        classes = java.compile_programs("javac", bench.folder / "classes")
        target = java.Jdk(None, processes, "java", classes).start(name, flags, words)
        profiler = start_usetop(bench, processes, target.pid, "--format=folded")
        recording = start_perf(bench, processes, target.pid)
        ours = after(PROFILE_SECONDS, profiler)
        record = recording.finish()
        processes.end(target)
        perf = report_perf(bench, processes, record, "--no-inline")
    report = bench.report
    report.row("CPU ms", ours.cpu_ms, "perf", perf.cpu_ms, times_less=3 if name == "Shares" else 1)
    report.row("peak MiB", ours.peak_mib, "perf", perf.peak_mib, times_less=1)
    stacks = java.parse_folded(ours.output, "java")
    short = java.percent(stacks, lambda frames: f"com.shop.{name}.main" not in frames)
    report.row("% of stacks short of main", short, "", None, at_most=1)
    return stacks


@scenario
def profile_java(bench):
    """3 s at 999 Hz of a JVM that spends 60/30/10 in inlined methods"""
    flags, rounds = java.SHARES_MODES["c2-inlined"]
    if stacks := measure(bench, "Shares", flags, [rounds]):
        error = max(abs(java.percent(stacks, lambda frames: f"com.shop.Shares.{name}" in frames)
                        - share) for name, share in {"sixty": 60, "thirty": 30, "ten": 10}.items())
        bench.report.row("largest error of a share, points", error, "", None, at_most=3)


@scenario
def profile_javac(bench):
    """The same of javac in its first seconds, while nearly every stack brings new code"""
    measure(bench, "Compiling", [], ["-d", bench.folder / "compiled", *java.SOURCES])
