"""Tasks that end between two samples are counted, once."""

import errno
import fcntl
import os
import signal

import pytest
from pytest import approx

from support.preload import preloading
from support.processes import read_line
from support.samples import only_row, rows
from support.task_watch import counted, cpu_seconds, run_tiny_jobs, start_late_job

MIB = 1 << 20
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def test_a_short_lived_process_appears_once(exit_watch, disk_workload):
    exit_watch.catch_up()
    burner = disk_workload.do("child", "burn", 60)
    writer = disk_workload.do("child", "transfer", 2)
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    ended = [row for sample in samples for row in rows(sample, ppid=disk_workload.pid, exited=True)]
    assert {(row["name"], row["exit_status"]) for row in ended} == {("workload-child", 7)}
    assert sum(row["exits"] for row in ended) == 2
    if len(ended) == 2:  # Unless other exits on the machine had them folded.
        assert {row["pid"] for row in ended} == {burner, writer}
    assert cpu_seconds(samples, ppid=disk_workload.pid) == approx(0.06, abs=0.015)
    assert counted(samples, "write_bytes_per_s", ppid=disk_workload.pid) == approx(2 * MIB, rel=0.1)


def test_a_last_partial_interval_is_kept(exit_watch, workload):
    exit_watch.catch_up()
    workload.do("main", "burn", 80)
    workload.process.stdin.close()
    workload.process.wait()
    samples = exit_watch.until(lambda sample: rows(sample, pid=workload.pid, exited=True))
    assert cpu_seconds(samples, pid=workload.pid) == approx(0.08, abs=0.015)
    assert only_row(samples[-1], pid=workload.pid)["exit_status"] == 0
    assert not rows(exit_watch.next(), pid=workload.pid)


@pytest.mark.parametrize("how, status", [("late-exit", 7), ("late-exec", 128 + signal.SIGKILL)])
def test_the_status_is_not_that_of_a_main_thread_that_ended_first(
        exit_watch, workload, how, status):
    start_late_job(exit_watch, workload, how)
    if how == "late-exit":
        workload.do("main", "leave")
        assert only_row(exit_watch.catch_up()[-1], pid=workload.pid)["exit_status"] is None
    os.kill(workload.pid, signal.SIGUSR1)
    if how == "late-exec":
        read_line(workload.process)
        exit_watch.catch_up()
        workload.process.kill()
    workload.process.wait()
    assert exit_watch.row("process", pid=workload.pid, exited=True)["exit_status"] == status


@pytest.mark.needs_command("cc")
@pytest.mark.parametrize("connector", ["present", "missing"])
def test_records_without_a_pid_make_no_process_of_a_thread(
    watch_exits, disk_workload, tiny_job, tmp_path, connector
):
    shim = [*preloading("old_taskstats", tmp_path), f"CONNECTOR={connector}"]
    watch = watch_exits(prefix=shim)
    for _ in range(10):
        disk_workload.do("thread", "burn", 20)
        disk_workload.do("child", "rest")
    disk_workload.do("thread", "transfer", 2)
    run_tiny_jobs(tiny_job, 10)  # They have the same parent as the threads.
    samples = watch.catch_up() + [watch.next(), watch.next()]

    def count_exits(**wanted):
        return sum(row["exits"] or 0 for sample in samples for row in rows(sample, **wanted))

    family = {"ppid": os.getpid(), "name": "workload"}
    assert count_exits(**family) == 0
    assert cpu_seconds(samples, **family) == approx(0.21, abs=0.04)
    assert counted(samples, "write_bytes_per_s", **family) == approx(2 * MIB, rel=0.1)
    assert count_exits(ppid=disk_workload.pid) == count_exits(name=tiny_job.name) == 10


def shrinks_to_a_page(pipe):
    """It does not while the next sample is in it already."""
    try:
        return fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PAGE_BYTES) == PAGE_BYTES
    except OSError as error:
        assert error.errno == errno.EBUSY
        return False


def test_no_exit_is_lost_while_the_output_is_not_read(exit_watch, tiny_job):
    exit_watch.catch_up()
    exit_watch.until(lambda _: shrinks_to_a_page(exit_watch.process.stdout))
    run_tiny_jobs(tiny_job, 50, pause_seconds=0.1)
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    assert max(sample["interval_seconds"] for sample in samples) > 1, "it never had to wait"
    ended = [row for sample in samples for row in rows(sample, name=tiny_job.name, exited=True)]
    assert sum(row["exits"] for row in ended) == 50


def test_lost_exits_are_counted_when_named_alone(exit_watch, usetop):
    sample = usetop.sample("-d", 0.1, "--fields", "system.lost_exits")
    assert sample["system"]["lost_exits"] is not None
