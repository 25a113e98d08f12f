"""What the kernel alone takes to answer the reads that a refresh cannot do without."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from bench.bench import Bench
from bench.measure import Cost, measure
from bench.monitors import Monitor
from support import paths

FLOOR = Monitor("the kernel's floor", "floor", b"asked")
NEAR_THE_FLOOR = 1.25
MACHINE_FILES = [
    f"/proc/{name}" for name in (
        "stat", "loadavg", "meminfo", "vmstat", "pressure/cpu", "pressure/io", "pressure/memory",
        "interrupts", "softirqs", "diskstats", "net/dev", "net/snmp", "net/snmp6", "net/netstat",
        "net/sockstat", "net/softnet_stat",
    )
]


def run_times() -> dict[Path, str]:
    times = {}
    for thread in Path("/proc").glob("[0-9]*/task/*"):
        with contextlib.suppress(OSError):
            times[thread] = (thread / "schedstat").read_text()
    return times


def waking_threads() -> list[Path]:
    """The folders of those that ran in each of two seconds."""
    looks = [run_times()]
    for _ in range(2):
        time.sleep(1)
        looks.append(run_times())
    first, second, third = looks
    return [thread for thread in third
            if first.get(thread) != second.get(thread) != third[thread]]


def task_questions() -> list[str]:
    """Without BPF, a process's clock says whether it ran, and two files what a thread did."""
    clocks = [process.name for process in Path("/proc").glob("[0-9]*")]
    return clocks + [f"{thread}/{name}" for thread in waking_threads()
                     for name in ("stat", "schedstat")]


def measure_floor(bench: Bench, questions: Iterable[str]) -> Cost:
    listing = bench.folder / "questions"
    listing.write_text("".join(f"{question}\n" for question in (*MACHINE_FILES, *questions)))
    command = [paths.load_program("floor"), listing]
    floor = measure(FLOOR.name, FLOOR, command, {}, bench.seconds, False, None)
    if floor.failure:
        bench.report.problem("failed", f"{FLOOR.name}: {floor.failure}")
    return floor


def compare_with_floor(bench: Bench, cost: Cost, floor: Cost, peer: Cost,
                       times_less: float) -> None:
    """Where the floor alone misses the target against that peer, the aim is to come near it."""
    is_out_of_reach = bool(floor.cpu_ms and peer.cpu_ms and floor.cpu_ms > peer.cpu_ms / times_less)
    bench.report.compare("cpu_ms", cost, floor,
                         times_more=NEAR_THE_FLOOR if is_out_of_reach else None)
