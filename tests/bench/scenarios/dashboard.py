"""The full dashboard beside `top -H`, under loads that differ in which threads run."""

import os
from dataclasses import replace

from bench import monitors
from bench.crowd import MAIN_CROWD, MOST_RESIDENT_MIB, Crowd
from bench.floor import compare_with_floor, measure_floor, task_questions
from bench.measure import cpu_seconds, watch
from bench.scenarios import scenario
from support.processes import Processes

ONE_PROCESS = {"processes": 1, "threads": 10000}
FIRST_SECONDS = 10


def compare_cpu(bench, root, unprivileged, keys=False, size=monitors.TOP.size):
    """`root` and `unprivileged` are the targets: how many times less CPU than top."""
    top = bench.measure(replace(monitors.TOP, size=size), keys=keys)
    costs = {}
    for user in bench.users:
        costs[user] = bench.measure(replace(monitors.DASHBOARD, size=size), user, keys=keys)
        target = root if user == "root" else unprivileged
        bench.report.compare("cpu_ms", costs[user], top, times_less=target)
    return costs.values(), top


@scenario
def crowd(bench):
    """2,000 processes x 5 threads, the same 2% waking each second, at 160x50"""
    with bench.load(MAIN_CROWD):
        costs, top = compare_cpu(bench, root=20, unprivileged=12, keys=True, size=(160, 50))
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
def one_process_waking(bench):
    """One process with 10,000 threads, all waking each second"""
    with bench.load(Crowd(**ONE_PROCESS, waking_pct=100)):
        compare_cpu(bench, root=8, unprivileged=1)


@scenario
def all_waking(bench):
    """2,000 processes x 5 threads, all waking each second"""
    with bench.load(replace(MAIN_CROWD, waking_pct=100)):
        costs, top = compare_cpu(bench, root=10, unprivileged=1.5)
        floor = measure_floor(bench, task_questions())
    for user, cost in zip(bench.users, costs):
        if user == "unprivileged":
            compare_with_floor(bench, cost, floor, top, times_less=1.5)


@scenario
def many_processes(bench):
    """24,000 processes of one thread, 2% waking each second"""
    with bench.load(Crowd(processes=24000, threads=1)):
        compare_cpu(bench, root=15, unprivileged=5)


@scenario
def saturated(bench):
    """2,000 processes x 5 threads, 2% waking, beside two spinners for each CPU"""
    with bench.load(MAIN_CROWD), Processes() as processes:
        for _ in range(2 * os.cpu_count()):
            processes.start("sh", "-c", "while :; do :; done")
        compare_cpu(bench, root=2, unprivileged=2)


@scenario
def quiet(bench):
    """The machine as it is, with no load added"""
    costs, top = compare_cpu(bench, root=3, unprivileged=3)
    btop = bench.measure(monitors.BTOP)
    floor = measure_floor(bench, task_questions())
    for cost in costs:
        bench.report.compare("cpu_ms", cost, btop, times_less=2)
        compare_with_floor(bench, cost, floor, top, times_less=3)


def cpu_ms_from_start(bench, monitor):
    command = [monitor.path(), *monitor.command.split()[1:]]
    with watch(command, {"HOME": bench.folder}, on_terminal=True) as watched:
        watched.drain(FIRST_SECONDS)
        return cpu_seconds(watched.pid) * 1000


@scenario
def quiet_start(bench):
    """The first ten seconds, start included, with no load added"""
    ours, top = (cpu_ms_from_start(bench, each) for each in (monitors.DASHBOARD, monitors.TOP))
    bench.report.row(f"CPU ms, {monitors.DASHBOARD.name}", ours, monitors.TOP.name, top,
                     times_less=3)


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
