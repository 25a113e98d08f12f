"""The watches and loads that the tests of tasks and of their exits share."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import users
from support.processes import read_line
from support.task_watch import PRIVILEGED_READERS, start_watch, task_collector
from support.workload import Workload


@pytest.fixture(params=PRIVILEGED_READERS)
def watch_exits(request, processes, usetop):
    if not users.is_root():
        pytest.skip("needs root")

    def start(*arguments, seconds=0.5, prefix=()):
        started = start_watch(processes, usetop, request.param, *arguments, seconds=seconds,
                              prefix=prefix)
        reason = task_collector(started.next())["reason"] or ""
        if "are missed" in reason:
            pytest.skip(reason)
        return started

    return start


@pytest.fixture
def exit_watch(watch_exits):
    return watch_exits()


@pytest.fixture
def workload(processes, program, public_path):
    return Workload(processes, users.unprivileged([program("workload")]), cwd=public_path)


@pytest.fixture
def disk_workload(workload, public_path):
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", public_path], text=True).strip()
    if kind not in ("ext2/ext3", "xfs") or not Path("/proc/self/io").exists():
        pytest.skip("needs I/O accounting, and a temporary folder on ext4 or XFS")
    return workload


@pytest.fixture
def tiny_job(public_path):
    """A program that does nothing, under a name that no test beside this one uses."""
    return shutil.copy("/bin/true", public_path / f"tiny-{os.getpid()}")


@pytest.fixture
def spinner(program, processes):
    """Starts a process that spins on the last CPU, at a niceness."""
    cpu = max(os.sched_getaffinity(0))

    def start(nice):
        process = processes.start("taskset", "-c", cpu, program("waiting"), "spin")
        read_line(process)
        os.setpriority(os.PRIO_PROCESS, process.pid, nice)
        autogroup = Path(f"/proc/{process.pid}/autogroup")
        if autogroup.exists():
            autogroup.write_text(str(nice))
        return process

    return start
