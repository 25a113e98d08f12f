"""The dashboard among thousands of cgroups, sockets and mounts."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import monitors
from bench.bench import Bench
from bench.crowd import Crowd
from bench.floor import compare_with_floor, measure_floor, waking_threads
from bench.measure import Cost, measure
from bench.probing import has_needs
from bench.scenarios import scenario
from bench.scenarios.commands import median_cpu_ms
from support import paths
from support.cgroups import NoCgroup, remove_cgroup, temporary_cgroup
from support.processes import Processes, read_line, words

CGROUPS = 3000
MOUNTS = 2000
FEW_SOCKETS, MANY_SOCKETS = 5000, 50000
SOCKETS_OF_A_PROCESS = 1000

# What each cgroup has, as a container would. None of them is reached.
LIMITS = {"cpu": {"cpu.cfs_quota_us": 50000}, "cpuacct": {}, "io": {},
          "memory": {"memory.limit_in_bytes": 1 << 28}, "pids": {"pids.max": 100}}
# What one that ran has used, and whether it met a limit.
USE_FILES = {"cpu": ["cpu.stat"], "cpuacct": ["cpuacct.usage"],
             "memory": ["memory.usage_in_bytes", "memory.failcnt"],
             "pids": ["pids.current", "pids.events"]}

# Holds both ends of its connections, and sends a byte through 2% of them each second.
HOLD_SOCKETS = """
import socket, sys, time
listener = socket.create_server(("127.0.0.1", 0))
pairs = [(socket.create_connection(listener.getsockname()), listener.accept()[0])
         for _ in range(int(sys.argv[1]) // 2)]
print(flush=True)
while True:
    for client, server in pairs[::50]:
        client.send(b".")
        server.recv(1)
    time.sleep(1)
"""

# Makes so many mounts in a folder, and then one more each second.
KEEP_MOUNTING = """
import ctypes, itertools, os, sys, time
for number in itertools.count(1):
    os.mkdir(point := f"{sys.argv[1]}/{number}")
    assert ctypes.CDLL(None).mount(b"bench", point.encode(), b"tmpfs", 0, b"size=1m") == 0
    if number == int(sys.argv[2]):
        print(flush=True)
    if number >= int(sys.argv[2]):
        time.sleep(1)
"""


@contextlib.contextmanager
def a_process_in_each_cgroup(crowd: Crowd) -> Iterator[dict[str, Path]]:
    """Yields the parent of those cgroups for each controller."""
    crowd.check_room()
    with contextlib.ExitStack() as stack:
        parents = {controller: stack.enter_context(temporary_cgroup(controller, {}, {}))
                   for controller in LIMITS}
        made = stack.enter_context(contextlib.ExitStack())
        processes = stack.enter_context(Processes())
        leader = processes.start(paths.load_program("crowd"), *crowd.arguments())
        read_line(leader, timeout=120)
        pids = Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text().split()
        for controller, parent in parents.items():
            for pid in pids:
                (folder := parent / f"group{pid}").mkdir()
                made.callback(remove_cgroup, folder)
                for name, value in {**LIMITS[controller], "cgroup.procs": pid}.items():
                    (folder / name).write_text(str(value))
        yield parents


def files_of_waking_cgroups(parents: dict[str, Path]) -> list[str]:
    files = [parents[controller] / f"group{thread.name}" / name for thread in waking_threads()
             for controller, names in USE_FILES.items() for name in names]
    return [str(file) for file in files if file.exists()]


@contextlib.contextmanager
def sockets_in_a_namespace(count: int) -> Iterator[list[str]]:
    """Yields the words that run a command in there."""
    with Processes() as processes:
        holder = processes.start("unshare", "--net", "sh", "-ec",
                                 "ip link set lo up; echo; exec sleep 600")
        read_line(holder)
        inside = words(["nsenter", "--net", "--target", holder.pid])
        for _ in range(count // SOCKETS_OF_A_PROCESS):
            read_line(processes.start(*inside, sys.executable, "-Sc", HOLD_SOCKETS,
                                      SOCKETS_OF_A_PROCESS))
        yield inside


@contextlib.contextmanager
def mounts_in_a_namespace(folder: Path, count: int) -> Iterator[list[str]]:
    """Yields the words that run a command in there."""
    folder.mkdir()
    with Processes() as processes:
        holder = processes.start("unshare", "--mount", sys.executable, "-Sc", KEEP_MOUNTING,
                                 folder, count)
        read_line(holder)
        yield words(["nsenter", "--mount", "--target", holder.pid])


def cost_inside(bench: Bench, inside: list[str], monitor: monitors.Monitor, *options: str) -> Cost:
    command = [*inside, monitor.path(), *monitor.command.split()[1:], *options]
    cost = measure(monitor.name, monitor, command, {}, bench.seconds, False, None)
    if cost.failure:
        bench.report.problem("failed", f"{monitor.name}: {cost.failure}")
    return cost


def require_rows(bench: Bench, inside: list[str], table: str, count: int) -> None:
    """Being cheap counts only if usetop sees them."""
    command = [*inside, paths.usetop_binary(), "-b", "-n", 1, "-d", 0.1, "--all", "--format", "csv",
               "--tables", table]
    if (lines := subprocess.check_output(words(command)).count(b"\n")) <= count:
        bench.report.problem("failed", f"{table} has {lines - 1} rows of {count}")


@scenario
def many_cgroups(bench: Bench) -> None:
    """3,000 cgroups in five hierarchies, each with limits and a process, a tenth of them awake"""
    if not has_needs(bench, "top"):
        return
    if not Path("/sys/fs/cgroup/cpuacct").exists():
        bench.report.problem("skipped", "needs the hierarchies of cgroup v1")
        return
    try:
        crowd = Crowd(processes=CGROUPS, threads=1, waking_pct=10)
        with a_process_in_each_cgroup(crowd) as parents:
            require_rows(bench, [], "cgroup", CGROUPS)
            top, ours = bench.measure(monitors.TOP), bench.measure(monitors.DASHBOARD)
            floor = measure_floor(bench, files_of_waking_cgroups(parents))
        bench.report.compare("cpu_ms", ours, top, times_less=5)
        compare_with_floor(bench, ours, floor, top, times_less=5)
    except NoCgroup as reason:
        bench.report.problem("skipped", reason)


@scenario
def many_sockets(bench: Bench) -> None:
    """The Network screen with 50,000 sockets, 2% of them in use: beside ss, and beside 5,000"""
    if not has_needs(bench, "unshare", "nsenter", "ip", "ss"):
        return
    costs = {}
    for count in (FEW_SOCKETS, MANY_SOCKETS):
        with sockets_in_a_namespace(count) as inside:
            require_rows(bench, inside, "socket", count)
            costs[count] = cost_inside(bench, inside, monitors.DASHBOARD, "--screen", "network")
            ss_ms = median_cpu_ms(inside[0], [*inside[1:], "ss", "-tnp"])
        bench.report.row(f"CPU ms/refresh, {count:,} sockets", costs[count].cpu_ms, "ss -tnp",
                         ss_ms, times_less=2)
    bench.report.compare("cpu_ms", costs[MANY_SOCKETS], costs[FEW_SOCKETS].named("with 5,000"),
                         times_more=MANY_SOCKETS // FEW_SOCKETS)


@scenario
def many_mounts(bench: Bench) -> None:
    """2,000 mounts of tmpfs, and one more each second"""
    if not has_needs(bench, "unshare", "nsenter", "top"):
        return
    with mounts_in_a_namespace(bench.folder / "mounts", MOUNTS) as inside:
        require_rows(bench, inside, "filesystem", MOUNTS)
        top, ours = (cost_inside(bench, inside, monitor)
                     for monitor in (monitors.TOP, monitors.DASHBOARD))
    bench.report.compare("cpu_ms", ours, top, times_less=1)
