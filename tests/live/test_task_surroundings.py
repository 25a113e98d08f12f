"""Tasks where /proc is partial, blocks, or numbers them differently."""

import os
import re
import shlex

import pytest

from support.workload import Workload
from support.samples import only_row, rows
from support.watch import Watch

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("unshare")]

TABLES = ("--tables", "process,thread,collector")


def after(script, command, *unshare):
    """The command, run in a mount namespace of its own once the script has."""
    return ["unshare", "--mount", *unshare, "sh", "-ec", f'{script}; exec "$@"', "sh", *command]


def blocking_command_line(pid, folder):
    """A script after which reading that process's command line never ends."""
    os.mkfifo(folder / "never")
    return f"mount --bind {shlex.quote(str(folder / 'never'))} /proc/{pid}/cmdline"


def test_a_command_line_that_blocks_holds_up_no_key(processes, terminal, usetop, program, tmp_path):
    stuck = Workload(processes, [program("workload"), "unseen"])
    script = blocking_command_line(stuck.pid, tmp_path)
    dashboard = terminal(*after(script, usetop.command("-d", 0.1, "-c", "-p", stuck.pid)))
    assert "unseen" not in dashboard.wait_for(re.compile(rf"^ *{stuck.pid} .*workload", re.M))
    dashboard.press("2")
    dashboard.wait_for("BUSY%")
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0


def test_a_command_line_that_blocks_blocks_nothing(processes, usetop, program, tmp_path):
    stuck = Workload(processes, [program("workload")])
    other = Workload(processes, [program("workload"), "other"])
    script = blocking_command_line(stuck.pid, tmp_path)
    watch = Watch(processes, after(script, usetop.command("-d", 0.2, "-n", 4, *TABLES)))
    sample = watch.next()
    assert only_row(sample, pid=stuck.pid)["command"] == "workload"
    assert only_row(sample, pid=other.pid)["command"].endswith("workload other")
    watch.process.stdout.read()
    assert watch.process.wait(timeout=10) == 0


def test_hidepid_gives_a_partial_view_and_says_so(processes, unprivileged_usetop):
    script = "mount -t proc -o hidepid=2 proc /proc"
    command = after(script, unprivileged_usetop.command("-d", 0.1, *TABLES))
    sample = Watch(processes, command).next()
    assert rows(sample, name="usetop") and not rows(sample, uid=0)
    assert "hidepid" in only_row(sample, "collector", name="tasks")["reason"]


@pytest.mark.parametrize("reader", ["proc", "taskstats", "bpf"])
def test_a_pid_namespace_has_its_own_numbers(processes, usetop, reader):
    command = usetop.command("-d", 0.1, "--task-reader", reader, *TABLES)
    namespace = ("--pid", "--fork", "--mount-proc", "--kill-child")
    watch = Watch(processes, after("sleep 60 & true", command, *namespace))
    sample = watch.until(lambda sample: rows(sample, name="sleep"))[-1]
    collector = only_row(sample, "collector", name="tasks")
    if collector["method"] != reader:
        pytest.skip(collector["reason"])
    assert [(row["pid"], row["ppid"], row["name"]) for row in sorted(
        sample["process"], key=lambda row: row["pid"])] == [(1, 0, "usetop"), (2, 1, "sleep")]
    assert {row["pid"] for row in sample["thread"]} == {1, 2}


def test_proc_of_another_pid_namespace_is_read_by_its_own_numbers(processes, usetop, program):
    workload = Workload(processes, [program("workload")])
    workload.do("worker", "duty", 40)
    command = ["unshare", "--pid", "--fork", "--kill-child", *usetop.command("-d", 1, *TABLES)]
    assert only_row(Watch(processes, command).next(), pid=workload.pid)["cpu_pct"] > 20
