"""Resident memory once everything that a dashboard keeps of the past is full."""

import contextlib
import time

from bench import monitors
from bench.crowd import MAIN_CROWD
from bench.measure import MonitorFailed, watch
from bench.scenarios import slow_scenario
from support import paths, users

# With the crowd, the ring is full after about 16 minutes.
PERIODS = 9
PERIOD_SECONDS = 180


def resident_after_a_period(programs):
    deadline = time.monotonic() + PERIOD_SECONDS
    while time.monotonic() < deadline:
        for watched in programs.values():
            watched.drain(0.2)
    return {name: watched.resident_mib() for name, watched in programs.items()}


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
        periods = [resident_after_a_period(programs) for _ in range(PERIODS)]
        return periods, {name: watched.peak_resident_mib() for name, watched in programs.items()}


@slow_scenario
def memory(bench):
    """The crowd for 27 minutes, with top beside it: the peak of resident memory"""
    try:
        with bench.load(MAIN_CROWD):
            periods, peaks = watch_side_by_side(bench)
    except MonitorFailed as failure:
        bench.report.problem("failed", str(failure))
        return
    for name in peaks:
        course = " ".join(f"{period[name]:.1f}" for period in periods)
        bench.report.note(f"(resident MiB every {PERIOD_SECONDS} s, {name}: {course})")
    for user in bench.users:
        what = f"peak resident MiB, {user}"
        bench.report.row(what, peaks[user], monitors.TOP.name, peaks["top"], times_less=1)
