"""What keeps the dashboard answering on a starved machine. `make bench` has the times."""

import contextlib
import os
import re
import resource
import sys
from collections import Counter
from pathlib import Path

import pytest

from faults.lab import Lab
from support.cgroups import joining
from support.processes import read_line
from support.uncached import uncached_copy

pytestmark = pytest.mark.needs_root


@pytest.fixture
def cgroup(public_path):
    """A test names it before `processes` and `terminal`, so that it is removed after those."""
    with Lab(public_path, dice=None) as lab:
        yield lab.memory_cgroup(1024)


def reclaim_everything(cgroup):
    """Both files say so with an error when something has to stay."""
    for name in ("memory.force_empty", "memory.reclaim"):
        if (cgroup / name).exists():
            with contextlib.suppress(OSError):
                (cgroup / name).write_text("1G")


def resident_code_kib(pid, program):
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    return int(re.search(rf" r-xp .* {re.escape(program)}\n(?:.*\n)*?Rss: +(\d+)", smaps)[1])


def test_its_code_stays_when_that_of_others_is_reclaimed(
    cgroup, processes, terminal, each_usetop, public_path
):
    ours = uncached_copy(each_usetop.binary, public_path)
    as_user = each_usetop.command()[:-1]
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] in range(4 << 20):
        pytest.skip("needs 4 MiB of lockable memory")
    dashboard = terminal(*joining(cgroup, [*as_user, *ours, "-d", 1000]))
    dashboard.wait_for("UTILIZATION")
    theirs = uncached_copy("/bin/sh", public_path)
    other = processes.start(*joining(cgroup, [*theirs, "-c", "echo; sleep 60; exit"]))
    read_line(other)

    ours_before = resident_code_kib(dashboard.pid, ours[-1])
    theirs_before = resident_code_kib(other.pid, theirs[-1])
    reclaim_everything(cgroup)
    if resident_code_kib(other.pid, theirs[-1]) >= theirs_before:
        pytest.skip("needs temporary files whose pages can be reclaimed")
    assert resident_code_kib(dashboard.pid, ours[-1]) > ours_before / 2
    dashboard.press("2")
    dashboard.wait_for("BUSY%")


def test_its_heap_is_kept_too(terminal, each_usetop):
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] in range(8 << 20):
        pytest.skip("needs 8 MiB of lockable memory")
    dashboard = terminal(*each_usetop.command())
    dashboard.wait_for("UTILIZATION")
    locked_heap = re.compile(r"\[heap\]\n(?:\w+: .*\n)*?VmFlags: .*\blo\b")
    smaps = Path(f"/proc/{dashboard.pid}/smaps")
    dashboard.wait_until(lambda _: locked_heap.search(smaps.read_text()), "a locked heap")


def locked_kib_by_name(pid):
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    locked = Counter()
    for name, kib, flags in re.findall(r"(\S*)\nSize: +(\d+)(?:.*\n)*?VmFlags: (.*)", smaps):
        locked[Path(name).name] += int(kib) * ("lo" in flags.split())
    return locked


def test_code_that_outgrows_the_limit_leaves_room_for_the_heap(terminal, unprivileged_usetop):
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] in range(2 << 20):
        pytest.skip("needs 2 MiB of lockable memory")
    dashboard = terminal("prlimit", f"--memlock={2 << 20}", *unprivileged_usetop.command())
    dashboard.wait_for("UTILIZATION")
    locked = locked_kib_by_name(dashboard.pid)
    assert locked["usetop"] >= 512 and locked["[heap]"] >= 256


def anonymous_kib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_a_probe_s_memory_is_given_back_though_it_was_locked(terminal, usetop, processes):
    spinner = processes.start(sys.executable, "-c", "while True: pass")
    dashboard = terminal(*usetop.command("-p", spinner.pid, "-d", 0.2, "--task-reader", "proc"))
    dashboard.wait_for("python")
    before_kib = anonymous_kib(dashboard.pid)
    dashboard.press("Down", "F")
    dashboard.wait_for("<module>")
    gained_kib = anonymous_kib(dashboard.pid) - before_kib
    dashboard.press("q")
    dashboard.wait_until(lambda _: anonymous_kib(dashboard.pid) - before_kib < gained_kib / 2,
                         "the memory to be given back")


@pytest.mark.parametrize("started_at, expected", [(0, -10), (5, 5), (-15, -15)])
def test_root_s_priority_rises_unless_one_was_chosen(terminal, usetop, started_at, expected):
    dashboard = terminal("nice", "-n", started_at - os.nice(0), *usetop.command())
    dashboard.wait_for("UTILIZATION")
    assert os.getpriority(os.PRIO_PROCESS, dashboard.pid) == expected


def time_slice_nanoseconds(pid):
    with contextlib.suppress(FileNotFoundError):
        found = re.search(r"^se\.slice +: +(\d+)", Path(f"/proc/{pid}/sched").read_text(), re.M)
        return found and int(found[1])


def test_any_user_gets_the_shortest_time_slice(terminal, each_usetop):
    if not time_slice_nanoseconds("self"):
        pytest.skip("needs a kernel that shows time slices")
    dashboard = terminal(*each_usetop.command())
    dashboard.wait_for("UTILIZATION")
    assert time_slice_nanoseconds(dashboard.pid) == 100_000
