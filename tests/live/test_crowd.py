"""The benchmark's crowd is what it claims to be, and its verdicts follow from its numbers."""

from pathlib import Path

import pytest

from bench.report import Report
from support.processes import read_line
from support.waiting import wait_until


def start_crowd(processes, program, *arguments):
    """The leader, and the /proc folders of all its members' threads."""
    leader = processes.start(program("crowd"), *arguments)
    assert read_line(leader) == "ready"
    members = Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text().split()
    return leader, [task for pid in members for task in Path(f"/proc/{pid}/task").iterdir()]


def sleeps(thread):
    return int((thread / "status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])


def is_asleep(thread):
    return (thread / "stat").read_text().split()[2] == "S"


@pytest.mark.needs_path("/proc/thread-self/children")
def test_the_stated_share_of_threads_wakes(processes, program):
    _, threads = start_crowd(processes, program, "--processes", 8, "--threads", 5, "--waking", 10)
    assert len(threads) == 40
    wait_until(lambda: all(map(is_asleep, threads)), "the threads to settle")
    before = {thread: sleeps(thread) for thread in threads}

    def woken_twice():
        return [thread for thread in threads if sleeps(thread) >= before[thread] + 2]

    wait_until(lambda: len(woken_twice()) >= 4, "four threads to wake twice")
    assert len(woken_twice()) == 4


@pytest.mark.needs_path("/proc/thread-self/children")
def test_the_members_die_with_their_leader(processes, program):
    leader, threads = start_crowd(processes, program, "--processes", 3, "--threads", 2)
    leader.kill()
    wait_until(lambda: not any((thread / "exe").exists() for thread in threads), "them to end")


@pytest.mark.parametrize(
    "ours, target, verdict",
    [
        (10, {"times_less": 15}, "met"),
        (10.1, {"times_less": 15}, "missed"),
        (1501, {"times_more": 10}, "missed"),
        (21, {"at_most": 20}, "missed"),
        (None, {"at_most": 20}, "not measured"),
    ],
)
def test_a_target_is_met_only_within_its_limit(capsys, ours, target, verdict):
    Report().row("cost", ours, "peer", 150, **target)
    assert capsys.readouterr().out.endswith(f" {verdict}\n")
