"""usetop watching the running machine's tasks with one reader."""

import contextlib
import os
import signal
import time

import pytest

from support.samples import only_row, rows
from support.watch import Watch

PRIVILEGED_READERS = ["taskstats", "bpf"]


class TaskWatch(Watch):
    """Adds "task_seconds" to each sample: the time between the two reads of the tasks.

    Their rates are over that time, which differs from the sample's when a read is delayed. It is
    not printed, but follows from usetop's own row, which has both a total and its rate.
    """

    def next(self):
        previous = self.seen[-1] if self.seen else self.first
        sample = super().next()
        sample["task_seconds"] = sample["interval_seconds"]
        own = [rows(each, pid=self.process.pid) for each in (previous, sample)]
        for before, now in zip(*own):
            if now["cpu_pct"]:
                used_seconds = now["cpu_time_seconds"] - before["cpu_time_seconds"]
                sample["task_seconds"] = used_seconds / (now["cpu_pct"] / 100)
        return sample


def task_collector(sample):
    return only_row(sample, "collector", name="tasks")


def start_watch(processes, usetop, reader, *arguments, seconds=0.25, prefix=()):
    tables = ("--tables", "system,process,thread,collector")
    command = usetop.command("--task-reader", reader, "-d", seconds, *tables, *arguments)
    watch = TaskWatch(processes, [*prefix, *command])
    collector = task_collector(watch.next())
    if reader not in ("auto", collector["method"]):
        pytest.skip(collector["reason"])
    return watch


def counted(samples, field, table="process", **wanted):
    """What a rate of the matching tasks adds up to, over the samples of a TaskWatch."""
    return sum(
        (row[field] or 0) * sample["task_seconds"]
        for sample in samples
        for row in rows(sample, table, **wanted)
    )


def cpu_seconds(samples, table="process", **wanted):
    return counted(samples, "cpu_pct", table, **wanted) / 100


def run_tiny_jobs(job, count, pause_seconds=0):
    """The CPU time that they took."""
    seconds = 0
    for _ in range(count):
        _, _, usage = os.wait4(os.posix_spawn(job, [job], {}), 0)
        seconds += usage.ru_utime + usage.ru_stime
        time.sleep(pause_seconds)
    return seconds


@contextlib.contextmanager
def within_one_interval(watch):
    watch.catch_up()
    watch.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        watch.process.send_signal(signal.SIGCONT)


def start_late_job(watching, workload, job):
    """A worker that has worked, and waits for SIGUSR1 to do the job."""
    worker = workload.do("worker", job, 150)
    watching.row("thread", lambda row: row["cpu_time_seconds"] >= 0.15, tid=worker, state="S")
    watching.catch_up()
