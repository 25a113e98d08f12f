"""Known work reads right with every task reader."""

import contextlib
import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from pytest import approx

from support import paths, users
from support.preload import preloading
from support.processes import read_line
from support.workload import Workload
from support.repeating import assert_measures
from support.samples import amount, only_row, rows
from support.waiting import wait_until
from support.watch import Watch

MIB = 1 << 20
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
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


@pytest.fixture(params=["proc", *(pytest.param(name, marks=pytest.mark.needs_root)
                                  for name in PRIVILEGED_READERS)])
def watch(request, processes, usetop, unprivileged_usetop):
    """/proc is read without privileges, as most users will."""
    chosen = unprivileged_usetop if request.param == "proc" else usetop
    return lambda *arguments, **options: start_watch(
        processes, chosen, request.param, *arguments, **options
    )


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


def counted(samples, field, table="process", **wanted):
    """What a rate of the matching tasks adds up to, over the samples of a TaskWatch."""
    return sum(
        (row[field] or 0) * sample["task_seconds"]
        for sample in samples
        for row in rows(sample, table, **wanted)
    )


def cpu_seconds(samples, table="process", **wanted):
    return counted(samples, "cpu_pct", table, **wanted) / 100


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


def start_late_job(watching, workload, job):
    """A worker that has worked, and waits for SIGUSR1 to do the job."""
    worker = workload.do("worker", job, 150)
    watching.row("thread", lambda row: row["cpu_time_seconds"] >= 0.15, tid=worker, state="S")
    watching.catch_up()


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
def test_a_change_of_reader_makes_no_spike(processes, usetop, disk_workload):
    disk_workload.do("thread", "burn", 200)
    disk_workload.do("main", "transfer", 4)
    disk_workload.do("child", "transfer", 4)
    watching = Watch(processes, usetop.command("-d", 0.2, "--tables", "process,thread,collector"))
    samples = [watching.next() for _ in range(8)]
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


def run_tiny_jobs(job, count, pause_seconds=0):
    """The CPU time that they took."""
    seconds = 0
    for _ in range(count):
        _, _, usage = os.wait4(os.posix_spawn(job, [job], {}), 0)
        seconds += usage.ru_utime + usage.ru_stime
        time.sleep(pause_seconds)
    return seconds


@pytest.fixture
def tiny_job(public_path):
    return shutil.copy("/bin/true", public_path / "tiny-job")


def test_tiny_processes_keep_most_of_their_cpu_time(exit_watch, tiny_job):
    def shown_share():
        exit_watch.catch_up()
        # On one CPU, exec does not sleep to move them to another.
        with pinned_to_one_cpu():
            true_seconds = run_tiny_jobs(tiny_job, 300)
        samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
        return cpu_seconds(samples, name="tiny-job") / true_seconds

    # The rest goes to dying, after the record is sent.
    assert_measures(shown_share, approx(0.85, abs=0.2))


@contextlib.contextmanager
def within_one_interval(watch):
    watch.catch_up()
    watch.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        watch.process.send_signal(signal.SIGCONT)


def run_as(uid, job):
    subprocess.run(["setpriv", f"--reuid={uid}", job], check=True)


def test_exits_of_different_users_do_not_fold(exit_watch, tiny_job):
    uids = (0, 2, users.NOBODY)
    with within_one_interval(exit_watch):
        for uid in uids * 40:
            run_as(uid, tiny_job)
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    for uid in uids:
        ended = [row for sample in samples for row in rows(sample, name="tiny-job", uid=uid)]
        assert sum(row["exits"] or 0 for row in ended) == 40


def test_a_user_s_first_process_has_the_user_s_name(watch_exits, tiny_job):
    user = pwd.getpwnam("bin")

    def shown_user():  # A name that takes too long to look up is left for later samples.
        watch = watch_exits()
        run_as(user.pw_uid, tiny_job)
        return watch.row("process", name="tiny-job", exited=True)["user"]

    assert_measures(shown_user, user.pw_name)


def test_a_last_program_is_shown_with_its_own_user(exit_watch, processes, tiny_job):
    def shown():
        shell = processes.start("sh", "-c", 'read -r _; exec "$@"', "sh",
                                *users.unprivileged([tiny_job]), stdin=subprocess.PIPE)
        assert exit_watch.row("process", pid=shell.pid, name="sh")["uid"] == 0
        shell.stdin.close()
        shell.wait()
        row = exit_watch.row("process", pid=shell.pid, exited=True)
        return row["name"], row["uid"]

    assert_measures(shown, ("tiny-job", users.NOBODY))


def test_a_change_of_user_in_the_last_interval_shows(exit_watch, processes, program):
    workload = Workload(processes, [program("workload")])
    assert only_row(exit_watch.catch_up()[-1], pid=workload.pid)["uid"] == 0
    with within_one_interval(exit_watch):
        workload.do("main", "setuid", users.NOBODY)
        workload.process.stdin.close()
        workload.process.wait()
    assert exit_watch.row("process", pid=workload.pid, exited=True)["uid"] == users.NOBODY


def test_an_exited_process_keeps_an_effective_user_that_is_not_its_real_one(
    exit_watch, processes, program
):
    workload = Workload(processes, ["setpriv", f"--ruid={users.NOBODY}", program("workload")])
    exit_watch.catch_up()
    workload.process.stdin.close()
    workload.process.wait()
    assert exit_watch.row("process", pid=workload.pid, exited=True)["uid"] == 0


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
    assert count_exits(ppid=disk_workload.pid) == count_exits(name="tiny-job") == 10


def test_a_process_that_ends_during_a_scan_keeps_its_user(watch_exits, processes, tiny_job):
    watch = watch_exits("--filter", "tiny-job", seconds=0.05)
    loop = processes.start(*users.unprivileged(["sh", "-c", 'while "$0"; do :; done', tiny_job]))
    samples = watch.catch_up() + [watch.next() for _ in range(60)]
    children = [row for sample in samples for row in rows(sample, ppid=loop.pid)]
    assert {row["uid"] for row in children} == {users.NOBODY}


def test_no_exit_is_lost_while_the_output_is_not_read(exit_watch, tiny_job):
    pipe = exit_watch.process.stdout.fileno()
    exit_watch.catch_up()
    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PAGE_BYTES)
    run_tiny_jobs(tiny_job, 50, pause_seconds=0.1)
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    assert max(sample["interval_seconds"] for sample in samples) > 1, "it never had to wait"
    ended = [row for sample in samples for row in rows(sample, name="tiny-job", exited=True)]
    assert sum(row["exits"] for row in ended) == 50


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


def test_lost_exits_are_counted_when_named_alone(exit_watch, usetop):
    sample = usetop.sample("-d", 0.1, "--fields", "system.lost_exits")
    assert sample["system"]["lost_exits"] is not None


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


@pytest.mark.needs_command("strace")
def test_a_report_on_one_thread_reads_no_other_process(usetop, workload, processes, tmp_path):
    worker = workload.do("worker", "rest")
    bystander = processes.start("sleep", 60)
    report = usetop.command("-H", "-p", worker, "--format", "csv", "--fields", "pid,tid", 0.1, 1)
    traced = processes.start("strace", "-f", "-e", "openat", "-o", tmp_path / "opened", *report)
    assert traced.communicate()[0].decode().endswith(f",{workload.pid},{worker}\n")
    opened = (tmp_path / "opened").read_text()
    assert f"proc/{workload.pid}/" in opened and f"proc/{bystander.pid}/" not in opened
