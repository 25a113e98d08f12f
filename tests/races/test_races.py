"""Keeps every thread busy on a changing machine. It is for a build with ThreadSanitizer, whose
reports `.ci/run races` collects. The waits only make sure that each step was taken."""

import re
import signal

import pytest

from support import users
from support.subject import NAME, start_subject
from support.waiting import PATIENCE_SECONDS, wait_until

QUICKLY = ("-d", 0.05)
ALL_TABLES = "system,cpu,memory,disk,net,tcp,irq,process,thread,cgroup,filesystem,open_file," \
             "socket,kernel_message,collector,finding"


@pytest.fixture(autouse=True)
def churn(processes):
    """New processes, whose command lines are read on threads of their own."""
    processes.start("timeout", 300, "sh", "-c", "while :; do sleep 0.3 & sleep 0.1; done")


@pytest.fixture
def subject(processes, tmp_path):
    return start_subject(processes, tmp_path)


def open_dashboard(terminal, usetop, *arguments):
    dashboard = terminal(*usetop.command(*QUICKLY, *arguments), columns=140, rows=40)
    dashboard.wait_for("UTILIZATION")
    dashboard.wait_for_absence("No verdict yet")
    return dashboard


def quit_from(dashboard):
    dashboard.press("C-c")
    assert dashboard.wait_for_exit() == 0


def let_samples_pass(dashboard):
    """The clock on the screen is that of the sample on show."""
    header = re.search(r"\d\d:\d\d:\d\d", dashboard.lines()[0])
    dashboard.wait_until(lambda text: header[0] not in text.split("\n")[0], "a later second")


def test_the_screens(terminal, each_usetop):
    dashboard = open_dashboard(terminal, each_usetop)
    for keys in ("2", "3c", "4", "5", "6", "7", "8", "9", "1Ht"):
        dashboard.press(*keys)
        let_samples_pass(dashboard)
    dashboard.press("d", "C-u", *"0.1", "Enter")
    dashboard.wait_for("live 0.1s")
    quit_from(dashboard)


def test_pausing_rewinding_and_saving(terminal, usetop, tmp_path):
    dashboard = open_dashboard(terminal, usetop)
    let_samples_pass(dashboard)
    dashboard.press("p")
    dashboard.wait_for("paused")
    dashboard.press("p", "Left", "Left", "Right")
    dashboard.wait_for(re.compile(r"rewound -[1-9][\d.]*s"))
    dashboard.press("w", "C-u")
    dashboard.type(f"{tmp_path}/saved\n")
    dashboard.wait_for("Saved")
    dashboard.press("l")
    dashboard.wait_for("live 0.05s")
    quit_from(dashboard)


def test_the_detail_view(terminal, usetop, subject):
    dashboard = open_dashboard(terminal, usetop, "-p", subject.pid)
    dashboard.wait_for(NAME)
    dashboard.press("Down", "Enter")
    for page in (f"{NAME}  pid {subject.pid}", "worker-1", "(listening)"):
        dashboard.wait_for(page)
        dashboard.press("Tab")
    quit_from(dashboard)


@pytest.mark.needs_root
def test_the_probes(terminal, usetop, subject):
    dashboard = open_dashboard(terminal, usetop, "-p", subject.pid)
    dashboard.wait_for(NAME)
    dashboard.press("Down")
    for key in "FLBXD":
        dashboard.press(key)
        dashboard.wait_for_absence("UTILIZATION")
        dashboard.wait_for_absence("Starting...")
        let_samples_pass(dashboard)
        dashboard.press("Escape")
        dashboard.wait_for("UTILIZATION")
    quit_from(dashboard)


@pytest.mark.parametrize("reader", ["auto", "proc", "taskstats"] if users.is_root() else ["auto"])
def test_batch_mode(usetop, reader):
    samples = usetop.samples(*QUICKLY, "-n", 20, "--tables", ALL_TABLES, "--task-reader", reader)
    assert len(samples) == 20


def test_check(usetop):
    (report,) = usetop.json("check", "-t", 2, "--format", "json", status=None)
    assert report["step"]


def test_recording_until_a_signal(usetop, processes, tmp_path):
    path = tmp_path / "recording"
    recorder = processes.start(*usetop.command("record", *QUICKLY, path))
    replay = ("--replay", path, "--tables", "system")
    wait_until(lambda: usetop.run(*replay, "-b", "-n", 1, status=None).returncode == 0, "a sample")
    assert len(usetop.samples(*replay, "--follow", "-n", 20)) == 20
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait(PATIENCE_SECONDS) == 0
