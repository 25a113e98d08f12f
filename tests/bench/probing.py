"""Timing a probe around a load that says "ready", works, and prints how long its work took."""

import subprocess
import time
from dataclasses import dataclass

from support import paths, users
from support.processes import Processes, read_line

ROUNDS = 3


@dataclass
class Run:
    start_up_ms: float  # Until the load runs, with the probes in place.
    start_and_stop_ms: float  # The whole run, less the load's work.
    peak_mib: float
    load_figure: float  # The first number that the load printed.


def has_needs(bench, *commands):
    if not users.is_root() or not all(map(paths.find_command, commands)):
        bench.report.problem("skipped", f"needs root and {', '.join(commands)}")
        return False
    return True


def run_probed(bench, command, result=""):
    """`result` is text that the probe must print. GNU time measures the peak, since a child of
    Python starts with Python's."""
    peak = bench.folder / "peak"
    with Processes() as processes:
        started = time.monotonic()
        timed = ["time", "-q", "-f", "%M", "-o", peak, *command]
        process = processes.start(*timed, stderr=subprocess.DEVNULL)
        while read_line(process) != "ready":
            pass
        ready = time.monotonic()
        figure = float(read_line(process).split()[0])
        worked = time.monotonic()
        output = process.communicate()[0].decode()
        stop_ms = (time.monotonic() - worked) * 1000
    if result not in output:
        bench.report.problem("failed", f"{command[0]} printed no result")
    start_up_ms = (ready - started) * 1000
    return Run(start_up_ms, start_up_ms + stop_ms, int(peak.read_text()) / 1024, figure)


def best_of(runs):
    return Run(*(min(figures) for figures in zip(*(vars(run).values() for run in runs))))


def best_in_turns(bench, *contenders):
    """The best figures of each (command, result), which take turns."""
    rounds = [[run_probed(bench, *each) for each in contenders] for _ in range(ROUNDS)]
    return [best_of(runs) for runs in zip(*rounds)]
