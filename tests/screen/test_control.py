"""Signals, priorities and affinity, on processes that the tests start."""

import os
import re
import signal
import subprocess

import pytest

from support.fake_server import populate
from support.subject import NAME, start_subject
from support.waiting import wait_until


@pytest.fixture
def subject(processes, tmp_path):
    return start_subject(processes, tmp_path)


@pytest.fixture
def watch(terminal, usetop):
    """watch(*processes) lists only them, by their ids, with the first selected."""

    def start(*subjects, options=(), program=usetop):
        pids = ",".join(str(each.pid) for each in subjects)
        order = ("-o", "-tid")
        opened = terminal(*program.command("-d", 0.2, "-p", pids, *order, *options))
        opened.wait_until(lambda text: all(f"{each.pid} " in text for each in subjects), pids)
        opened.press("Down")
        return opened

    return start


def threads(process):
    return sorted(int(tid) for tid in os.listdir(f"/proc/{process.pid}/task"))


def nices(process):
    return [os.getpriority(os.PRIO_PROCESS, tid) for tid in threads(process)]


def answer(dashboard, key, text):
    dashboard.press(key)
    dashboard.type(text)
    dashboard.press("Enter")


@pytest.mark.parametrize("key", ["k", "F9"])
def test_it_asks_before_it_signals(watch, subject, key):
    dashboard = watch(subject)
    dashboard.press(key)
    dashboard.wait_for(f"Send a signal to {NAME} ({subject.pid})?")
    dashboard.press("Escape")
    dashboard.wait_for("UTILIZATION")
    assert subject.poll() is None
    dashboard.press(key, "Enter")
    dashboard.wait_for(f"Sent TERM to {NAME}")
    assert subject.wait(10) == -signal.SIGTERM


@pytest.mark.parametrize("keys, number",
                         [(["9"], 9), (["sigusr1"], 10), (["Down"], 9), (["40"], 40)])
def test_choosing_a_signal(watch, subject, keys, number):
    watch(subject).press("k", *keys, "Enter")
    assert subject.wait(10) == -number


def test_a_wrong_signal_sends_nothing(watch, subject):
    dashboard = watch(subject)
    answer(dashboard, "k", "900")
    dashboard.wait_for("'900' is neither")
    assert subject.poll() is None


def test_without_a_selection_it_asks_for_the_pid_as_top_does(watch, subject, processes):
    other = processes.start("sleep", 60)
    dashboard = watch(subject)
    dashboard.press("Escape")
    dashboard.wait_until(lambda _: not any(row[1].is_selected for row in dashboard.cells()[:-1]))
    dashboard.press("k")
    dashboard.wait_for(f"Enter for {NAME}")
    dashboard.type(str(other.pid))
    dashboard.press("Enter", "Enter")
    assert other.wait(10) == -signal.SIGTERM
    assert subject.poll() is None


def test_a_task_that_ends_while_it_asks(watch, subject):
    dashboard = watch(subject)
    dashboard.press("k")
    dashboard.wait_for("Send a signal")
    subject.kill()
    subject.wait()
    dashboard.press("Enter")
    dashboard.wait_for("it has exited")


REUSER = """
sleep 60 & old=$!
(read -r _ <"$0"; kill $old; while [ -e /proc/$old ]; do :; done
 echo $((old - 1)) >/proc/sys/kernel/ns_last_pid; sleep 60 &
 echo "$old $!" >"$0"; read -r _ <"$0"; cut -d' ' -f3,19 /proc/$old/stat >"$0"; wait) &
"$@" -p $old -d 100 </dev/tty &
wait
"""


@pytest.mark.needs_root
@pytest.mark.parametrize("key, answer", [("k", "KILL"), ("r", "19")])
def test_a_process_that_took_the_pid_is_left_alone(terminal, usetop, tmp_path, key, answer):
    """In a pid namespace of its own, where the next pid can be chosen."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    own_pids = ("unshare", "--pid", "--kill-child", "--mount-proc")
    dashboard = terminal(*own_pids, "bash", "-c", REUSER, pipe, *usetop.command())
    dashboard.wait_for("sleep")
    dashboard.press("Down", key)
    dashboard.wait_for("sleep (")
    pipe.write_text("\n")
    old, new = pipe.read_text().split()
    assert old == new
    dashboard.type(f"{answer}\n")
    dashboard.wait_for("it has exited")
    pipe.write_text("\n")
    assert pipe.read_text().split() == ["S", str(os.nice(0))]


def test_tagged_tasks(watch, processes):
    first, second, third = sorted((processes.start("sleep", 60) for _ in range(3)),
                                  key=lambda process: process.pid)
    dashboard = watch(first, second, third)
    dashboard.press("Space", "Down", "Space", "Up")
    dashboard.wait_until(lambda text: text.count("\n*") == 2, "two tags")
    dashboard.wait_for("Tagged 2")
    dashboard.press("k")
    dashboard.wait_for(f"sleep ({first.pid}), sleep ({third.pid})")
    dashboard.press("Enter")
    assert (first.wait(10), third.wait(10), second.poll()) == (-15, -15, None)
    dashboard.wait_for(f"{second.pid} ")
    dashboard.wait_for_absence("Tagged")


def test_untagging(watch, subject):
    dashboard = watch(subject)
    dashboard.press("Space")
    dashboard.wait_for("\n*")
    dashboard.press("U")
    dashboard.wait_for_absence("\n*")


def test_renice_reaches_every_thread(watch, subject):
    dashboard = watch(subject)
    answer(dashboard, "r", "25")
    dashboard.wait_for("give a number")
    answer(dashboard, "C-u", "17")
    wait_until(lambda: nices(subject) == [17] * 3)
    dashboard.press("F8")
    wait_until(lambda: nices(subject) == [18] * 3)
    dashboard.wait_for(re.compile(rf" NI .*\n *{subject.pid} .* \S+ +18 "))
    dashboard.press("F7")
    dashboard.wait_for("Lowered" if os.geteuid() == 0 else "only root may lower")
    assert nices(subject) == [17 if os.geteuid() == 0 else 18] * 3


def test_a_thread_is_changed_alone(watch, subject):
    before = nices(subject)
    dashboard = watch(subject, options=["-H"])
    dashboard.wait_for("worker-1")
    dashboard.press("End")
    answer(dashboard, "r", "19")
    dashboard.wait_for("Set nice 19 for")
    assert nices(subject) == [*before[:2], 19]


def test_affinity(watch, subject):
    allowed = os.sched_getaffinity(0)
    dashboard = watch(subject)
    answer(dashboard, "a", str(max(allowed)))
    wait_until(lambda: all(os.sched_getaffinity(tid) == {max(allowed)} for tid in threads(subject)))
    answer(dashboard, "a", "8000")
    dashboard.wait_for("none of those")
    answer(dashboard, "a", "all")
    wait_until(lambda: os.sched_getaffinity(subject.pid) >= allowed)


@pytest.mark.needs_command("ionice")
@pytest.mark.parametrize("text, told", [("idle", "idle"), ("6", "best-effort: prio 6")])
def test_io_priority(watch, subject, text, told):
    dashboard = watch(subject)
    answer(dashboard, "O", text)
    dashboard.wait_for("Set the I/O priority")
    command = ["ionice", "-p", *map(str, threads(subject))]
    assert subprocess.check_output(command, text=True).splitlines() == [told] * 3


@pytest.mark.needs_root
def test_a_refusal_is_told_in_words(watch, subject, unprivileged_usetop):
    dashboard = watch(subject, program=unprivileged_usetop)
    dashboard.press("k", "Enter")
    dashboard.wait_for("not permitted")
    assert subject.poll() is None


@pytest.mark.parametrize("key", ["k", "r", "F8", "a", "O"])
def test_read_only(watch, subject, key):
    before = nices(subject)
    dashboard = watch(subject, options=["--read-only"])
    dashboard.press(key)
    dashboard.wait_for("with --read-only")
    assert nices(subject) == before


def test_off_when_rewound(watch, subject):
    dashboard = watch(subject)
    dashboard.wait_for_absence("No verdict yet")
    dashboard.press("[")
    dashboard.wait_for("rewound")
    dashboard.press("k")
    dashboard.wait_for("only on the running machine")


def test_off_under_a_sysroot_and_in_a_replay(terminal, usetop, machine, tmp_path):
    sysroots = populate(machine).sysroots()
    usetop.run("record", *sysroots, tmp_path / "recording")
    for source in (sysroots, ["--replay", tmp_path / "recording"]):
        dashboard = terminal(*usetop.command(*source))
        dashboard.wait_for("cruncher")
        dashboard.press("Down", "k")
        dashboard.wait_for("only on the running machine")
