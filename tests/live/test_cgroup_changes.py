"""Cgroups that are made, changed and removed while usetop runs."""

import contextlib
import os
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from support.cgroups import joining, own_cgroup, remove_cgroup
from support.processes import read_line
from support.samples import rows
from support.watch import Watch

pytestmark = pytest.mark.needs_root
SPIN = 'echo $$ >"$0/cgroup.procs"; while :; do :; done'


@pytest.fixture
def make():
    """make(controller, name) is the folder of a new cgroup below the test's own."""
    with contextlib.ExitStack() as made:

        def make_cgroup(controller, name=""):
            folder = own_cgroup(controller)[0] / f"usetop-test-{os.getpid()}" / name
            try:
                folder.mkdir()
            except OSError as error:
                pytest.skip(f"needs to make a {controller} cgroup: {error}")
            made.callback(lambda: folder.exists() and remove_cgroup(folder))
            return folder

        yield make_cgroup


@pytest.fixture
def watch(usetop, processes):
    return lambda: Watch(processes, usetop.command("--tables", "cgroup,finding"), seconds=0.1)


def test_a_new_cgroup_counts_from_zero_and_goes_when_removed(make, watch, processes):
    watching = watch()
    make("cpuacct")
    for _ in range(2):
        folder = make("cpuacct", "fresh:one")
        spinner = processes.start("sh", "-c", SPIN, folder)
        assert watching.row("cgroup", name="fresh:one")["cpu_pct"] is not None
        watching.row("cgroup", lambda row: row["cpu_pct"] > 5, name="fresh:one")
        processes.end(spinner)
        remove_cgroup(folder)
        watching.until(lambda sample: not rows(sample, "cgroup", name="fresh:one"))


@pytest.mark.parametrize("count, parent_is_busy", [(20, False), (100, True)])
def test_a_sleeper_among_many_is_seen_when_it_wakes(make, watch, processes, count, parent_is_busy):
    parent = make("cpuacct")
    folders = [make("cpuacct", f"sleeper{number}") for number in range(count)]
    places = (parent if parent_is_busy else folders[0], folders[1])
    spinners = [processes.start("sh", "-c", SPIN, folder) for folder in places]
    watching = watch()
    watching.row("cgroup", lambda row: row["cpu_pct"], name="sleeper1")
    for _ in range(4):
        os.kill(spinners[1].pid, signal.SIGSTOP)
        for _ in range(3):
            watching.row("cgroup", name="sleeper1", cpu_pct=0)
        os.kill(spinners[1].pid, signal.SIGCONT)
        woken = watching.row("cgroup", lambda row: row["cpu_pct"], name="sleeper1")
        # A pause between the sample's start and its read makes a lump too. Only that is repeated.
        started = datetime.fromisoformat(watching.seen[-1]["time"]).timestamp()
        if woken["cpu_pct"] < 130 or time.time() - started < 0.02:
            break
    assert woken["cpu_pct"] < 130, "its time came late, in a lump"
    for spinner in spinners:
        processes.end(spinner)


def test_a_sleeper_that_was_moved_into_a_crowd_is_seen_when_it_wakes(
    make, unprivileged_usetop, processes
):
    parent = make("cpuacct")
    folders = [make("cpuacct", f"sleeper{number}") for number in range(40)]
    spinner = processes.start("sh", "-c", SPIN, parent)
    command = unprivileged_usetop.command("--tables", "cgroup,finding")
    watching = Watch(processes, command, seconds=0.1)
    watching.row("cgroup", lambda row: row["cpu_pct"], name=parent.name)
    os.kill(spinner.pid, signal.SIGSTOP)
    watching.row("cgroup", name=parent.name, cpu_pct=0)
    (folders[7] / "cgroup.procs").write_text(str(spinner.pid))
    for _ in range(5):
        watching.row("cgroup", name="sleeper7", cpu_pct=0)
    os.kill(spinner.pid, signal.SIGCONT)
    watching.row("cgroup", lambda row: row["cpu_pct"], name=parent.name)
    assert rows(watching.seen[-1], "cgroup", name="sleeper7")[0]["cpu_pct"] > 0
    processes.end(spinner)


def sees_all_processes():
    name = Path("/proc/2/comm")
    return name.exists() and name.read_text() == "kthreadd\n"


def limit_tasks(folder):
    if not (folder / "pids.max").exists():
        pytest.skip("needs the pids controller")
    (folder / "pids.max").write_text("50")
    return folder


@pytest.mark.parametrize("controller", ["cpuacct", "pids"])
@pytest.mark.needs_command("strace")
def test_a_busy_parent_has_its_idle_crowd_left_unread(make, usetop, processes, controller):
    parent = make(controller)
    for number in range(100):
        folder = make(controller, f"idle{number}")
        if controller == "pids" and sees_all_processes():
            limit_tasks(folder)
    spinner = processes.start("sh", "-c", SPIN, parent)

    def reads_in(samples):
        watch = usetop.command("-b", "-n", samples, "-d", 0.1, "--tables", "cgroup,finding")
        traced = processes.start("strace", "-fy", "-e", "pread64", *watch, stderr=subprocess.PIPE)
        return traced.communicate()[1].count(b"/idle")

    added_reads = reads_in(14) - reads_in(4)
    processes.end(spinner)
    assert added_reads < 10 * 100 / 2


def soon_after(watching, name):
    """Its row a few samples from now, long before every cgroup has had its turn."""
    watching.catch_up()
    for _ in range(3):
        watching.next()
    return rows(watching.seen[-1], "cgroup", name=name)[0]


def test_a_limited_sleeper_in_a_crowd_is_followed_as_it_forks_and_is_killed(make, watch, processes):
    make("pids")
    folders = [limit_tasks(make("pids", f"limited{number}")) for number in range(40)]
    script = "echo; read go; sleep 60 & echo; wait"
    sleeper = processes.start(*joining(folders[7], ["sh", "-c", script]), stdin=subprocess.PIPE)
    read_line(sleeper)
    watching = watch()
    assert soon_after(watching, "limited7")["pids"] == 1
    sleeper.stdin.write(b"\n")
    sleeper.stdin.flush()
    read_line(sleeper)
    assert soon_after(watching, "limited7")["pids"] == 2
    os.kill(sleeper.pid, signal.SIGKILL)
    sleeper.wait()
    assert soon_after(watching, "limited7")["pids"] == 1
    processes.end(sleeper)


def test_memory_that_is_reclaimed_from_a_sleeping_cgroup_goes_at_once(
    make, watch, processes, tmp_path
):
    limit = make("memory") / "memory.limit_in_bytes"
    if not limit.exists() or subprocess.check_output(["stat", "-fc%T", tmp_path]) == b"tmpfs\n":
        pytest.skip("needs the memory controller of cgroup v1, and a temporary folder on a disk")
    limit.write_text("48M")
    robbed, robber = make("memory", "robbed"), make("memory", "robber")

    def fill_cache(folder, mib):
        (holes := tmp_path / folder.name).touch()
        os.truncate(holes, mib << 20)
        processes.start(*joining(folder, ["cat", holes]), stdout=subprocess.DEVNULL).wait()

    def kernels_bytes():
        return int((robbed / "memory.usage_in_bytes").read_text())

    fill_cache(robbed, 24)
    watching = watch()
    before = soon_after(watching, "robbed")["memory_bytes"]
    fill_cache(robber, 200)
    if kernels_bytes() > before / 2 or before < 16 << 20:
        pytest.skip("needs a kernel that caches holes, and reclaims the oldest of them")
    assert soon_after(watching, "robbed")["memory_bytes"] < 0.6 * before


def test_a_changed_limit_reaches_the_idle_cgroups_below(make, watch):
    parent = make("pids")
    if not (parent / "pids.max").exists():
        pytest.skip("needs the pids controller")
    make("pids", "idle-child")
    watching = watch()
    before = watching.row("cgroup", name="idle-child")["pids_limit"]
    (parent / "pids.max").write_text("7")
    watching.row("cgroup", name="idle-child", pids_limit=7)
    (parent / "pids.max").write_text("max")
    watching.row("cgroup", name="idle-child", pids_limit=before)


@pytest.mark.needs_quiet
def test_a_sleeper_that_is_moved_after_a_calm_is_found_in_its_new_cgroup(make, usetop, processes):
    folder = make("memory")
    sleeper = processes.start("sleep", 60)
    command = usetop.command("--task-reader", "proc", "--tables", "process,cgroup", "--all",
                             "--fields", "process.pid,process.cgroup,cgroup.path")
    watching = Watch(processes, command, seconds=0.5)
    reviewed = time.monotonic() + 10
    watching.until(lambda _: time.monotonic() > reviewed)
    (folder / "cgroup.procs").write_text(str(sleeper.pid))
    watching.row("process", lambda row: row["cgroup"].endswith(folder.name), pid=sleeper.pid)
