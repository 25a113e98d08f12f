"""Hundreds and thousands of exits at once."""

import contextlib
import os
import subprocess
import threading

import pytest
from pytest import approx

from support import paths
from support.repeating import assert_measures
from support.samples import rows
from support.task_watch import cpu_seconds, run_tiny_jobs, task_collector, within_one_interval


def test_many_exits_fold_by_name_and_parent(exit_watch, workload):
    exit_watch.catch_up()
    for _ in range(600):
        workload.do("child", "rest")
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    ended = [row for sample in samples for row in rows(sample, ppid=workload.pid, exited=True)]
    assert sum(row["exits"] for row in ended) == 600
    assert max(row["exits"] for row in ended) > 60
    assert all(row["lifetime_cpu_pct"] is None for row in ended if row["exits"] > 1)


@contextlib.contextmanager
def pinned_to_one_cpu():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def test_tiny_processes_keep_most_of_their_cpu_time(exit_watch, tiny_job):
    def shown_share():
        exit_watch.catch_up()
        # On one CPU, exec does not sleep to move them to another.
        with pinned_to_one_cpu():
            true_seconds = run_tiny_jobs(tiny_job, 300)
        samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
        return cpu_seconds(samples, name=tiny_job.name) / true_seconds

    # The rest goes to dying, after the record is sent.
    assert_measures(shown_share, approx(0.85, abs=0.2))


def test_exit_records_that_do_not_fit_are_reported(exit_watch):
    exits = 32_000  # Linux 6.1 has room for 26,000.
    with within_one_interval(exit_watch):
        for _ in range(exits):
            thread = threading.Thread()
            thread.start()
            thread.join()
    sample = exit_watch.until(lambda sample: sample["system"]["lost_exits"])[-1]
    lost = sample["system"]["lost_exits"]
    assert lost < exits
    assert f"lost exit records: {lost:.0f}" in task_collector(sample)["reason"]


def samples_of_a_parallel_compile(exit_watch, folder):
    source = "#include <stdio.h>\n#include <stdlib.h>\n#include <math.h>\n" + "".join(
        f"double f{n}(double x) {{ printf(\"%f\", x); return sin(x) * {n}; }}\n" for n in range(60)
    )
    targets = [f"part{index}.o" for index in range(40)]
    for target in targets:  # Each differs, so that no compiler cache can help.
        unique = f'const char *name = "{folder}/{target}";\n'
        (folder / target).with_suffix(".c").write_text(source + unique)
    exit_watch.catch_up()
    make = subprocess.Popen(["make", "-s", "-j4", "CFLAGS=-O2", *targets], cwd=folder,
                            env={"PATH": paths.SEARCH_PATH})
    samples = []
    for target in targets:  # One wait for all would outlast its patience on a loaded machine.
        if not (folder / target).exists():
            samples += exit_watch.until(lambda _: (folder / target).exists())
    samples += exit_watch.until(lambda _: make.poll() is not None) + exit_watch.catch_up()
    assert make.returncode == 0
    return samples


def all_cpus_seconds(samples, field):
    return sum(
        sample["system"][field] / 100 * sample["system"]["cpus"] * sample["interval_seconds"]
        for sample in samples
    )


@pytest.mark.needs_command("cc", "make")
def test_rows_explain_a_parallel_compile(exit_watch, tmp_path_factory):
    def explained_and_unexplained_shares():
        samples = samples_of_a_parallel_compile(exit_watch, tmp_path_factory.mktemp("compile"))
        busy = all_cpus_seconds(samples, "busy_pct")
        return cpu_seconds(samples) / busy, all_cpus_seconds(samples, "unexplained_cpu_pct") / busy

    # A burst of tiny processes elsewhere spoils it: exit records lack the last of a task's time.
    assert_measures(explained_and_unexplained_shares, approx((1, 0), abs=0.1))
