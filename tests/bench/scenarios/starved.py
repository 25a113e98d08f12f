"""How long a key takes when the monitor shares a cgroup with loads that starve it."""

import statistics
import time

from bench.measure import MonitorFailed, watch
from bench.scenarios import scenario
from support import paths, users
from support.cgroups import NoCgroup, joining, temporary_cgroup
from support.processes import Processes
from support.starvation import spinners, thrashers
from support.uncached import uncached_copy

# The arguments, a text of the first frame, and keys that redraw much of the screen in turn.
MONITORS = {
    "usetop": ([], b"UTILIZATION", "21"),
    "top": (["-d", 1], b"PID", "NP"),
    "htop": (["-d", 10], b"PID", "NP"),
}
PAUSE_SECONDS = 0.17  # Keys fall on every part of a refresh.


def answers_ms(watched, keys, seconds):
    times = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        while watched.read(PAUSE_SECONDS) is not None:
            pass
        times.append(watched.ms_to_answer(keys[len(times) % len(keys)]))
    return times


def measure(bench, name, user, load):
    arguments, first_frame, keys = MONITORS[name]
    program = paths.usetop_binary() if name == "usetop" else paths.find_command(name)
    command = [*uncached_copy(program, bench.folder), *arguments]
    command = users.unprivileged(command) if user == "unprivileged" else command
    limits, load_command = load(bench.folder)
    with temporary_cgroup(*limits) as cgroup, Processes() as processes, \
            watch(joining(cgroup, command), {"HOME": bench.folder}, on_terminal=True) as watched:
        watched.ms_until_it_shows(first_frame)
        watched.drain(0.5)
        processes.start(*joining(cgroup, load_command))
        watched.drain(1)
        return answers_ms(watched, keys, bench.seconds)


def compare(bench, load):
    peers = filter(paths.find_command, ["top", "htop"])
    theirs = {name: measure(bench, name, "root", load) for name in peers}
    for user in bench.users:
        ours = measure(bench, "usetop", user, load)
        for figure, pick in (("median", statistics.median), ("slowest", max)):
            for name, times in theirs.items():
                what = f"{load.__name__}, {figure}, {user}"
                bench.report.row(what, pick(ours), name, pick(times))


@scenario
def starved(bench):
    """The answer to a key in ms, among 100 spinners and beside thrashers"""
    for load in (spinners, thrashers):
        try:
            compare(bench, load)
        except NoCgroup as need:
            bench.report.problem("skipped", f"it {need}")
        except MonitorFailed as failure:
            bench.report.problem("failed", str(failure))
