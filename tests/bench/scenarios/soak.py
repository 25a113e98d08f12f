"""Whether memory and descriptors stay flat while things come and go."""

import contextlib
import itertools
import sys
import time
from pathlib import Path

from bench.measure import MonitorFailed, watch
from bench.past import SAVE_SECONDS, ring_mib
from bench.scenarios import scenario
from support import paths, users
from support.cgroups import cgroup_of_our_own
from support.processes import Processes, read_line

CHURN = Path(__file__).parents[1] / "churn.py"
SCREENS = "1589"  # Those that show what churns.
# The last period is compared with the highest before it.
PERIODS = 12
PERIOD_SECONDS = 18
ALLOWED_GROWTH = {"MiB beside the ring": 0.25, "descriptors": 8}


def peaks_of_a_period(dashboards):
    """For each user, the highest of each figure while the dashboards go through their screens."""
    peaks = {user: dict.fromkeys(ALLOWED_GROWTH, 0) for user in dashboards}
    for key in SCREENS:
        for watched in dashboards.values():
            watched.type(key)
        deadline = time.monotonic() + PERIOD_SECONDS / len(SCREENS)
        for user, watched in itertools.cycle(dashboards.items()):
            watched.drain(0.05)
            for figure, value in zip(peaks[user], (watched.resident_mib(), watched.descriptors())):
                peaks[user][figure] = max(peaks[user][figure], value)
            if time.monotonic() > deadline:
                break
    # The ring is still filling, as it should.
    for user, ring in ring_mib(dashboards).items():
        peaks[user]["MiB beside the ring"] -= ring
    return peaks


def watch_churn(bench):
    usetop = [users.public_copy(paths.usetop_binary(), bench.folder), "-d", "0.05"]
    usetop += bench.usetop_arguments
    with cgroup_of_our_own() as cgroup, Processes() as processes, contextlib.ExitStack() as stack:
        seconds = PERIODS * (PERIOD_SECONDS + SAVE_SECONDS) + 2
        churn = processes.start("unshare", "--net", sys.executable, CHURN, seconds, cgroup)
        read_line(churn)
        dashboards = {}
        for user in bench.users:
            command = users.unprivileged(usetop) if user == "unprivileged" else usetop
            inside = ["nsenter", "--target", churn.pid, "--net", *command]
            dashboards[user] = stack.enter_context(watch(inside, {"HOME": bench.folder}, True))
        periods = [peaks_of_a_period(dashboards) for _ in range(PERIODS)]
        bench.report.note(f"({read_line(churn)} cgroups and interface pairs came and went)")
    return periods


@scenario
def soak(bench):
    """The dashboard at -d 0.05 for four minutes, while processes, interfaces and cgroups churn"""
    if not users.is_root():
        bench.report.problem("skipped", "making interfaces and cgroups needs root")
        return
    try:
        periods = watch_churn(bench)
    except (MonitorFailed, AssertionError, OSError) as failure:
        bench.report.problem("failed", str(failure))
        return
    for user, (figure, allowed) in itertools.product(bench.users, ALLOWED_GROWTH.items()):
        peaks = [period[user][figure] for period in periods]
        bench.report.note(f"({figure}, {user}: {' '.join(f'{peak:.4g}' for peak in peaks)})")
        growth = max(0, peaks[-1] - max(peaks[:-1]))
        bench.report.row(f"growth of {figure}, {user}", growth, "", None, at_most=allowed)
