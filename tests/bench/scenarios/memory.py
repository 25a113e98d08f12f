"""Resident memory once everything that a dashboard keeps of the past is full."""

import contextlib
import itertools
import time

from bench import monitors
from bench.crowd import MAIN_CROWD
from bench.measure import MonitorFailed, watch
from bench.scenarios import slow_scenario
from support import paths, users

# With the crowd, the ring is full after about 20 minutes.
PERIODS = 9
PERIOD_SECONDS = 180


def peaks_of_a_period(programs):
    peaks = dict.fromkeys(programs, 0)
    deadline = time.monotonic() + PERIOD_SECONDS
    for name, watched in itertools.cycle(programs.items()):
        watched.drain(0.2)
        peaks[name] = max(peaks[name], watched.resident_mib())
        if time.monotonic() > deadline:
            return peaks


def watch_side_by_side(bench):
    usetop = [users.public_copy(paths.usetop_binary(), bench.folder), "-H", *bench.usetop_arguments]
    commands = {"top": monitors.TOP.command.split()}
    for user in bench.users:
        commands[user] = users.unprivileged(usetop) if user == "unprivileged" else usetop
    with contextlib.ExitStack() as stack:
        programs = {}
        for name, command in commands.items():
            programs[name] = stack.enter_context(watch(command, {"HOME": bench.folder}, True))
            # Being small counts only if usetop sees the load.
            programs[name].ms_until_it_shows(b"PID" if name == "top" else b"crowd")
        return [peaks_of_a_period(programs) for _ in range(PERIODS)]


@slow_scenario
def memory(bench):
    """The crowd for 27 minutes, with top beside it: the peak of resident memory"""
    try:
        with bench.load(MAIN_CROWD):
            periods = watch_side_by_side(bench)
    except MonitorFailed as failure:
        bench.report.problem("failed", str(failure))
        return
    top_mib = max(period["top"] for period in periods)
    for user in bench.users:
        peaks = [period[user] for period in periods]
        bench.report.note(f"(resident MiB, {user}: {' '.join(f'{peak:.4g}' for peak in peaks)})")
        bench.report.row(
            f"peak resident MiB, {user}", max(peaks), monitors.TOP.name, top_mib, times_less=1
        )
