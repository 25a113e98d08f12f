"""Resident memory once the dashboard holds an hour's worth of the past."""

import contextlib

from bench.crowd import MAIN_CROWD, MOST_RESIDENT_MIB
from bench.measure import MonitorFailed, watch
from bench.past import drain_all, ring_mib
from bench.scenarios import slow_scenario
from support import paths, users

QUIET_RESIDENT_MIB = 24
# Samples this short are smaller, so it takes half as many again as an hour has. The window holds
# twenty times its usual number, which errs on the high side.
INTERVAL = "0.05"
FILL_SECONDS = 270
REWIND_SECONDS = 10


def fill_and_rewind(bench, most_mib, must_show):
    usetop = [users.public_copy(paths.usetop_binary(), bench.folder), "-H", "-d", INTERVAL]
    usetop += bench.usetop_arguments
    with contextlib.ExitStack() as stack:
        dashboards = {}
        for user in bench.users:
            command = users.unprivileged(usetop) if user == "unprivileged" else usetop
            dashboards[user] = stack.enter_context(watch(command, {"HOME": bench.folder}, True))
            # Being small counts only if usetop sees the load.
            dashboards[user].ms_until_it_shows(must_show)
        drain_all(dashboards, FILL_SECONDS)
        for user, ring in ring_mib(dashboards).items():
            peak = dashboards[user].peak_resident_mib()
            bench.report.row(f"MiB in the ring, {user}", ring, "", None)
            bench.report.row(f"peak resident MiB, {user}", peak, "", None, at_most=most_mib)
        for watched in dashboards.values():
            watched.type("[")
        drain_all(dashboards, REWIND_SECONDS)
        for user, watched in dashboards.items():
            peak = watched.peak_resident_mib()
            bench.report.row(f"the same, rewound, {user}", peak, "", None, at_most=most_mib)


def measure_memory(bench, most_mib, must_show):
    try:
        fill_and_rewind(bench, most_mib, must_show)
    except MonitorFailed as failure:
        bench.report.problem("failed", str(failure))


@slow_scenario
def memory(bench):
    """The crowd, until the ring holds an hour's worth: the peak of resident memory"""
    with bench.load(MAIN_CROWD):
        measure_memory(bench, MOST_RESIDENT_MIB, b"crowd")


@slow_scenario
def memory_quiet(bench):
    """The same without a load"""
    measure_memory(bench, QUIET_RESIDENT_MIB, b"usetop")
