"""What idle network namespaces add to a refresh."""

import subprocess
import time

from bench.bench import Bench
from bench.measure import cpu_seconds
from bench.probing import has_needs
from bench.scenarios import scenario
from support import paths
from support.processes import Processes, read_line

NAMESPACES = 200
INTERVAL_SECONDS = 0.25
SETTLING_SECONDS = 6  # New processes are looked at more closely.


def new_namespace(processes: Processes) -> int:
    """The pid of the process that sleeps in it."""
    holder = processes.start("unshare", "--net", "sh", "-c", "echo; exec sleep 600")
    read_line(holder)
    return holder.pid


def inside(pid: int) -> list[str]:
    return ["nsenter", "--net", "--target", str(pid)]


def refresh_ms(host: int, bench: Bench) -> float:
    """The CPU time of one sample with findings."""
    with Processes() as processes:
        usetop = processes.start(*inside(host), paths.usetop_binary(), "-b", "-d", INTERVAL_SECONDS,
                                 stdout=subprocess.DEVNULL)
        time.sleep(SETTLING_SECONDS)
        before = cpu_seconds(usetop.pid)
        time.sleep(bench.seconds)
        return 1000 * (cpu_seconds(usetop.pid) - before) * INTERVAL_SECONDS / bench.seconds


def add_container(processes: Processes, host: int, number: int) -> None:
    container = new_namespace(processes)
    # With an IPv6 address, a new link would look for routers for its first minutes.
    commands = [(host, f"link add veth{number} type veth peer name eth0 netns {container}"),
                (host, f"link set veth{number} addrgenmode none up"),
                (container, "link set eth0 addrgenmode none up")]
    for pid, command in commands:
        if processes.start(*inside(pid), "ip", *command.split()).wait() != 0:
            raise OSError(f"ip {command} failed")


@scenario
def idle_namespaces(bench: Bench) -> None:
    """200 idle network namespaces, each with a sleeping process and a veth"""
    if not has_needs(bench, "unshare", "nsenter", "ip"):
        return
    with Processes() as processes:
        host = new_namespace(processes)
        with Processes() as sleepers:
            for _ in range(NAMESPACES):
                sleepers.start("sleep", 600)
            alone = refresh_ms(host, bench)
        for number in range(NAMESPACES):
            add_container(processes, host, number)
        crowded = refresh_ms(host, bench)
    bench.report.row("CPU ms a refresh", crowded, "all in one", alone, at_most=round(alone + 3, 2))
