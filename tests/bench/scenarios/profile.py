"""`usetop profile` beside `perf record` and `perf report`."""

import os
import re
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

from bench.scenarios import scenario
from support import paths, postgres, strict_json
from support.processes import Processes, read_line

PROFILE_SECONDS = 3
PERF_RECORD = ["perf", "record", "--no-bpf-event", "--call-graph", "dwarf", "-F", 999]


@dataclass
class Run:
    output: str
    cpu_ms: float
    peak_mib: float
    answer_ms: float  # From Ctrl-C, or else from the start, to the end of the output.


class Timed:
    """A program under GNU time, since a child of Python starts with Python's peak memory."""

    def __init__(self, bench, processes, *command):
        self._peak = bench.folder / f"peak-{id(self)}"
        timed = ["time", "-q", "-f", "%M", "-o", self._peak, *command]
        env = {"HOME": bench.folder}
        self._process = processes.start(*timed, env=env, stderr=subprocess.DEVNULL)

    def finish(self, interrupt=True):
        since = time.monotonic()
        if interrupt:
            os.killpg(self._process.pid, signal.SIGINT)
        output = self._process.stdout.read().decode(errors="replace")
        answer_ms = (time.monotonic() - since) * 1000
        _, _, usage = os.wait4(self._process.pid, 0)
        cpu_ms = (usage.ru_utime + usage.ru_stime) * 1000
        return Run(output, cpu_ms, int(self._peak.read_text()) / 1024, answer_ms)


def start_usetop(bench, processes, pid, *options):
    return Timed(bench, processes, paths.usetop_binary(), "profile", "-p", pid, *options)


def start_perf(bench, processes, pid):
    return Timed(bench, processes, *PERF_RECORD, "-o", bench.folder / "perf.data", "-p", pid)


def report_perf(bench, processes, record, *options):
    """Recording and reporting as one Run."""
    command = ["perf", "report", "--stdio", "-i", bench.folder / "perf.data", *options]
    report = Timed(bench, processes, *command).finish(interrupt=False)
    return Run(
        report.output,
        record.cpu_ms + report.cpu_ms,
        max(record.peak_mib, report.peak_mib),
        record.answer_ms + report.answer_ms,
    )


def after(seconds, timed):
    time.sleep(seconds)
    return timed.finish()


def has_tools(bench):
    missing = [name for name in ("perf", "time") if not paths.find_command(name)]
    if missing:
        bench.report.problem("skipped", f"{' and '.join(missing)} must be installed")
    return not missing


def compare_costs(report, ours, perf, with_targets):
    def target(**wanted):
        return wanted if with_targets else {}

    report.row("CPU ms", ours.cpu_ms, "perf", perf.cpu_ms, **target(times_less=3))
    report.row("peak MiB", ours.peak_mib, "perf", perf.peak_mib, **target(times_less=2))
    report.row("ms from the end to the answer", ours.answer_ms, "perf", perf.answer_ms, at_most=200)


def compare_accuracy(report, result):
    functions = {row["symbol"]: row for row in result["function"]}
    known = {"sixty": 60, "thirty": 30, "ten": 10}
    error = max(abs(functions[name]["total_pct"] - share) for name, share in known.items())
    short = 100 - functions["main"]["total_pct"]
    report.row("largest error of a share, points", error, "", None, at_most=3)
    report.row("% of stacks short of main", short, "", None, at_most=1)


@scenario
def profile(bench):
    """3 s at 999 Hz of a program that spends 60/30/10 without frame pointers"""
    if not has_tools(bench):
        return
    with Processes() as processes:
        target = processes.start(paths.load_program("shares"), 120)
        read_line(target)
        ours = after(PROFILE_SECONDS, start_usetop(bench, processes, target.pid, "--format=json"))
        record = after(PROFILE_SECONDS, start_perf(bench, processes, target.pid))
        longer = after(4 * PROFILE_SECONDS, start_usetop(bench, processes, target.pid))
        processes.end(target)
        perf = report_perf(bench, processes, record)
    compare_costs(bench.report, ours, perf, with_targets=True)
    report = bench.report
    report.row("peak MiB after 12 s", longer.peak_mib, "after 3 s", ours.peak_mib, times_more=1.1)
    compare_accuracy(bench.report, *strict_json.parse_lines(ours.output))


def plain_name(symbol):
    """libc has several names for one function, and the two tools prefer different ones."""
    name = re.sub(r"^_*(GI_+)?(libc_)?|@.*", "", symbol)
    return {"llseek": "lseek"}.get(name, name)


def compare_top_ten(report, result, perf_text):
    """perf lists each address of a stripped function apart, so only names are compared."""
    lines = re.findall(r"^\s*([\d.]+)%\s+\[[.k]\] (?!0x)(\S+)", perf_text, re.MULTILINE)
    theirs = {plain_name(name): float(share) for share, name in lines[:10]}
    ours = Counter()
    for row in result["function"]:
        if "+0x" not in row["symbol"]:
            ours[plain_name(row["symbol"])] += row["self_pct"]
    for name, share in theirs.items():
        report.row(f"self % in {name}"[:44], float(ours[name]), "perf", share)
    if len(theirs) < 10:
        report.problem("failed", "perf named fewer than ten functions")
        return
    difference = max(abs(ours[name] - share) for name, share in theirs.items())
    report.row("largest difference, points", difference, "", None, at_most=1)
    summary = result["profile"]
    report.row("% of stacks cut", 100 * summary["cut_stacks"] / summary["samples"], "", None)
    report.row("samples lost", summary["lost_samples"], "", None)


@scenario
def profile_postgres(bench):
    """PostgreSQL under pgbench for 8 s, sampled by both at once"""
    if not postgres.find_programs():
        bench.report.problem("skipped", "PostgreSQL is not installed")
        return
    if not has_tools(bench):
        return
    with postgres.running() as server, Processes() as processes:
        usetop = start_usetop(bench, processes, server.pid, "--format", "json", "--top", 200)
        recording = start_perf(bench, processes, server.pid)
        time.sleep(1)
        server.run(server.client("pgbench", "--select-only", "--client", 2, "--time", 8))
        ours = usetop.finish()
        flat = ["--no-children", "-g", "none", "--no-inline", "--sort", "symbol"]
        perf = report_perf(bench, processes, recording.finish(), *flat)
    compare_costs(bench.report, ours, perf, with_targets=False)
    compare_top_ten(bench.report, *strict_json.parse_lines(ours.output), perf.output)
