"""Known work reads right with every task reader."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from pytest import approx

from support import paths
from support.processes import read_line
from support.repeating import assert_measures
from support.samples import amount, only_row, rows
from support.task_watch import (PRIVILEGED_READERS, counted, cpu_seconds, start_late_job,
                                start_watch, task_collector)
from support.waiting import wait_until
from support.watch import Watch

MIB = 1 << 20
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


@pytest.fixture(params=["proc", *(pytest.param(name, marks=pytest.mark.needs_root)
                                  for name in PRIVILEGED_READERS)])
def watch(request, processes, usetop, unprivileged_usetop):
    """/proc is read without privileges, as most users will."""
    chosen = unprivileged_usetop if request.param == "proc" else usetop
    return lambda *arguments, **options: start_watch(
        processes, chosen, request.param, *arguments, **options
    )


def start_duty(workload, percent):
    """A pinned worker that other work disturbs as little as can be."""
    worker = workload.do("worker", "duty", percent)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, worker, -20)
    return worker


def mean_cpu_pct(samples, table="process", **wanted):
    seconds = sum(sample["interval_seconds"] for sample in samples)
    return amount(samples, "cpu_pct", table, **wanted) / seconds


def three_samples_with(watching, condition):
    """The first three new samples in a row for which the condition holds.

    Other work can keep a worker from its duty for a while. A wrong figure stays wrong.
    """
    watching.next()
    watching.next()
    watching.until(lambda _: condition(watching.seen[-3:]))
    return watching.seen[-3:]


@pytest.mark.needs_quiet
def test_a_pinned_thread_shows_its_duty_and_cpu(watch, workload):
    worker = start_duty(workload, 30)
    duty = approx(30, abs=4)
    samples = three_samples_with(
        watch(seconds=0.5),
        lambda latest: mean_cpu_pct(latest, "thread", tid=worker) == duty
        and mean_cpu_pct(latest, pid=workload.pid) == duty,
    )
    assert cpu_seconds(samples, "thread", tid=workload.pid) == 0
    for table, tid in (("thread", worker), ("process", workload.pid)):
        row = only_row(samples[-1], table, tid=tid)
        assert (row["last_cpu"], row["allowed_cpus"]) == (max(os.sched_getaffinity(0)), 1)
        assert row["user_pct"] + row["system_pct"] == approx(row["cpu_pct"], rel=1e-3)


@pytest.mark.needs_command("pidstat")
def test_cpu_agrees_with_pidstat(processes, usetop, workload):
    start_duty(workload, 40)

    def difference():
        """The two windows start a little apart, so a stall can fall into only one of them."""
        pidstat = processes.start(paths.find_command("pidstat"), "-p", workload.pid, 2, 1)
        ours = only_row(usetop.sample("-d", 2, "-p", workload.pid), pid=workload.pid)["cpu_pct"]
        average = pidstat.stdout.read().decode().splitlines()[-1].split()
        return ours - float(average[-3])

    assert_measures(difference, approx(0, abs=4))


@pytest.mark.parametrize("where", ["main", "thread"])
def test_cpu_time_is_counted_once(watch, workload, where):
    watching = watch()
    for _ in range(4):
        workload.do(where, "burn", 50)
    assert cpu_seconds(watching.catch_up(), pid=workload.pid) == approx(0.2, abs=0.025)


def test_the_last_interval_of_a_known_thread_is_counted_once(watch, workload):
    watching = watch(seconds=0.5)
    worker = workload.do("worker", "late-burn", 120)
    watching.row("thread", tid=worker, state="S")
    os.kill(workload.pid, signal.SIGUSR1)
    samples = watching.until(lambda sample: not rows(sample, "thread", tid=worker))
    assert cpu_seconds(samples, pid=workload.pid) == approx(0.12, abs=0.025)


def test_one_waking_thread_among_many_is_found(watch, workload):
    sleepers = [workload.do("worker", "rest") for _ in range(40)]
    watching = watch()
    workload.do("main", "burn", 40)
    samples = watching.catch_up()
    assert cpu_seconds(samples, "thread", tid=workload.pid) == approx(0.04, abs=0.008)
    assert all(cpu_seconds(samples, "thread", tid=tid) == 0 for tid in sleepers)
    assert only_row(samples[-1], pid=workload.pid)["threads"] == 41


def test_every_lasting_process_in_proc_has_a_row(watch):
    before = set(filter(str.isdigit, os.listdir("/proc")))
    watching = watch(seconds=0.1)
    samples = [watching.next() for _ in range(3)]
    lasting = {int(pid) for pid in before & set(os.listdir("/proc"))}
    for sample in samples:
        assert lasting <= {row["pid"] for row in sample["process"]}
        assert lasting <= {row["tid"] for row in sample["thread"]}


def test_a_new_thread_starts_from_zero(watch, workload):
    watching = watch()
    worker = workload.do("worker", "burn", 60)
    samples = watching.until(
        lambda sample: any(row["state"] == "S" for row in rows(sample, "thread", tid=worker))
    )
    samples += watching.catch_up()
    assert cpu_seconds(samples, "thread", tid=worker) == approx(0.06, abs=0.012)


def test_res_agrees_with_proc_after_an_allocation(watch, workload):
    watching = watch()
    before = only_row(watching.next(), pid=workload.pid)
    workload.do("main", "allocate", 48)
    after = only_row(watching.catch_up()[-1], pid=workload.pid)
    size, resident, shared = map(int, Path(f"/proc/{workload.pid}/statm").read_text().split()[:3])
    assert after["res_bytes"] - before["res_bytes"] == approx(48 * MIB, abs=MIB)
    assert [after[f"{name}_bytes"] / PAGE_BYTES for name in ("virt", "res", "shared")] == [
        size, resident, shared
    ]


@pytest.mark.parametrize("where", ["main", "thread"])
def test_direct_io_belongs_to_the_process(watch, disk_workload, where):
    watching = watch()
    disk_workload.do(where, "transfer", 12)
    samples = watching.catch_up()
    for field in ("read_bytes_per_s", "write_bytes_per_s"):
        assert counted(samples, field, pid=disk_workload.pid) == approx(12 * MIB, rel=0.08)
        if where == "main":
            of_thread = counted(samples, field, "thread", tid=disk_workload.pid)
            assert of_thread == approx(12 * MIB, rel=0.08)
    assert counted(samples, "children_write_bytes_per_s", pid=disk_workload.pid) == 0


def test_a_reaped_childs_io_is_a_field_apart(watch, disk_workload):
    watching = watch()
    disk_workload.do("child", "transfer", 12)
    samples = watching.catch_up() + [watching.next()]
    assert counted(samples, "write_bytes_per_s", pid=disk_workload.pid) == 0
    assert counted(samples, "children_write_bytes_per_s", pid=disk_workload.pid) == approx(
        12 * MIB, rel=0.08
    )


@pytest.mark.needs_root
def test_another_users_io_is_unknown_not_zero(unprivileged_usetop):
    sample = unprivileged_usetop.sample("-d", 0.1, "--tables", "process,collector")
    row = only_row(sample, pid=os.getpid())
    assert row["read_bytes_per_s"] is None and row["cpu_pct"] is not None
    assert "I/O is not permitted" in task_collector(sample)["reason"]


@pytest.mark.needs_root
def test_root_is_told_of_no_lack_of_privilege(usetop):
    sample = usetop.sample("-d", 0.1, "--task-reader", "proc", "--tables", "process,collector")
    assert "not permitted" not in task_collector(sample)["reason"]
    assert "--task-reader proc" in task_collector(sample)["advice"]
    assert not [row for row in sample["collector"] if "as root" in (row["advice"] or "")]


def test_new_names_and_commands_show_at_the_next_sample(watch, workload):
    watching = watch("-p", workload.pid)
    workload.do("main", "rename", 1)
    assert only_row(watching.catch_up()[-1], pid=workload.pid)["name"] == "renamed-1"
    workload.do("main", "exec")
    row = only_row(watching.catch_up()[-1], pid=workload.pid)
    assert row["name"] == "workload" and row["command"].endswith("workload again")
    workload.do("main", "retitle")
    assert only_row(watching.catch_up()[-1], pid=workload.pid)["command"].endswith("TTT again")


def test_a_process_whose_main_thread_has_exited_shows_its_worker(watch, workload):
    worker = start_duty(workload, 30)
    watching = watch(seconds=0.5)
    workload.do("main", "leave")
    watching.catch_up()
    start = len(watching.seen)

    def shows_the_worker(samples):
        of_process = mean_cpu_pct(samples, pid=workload.pid)
        of_worker = mean_cpu_pct(samples, "thread", tid=worker)
        return of_process > 10 and of_process == approx(of_worker, abs=3)

    three_samples_with(watching, shows_the_worker)
    for sample in watching.seen[start:]:
        process = only_row(sample, pid=workload.pid)
        assert only_row(sample, "thread", tid=workload.pid)["state"] == "Z"
        assert process["state"] in "RS" and process["res_bytes"] > 0


def test_exec_by_a_side_thread_counts_nothing_again(watch, workload):
    watching = watch()
    start_late_job(watching, workload, "late-exec")
    os.kill(workload.pid, signal.SIGUSR1)
    read_line(workload.process)
    samples = watching.catch_up()
    workload.do("main", "burn", 40)
    samples += watching.catch_up()
    for table in ("process", "thread"):
        assert cpu_seconds(samples, table, pid=workload.pid) == approx(0.04, abs=0.02)
        assert counted(samples, "minor_faults_per_s", table, pid=workload.pid) < 1000
    assert only_row(samples[-1], pid=workload.pid)["exit_status"] is None


def test_a_stop_shows_and_a_killed_process_goes(watch, processes, workload):
    watching = watch()
    os.kill(workload.pid, signal.SIGSTOP)
    watching.until(lambda sample: only_row(sample, pid=workload.pid)["state"] == "T")
    processes.end(workload.process)
    assert not [row for row in rows(watching.catch_up()[-1], pid=workload.pid) if not row["exited"]]
    assert not rows(watching.next(), "thread", pid=workload.pid)


def test_renicing_a_sleeper_shows_within_ten_seconds(watch, workload):
    watching = watch(seconds=0.5)
    os.setpriority(os.PRIO_PROCESS, workload.pid, 13)
    samples = watching.until(lambda sample: only_row(sample, pid=workload.pid)["nice"] == 13)
    assert sum(sample["interval_seconds"] for sample in samples[1:]) <= 10


@pytest.mark.needs_root
def test_all_readers_agree_on_the_same_tasks(processes, usetop, disk_workload):
    disk_workload.do("main", "transfer", 3)
    disk_workload.do("thread", "burn", 30)
    disk_workload.do("child", "burn", 30)
    disk_workload.do("worker", "rename", 2)
    disk_workload.do("main", "burn", 30)
    os.setpriority(os.PRIO_PROCESS, disk_workload.pid, 4)
    varying = {"age_seconds", "lifetime_cpu_pct", "voluntary_switches_per_s",
               "forced_switches_per_s", "block_delay_pct", "swapin_delay_pct", "reclaim_delay_pct"}

    def view(reader):
        watching = start_watch(processes, usetop, reader, "-p", disk_workload.pid, seconds=0.1)
        sample = watching.next()
        processes.end(watching.process)
        return [{key: value for key, value in row.items() if key not in varying}
                for row in sample["process"] + sample["thread"]]

    expected = view("proc")
    assert len(expected) == 3 and expected[0]["cpu_time_seconds"] >= 0.06
    for reader in PRIVILEGED_READERS:
        assert view(reader) == expected


@pytest.mark.needs_root
def test_many_threads_get_bpf_at_once_whatever_the_tables(processes, usetop, program):
    start_watch(processes, usetop, "bpf")
    read_line(processes.start(program("crowd"), "--threads", 1000))
    sample = usetop.sample("-d", 0.1, "--tables", "process,collector")
    assert task_collector(sample)["method"] == "bpf"


@pytest.mark.needs_root
def test_more_new_threads_than_bpf_has_records_come_in_one_sample(processes, usetop, program):
    watching = start_watch(processes, usetop, "bpf", "--filter", "name = crowd")
    watching.process.send_signal(signal.SIGSTOP)
    crowd = processes.start(program("crowd"), "--processes", 1, "--threads", 4000)
    read_line(crowd)
    watching.process.send_signal(signal.SIGCONT)
    sample = watching.until(lambda sample: rows(sample, ppid=crowd.pid))[-1]
    pid = only_row(sample, "process", ppid=crowd.pid)["pid"]
    assert len(rows(sample, "thread", pid=pid)) == 4000


@pytest.mark.needs_root
def test_a_change_of_reader_makes_no_spike(processes, usetop, program, disk_workload):
    disk_workload.do("thread", "burn", 200)
    disk_workload.do("main", "transfer", 4)
    disk_workload.do("child", "transfer", 4)
    watching = Watch(processes, usetop.command("-d", 0.2, "--tables", "process,thread,collector"))
    samples = [watching.next() for _ in range(3)]
    read_line(processes.start(program("crowd"), "--threads", 1000))
    samples += [watching.next() for _ in range(8)]
    methods = [task_collector(sample)["method"] for sample in samples]
    if (methods[0], methods[-1]) != ("taskstats", "bpf"):
        pytest.skip(f"the reader did not change: {methods}")
    for row in (row for sample in samples for table in ("process", "thread")
                for row in rows(sample, table, pid=disk_workload.pid)):
        rates = [value for key, value in row.items() if key.endswith("_per_s")]
        assert row["cpu_pct"] == 0 and not any(rates), row


def test_a_low_descriptor_limit_costs_speed_only(processes, unprivileged_usetop, workload):
    worker = start_duty(workload, 30)
    command = unprivileged_usetop.command("-d", 0.5, "--tables", "process,thread,collector")
    watching = Watch(processes, ["prlimit", "--nofile=24", *command])
    three_samples_with(
        watching, lambda latest: mean_cpu_pct(latest, "thread", tid=worker) == approx(30, abs=4)
    )
    assert not any(rows(sample, "collector", state="failed") for sample in watching.seen)


@pytest.mark.parametrize("hard_limit, least, most", [(1024, 700, 850), (4096, 1100, 2050)])
def test_descriptors_are_kept_well_within_the_hard_limit(
    processes, program, usetop, hard_limit, least, most
):
    crowd = processes.start(program("crowd"), "--processes", 1, "--threads", 1200, "--waking", 100)
    assert read_line(crowd) == "ready"
    command = usetop.command("-b", "-d", 1, "--task-reader", "proc", "--tables", "thread")
    monitor = processes.start(
        "prlimit", f"--nofile=1024:{hard_limit}", *command, stdout=subprocess.DEVNULL
    )

    def count_descriptors():
        return len(os.listdir(f"/proc/{monitor.pid}/fd"))

    wait_until(lambda: count_descriptors() > least)
    time.sleep(1)
    assert count_descriptors() < most


@pytest.mark.needs_command("strace")
def test_a_report_on_one_thread_reads_no_other_process(usetop, workload, processes, tmp_path):
    worker = workload.do("worker", "rest")
    bystander = processes.start("sleep", 60)
    report = usetop.command("-H", "-p", worker, "--format", "csv", "--fields", "pid,tid", 0.1, 1)
    traced = processes.start("strace", "-f", "-e", "openat", "-o", tmp_path / "opened", *report)
    assert traced.communicate()[0].decode().endswith(f",{workload.pid},{worker}\n")
    opened = (tmp_path / "opened").read_text()
    assert f"proc/{workload.pid}/" in opened and f"proc/{bystander.pid}/" not in opened
