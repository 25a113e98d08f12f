"""The full dashboard beside `top -H`, under loads that differ in which threads run."""

from bench import monitors
from bench.crowd import MAIN_CROWD, MOST_RESIDENT_MIB, Crowd
from bench.scenarios import scenario

ONE_PROCESS = {"processes": 1, "threads": 10000}


def compare_cpu(bench, root, unprivileged, keys=False):
    """`root` and `unprivileged` are the targets: how many times less CPU than top."""
    top = bench.measure(monitors.TOP, keys=keys)
    costs = {}
    for user in bench.users:
        costs[user] = bench.measure(monitors.DASHBOARD, user, keys=keys)
        target = root if user == "root" else unprivileged
        bench.report.compare("cpu_ms", costs[user], top, times_less=target)
    return costs.values(), top


@scenario
def crowd(bench):
    """2,000 processes x 5 threads, the same 2% waking each second"""
    with bench.load(MAIN_CROWD):
        costs, top = compare_cpu(bench, root=15, unprivileged=8, keys=True)
    for cost in costs:
        bench.report.compare("resident_mib", cost, top, at_most=MOST_RESIDENT_MIB)
        bench.report.compare("descriptors", cost, top, at_most=2100)
        bench.report.compare("first_frame_ms", cost, top, at_most=100)
        bench.report.compare("first_tasks_ms", cost, top, times_less=2)
        bench.report.compare("slowest_key_ms", cost, top, at_most=20)


@scenario
def one_process(bench):
    """One process with 10,000 threads, the same 2% waking each second"""
    with bench.load(Crowd(**ONE_PROCESS)):
        compare_cpu(bench, root=15, unprivileged=4)


@scenario
def rotating(bench):
    """One process with 10,000 threads, another 2% waking each second"""
    with bench.load(Crowd(**ONE_PROCESS, rotate=True)):
        compare_cpu(bench, root=15, unprivileged=2.5)


@scenario
def all_waking(bench):
    """One process with 10,000 threads, all waking each second"""
    with bench.load(Crowd(**ONE_PROCESS, waking_pct=100)):
        compare_cpu(bench, root=8, unprivileged=1)


@scenario
def quiet(bench):
    """The machine as it is, with no load added"""
    compare_cpu(bench, root=2, unprivileged=2)


@scenario
def churn(bench):
    """2,000 processes x 5 threads, 2% of which write a block and run a program each second"""
    with bench.load(Crowd(processes=2000, threads=5, churn=True)):
        compare_cpu(bench, root=None, unprivileged=None)


@scenario
def scaling(bench):
    """30,000 threads beside 3,000, in processes of 5, 2% waking: cost may grow tenfold"""
    costs = {}
    for threads in (30000, 3000):
        with bench.load(Crowd(processes=threads // 5, threads=5)):
            costs[threads], _ = compare_cpu(bench, root=None, unprivileged=None)
    for large, small in zip(costs[30000], costs[3000]):
        bench.report.compare("cpu_ms", large, small.named("with 3,000"), times_more=10)
