"""Readings from the kernel, by which an incident is proved without usetop."""

import contextlib
import dataclasses
import json
import math
import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import Callable

MIB = 1 << 20
KTHREADD = 2
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


@dataclasses.dataclass
class Gauge:
    """`read` gives a level, or a counter of which the rate over the check is taken."""

    label: str
    read: Callable[[], float]
    is_counter: bool = True


@dataclasses.dataclass
class Proof:
    gauge: Gauge
    least: float = -math.inf
    most: float = math.inf
    value: float = math.nan

    def begin(self):
        self._began, self._first = time.monotonic(), self._read()

    def end(self):
        self.value = self._read()
        if self.gauge.is_counter:
            self.value = (self.value - self._first) / (time.monotonic() - self._began)

    def _read(self):
        try:
            return self.gauge.read()
        except (FileNotFoundError, ProcessLookupError):  # Its process has ended.
            return math.nan

    def holds(self):
        return self.least <= self.value <= self.most

    def __str__(self):
        bounds = [f"{words} {bound:g}" for words, bound in
                  (("at least", self.least), ("at most", self.most)) if math.isfinite(bound)]
        return f"{self.gauge.label}: {self.value:.4g} ({', '.join(bounds)})"


def _sum_of(path, *columns):
    words = Path(path).read_text().split()
    return sum(int(words[column]) for column in columns)


def _keyed(path, key):
    return int(re.search(rf"^{key}:?\s+(\d+)", Path(path).read_text(), re.MULTILINE)[1])


def _cpu_share(label, *columns):
    ticks_per_second = TICKS_PER_SECOND * os.cpu_count()
    return Gauge(label, lambda: _sum_of("/proc/stat", *columns) / ticks_per_second)


def idle_share():
    return _cpu_share("idle share of the CPUs", 4, 5)


def kernel_share():
    return _cpu_share("kernel's share of the CPUs", 3)


def _processes():
    """Each one's words of /proc/PID/stat after its name, by pid."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            found[int(path.parent.name)] = path.read_bytes().rpartition(b")")[2].split()
    return found


def _ticks_of_outsiders():
    """By pid, for all but the trial and the kernel's threads."""
    processes = _processes()

    def is_outside(pid):
        while pid in processes and pid not in (os.getpid(), KTHREADD):
            pid = int(processes[pid][1])
        return pid not in processes

    # With their ended children, but init's include the orphans of earlier runs.
    return Counter({pid: sum(map(int, words[11:13 if pid == 1 else 15]))
                    for pid, words in processes.items() if is_outside(pid)})


def outsiders_cpus():
    most_seen = Counter()  # So that the sum does not fall when one ends.

    def read():
        most_seen.update(_ticks_of_outsiders() - most_seen)
        return most_seen.total() / TICKS_PER_SECOND

    return Gauge("CPUs used outside the trial", read)


def forks():
    return Gauge("forks/s", lambda: _keyed("/proc/stat", "processes"))


def cpus_used(pid):
    """With its children, once they have ended."""
    return Gauge(f"CPUs used by {pid}",
                 lambda: _sum_of(f"/proc/{pid}/stat", 13, 14, 15, 16) / TICKS_PER_SECOND)


def cpu_wait(pid):
    return Gauge(f"share of the time that {pid} waits for a CPU",
                 lambda: _sum_of(f"/proc/{pid}/schedstat", 1) / 1e9)


def io_of(pid, counter):
    return Gauge(f"{counter}/s of {pid}", lambda: _keyed(f"/proc/{pid}/io", counter))


def zombies(pid):
    def read():
        return sum(words[:2] == [b"Z", b"%d" % pid] for words in _processes().values())

    return Gauge(f"zombies of {pid}", read, is_counter=False)


def descriptor_share(pid):
    def read():
        return len(os.listdir(f"/proc/{pid}/fd")) / _keyed(f"/proc/{pid}/limits", "Max open files")

    return Gauge(f"used share of the descriptors of {pid}", read, is_counter=False)


def memory_growth(pid):
    return Gauge(f"MiB/s gained by {pid}", lambda: _keyed(f"/proc/{pid}/status", "VmRSS") / 1024)


def _disk(device, label, divisor, *columns):
    path = f"/sys/block/{device.name}/stat"
    return Gauge(f"{device.name}'s {label}", lambda: _sum_of(path, *columns) / divisor)


def disk_busy(device):
    return _disk(device, "busy share", 1000, 9)


def disk_traffic(device):
    return _disk(device, "MiB/s", MIB / 512, 2, 6)


def disk_flushes(device):
    return _disk(device, "flushes/s", 1, 15)


def link_traffic(namespace, link):
    """In its busier direction."""

    def read():
        listing = Path(f"/proc/{namespace.pid}/net/dev").read_text()
        words = re.search(rf"^ *{link}:(.*)", listing, re.MULTILINE)[1].split()
        return max(int(words[0]), int(words[8])) * 8 / 1e6

    return Gauge(f"{link}'s Mbit/s", read)


def link_delay(namespace, link):
    """How long a packet now waits in its tbf qdisc."""

    def read():
        (qdisc,) = json.loads(namespace.run("tc", "-s", "-json", "qdisc", "show", "dev", link))
        return 1000 * qdisc["backlog"] / qdisc["options"]["rate"]

    return Gauge(f"ms queued on {link}", read, is_counter=False)


def network_counter(namespace, name):
    def read():
        listing = namespace.run("nstat", "--ignore", "--noupdate", "--zeros", name)
        return int(listing.split()[-2])

    return Gauge(f"{name}/s", read)


def used_share(namespace, mount, of_inodes=False):
    def read():
        sizes = os.statvfs(f"/proc/{namespace.pid}/root{mount}")
        if of_inodes:
            return 1 - sizes.f_favail / sizes.f_files
        return 1 - sizes.f_bavail / sizes.f_blocks

    return Gauge(f"used share of {mount.name}", read, is_counter=False)


def _either(cgroup, v1, v2):
    return cgroup / v1 if (cgroup / v1).exists() else cgroup / v2


def memory_share(cgroup):
    used = _either(cgroup, "memory.usage_in_bytes", "memory.current")
    limit = _either(cgroup, "memory.limit_in_bytes", "memory.max")
    return Gauge("used share of the memory limit", lambda: _sum_of(used, 0) / _sum_of(limit, 0),
                 is_counter=False)


def oom_kills(cgroup):
    events = _either(cgroup, "memory.oom_control", "memory.events")
    return Gauge("OOM kills/s", lambda: _keyed(events, "oom_kill"))


def refaults(cgroup):
    return Gauge("refaults/s", lambda: _keyed(cgroup / "memory.stat", "workingset_refault_file"))


def throttled_periods(cgroup):
    return Gauge("throttled periods/s", lambda: _keyed(cgroup / "cpu.stat", "nr_throttled"))


def task_share(cgroup):
    used, limit = cgroup / "pids.current", cgroup / "pids.max"
    return Gauge("used share of the pids limit", lambda: _sum_of(used, 0) / _sum_of(limit, 0),
                 is_counter=False)


def memory_stall():
    def read():
        return int(re.search(r"total=(\d+)", Path("/proc/pressure/memory").read_text())[1]) / 1e6

    return Gauge("share of the time stalled on memory", read)
