"""A process that has ended is shown with the right user."""

import pwd
import subprocess

from support import users
from support.repeating import assert_measures
from support.samples import only_row, rows
from support.task_watch import within_one_interval
from support.workload import Workload


def run_as(uid, job):
    subprocess.run(["setpriv", f"--reuid={uid}", job], check=True)


def test_exits_of_different_users_do_not_fold(exit_watch, tiny_job):
    uids = (0, 2, users.NOBODY)
    with within_one_interval(exit_watch):
        for uid in uids * 40:
            run_as(uid, tiny_job)
    samples = exit_watch.catch_up() + [exit_watch.next(), exit_watch.next()]
    for uid in uids:
        ended = [row for sample in samples for row in rows(sample, name=tiny_job.name, uid=uid)]
        assert sum(row["exits"] or 0 for row in ended) == 40


def test_a_user_s_first_process_has_the_user_s_name(watch_exits, tiny_job):
    user = pwd.getpwnam("bin")

    def shown_user():  # A name that takes too long to look up is left for later samples.
        watch = watch_exits()
        run_as(user.pw_uid, tiny_job)
        return watch.row("process", name=tiny_job.name, exited=True)["user"]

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

    assert_measures(shown, (tiny_job.name, users.NOBODY))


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


def test_a_process_that_ends_during_a_scan_keeps_its_user(watch_exits, processes, tiny_job):
    watch = watch_exits("--filter", tiny_job.name, seconds=0.05)
    loop = processes.start(*users.unprivileged(["sh", "-c", 'while "$0"; do :; done', tiny_job]))
    samples = watch.catch_up() + [watch.next() for _ in range(60)]
    children = [row for sample in samples for row in rows(sample, ppid=loop.pid)]
    assert {row["uid"] for row in children} == {users.NOBODY}
