"""The detail view."""

import re

import pytest

from support.fake_server import populate
from support.subject import NAME, start_subject


def open_detail(terminal, usetop, subject, **size):
    dashboard = terminal(*usetop.command("-d", 0.2, "-p", subject.pid), **size)
    dashboard.wait_for(NAME)
    dashboard.press("Down", "Enter")
    dashboard.wait_for(f"{NAME}  pid {subject.pid}")
    return dashboard


def test_every_page(terminal, usetop, processes, tmp_path):
    subject = start_subject(processes, tmp_path / "x", descriptors=90, limit=105)
    dashboard = open_detail(terminal, usetop, subject)
    dashboard.wait_for(re.compile(r"PSS +\d\dM"))
    dashboard.wait_for(re.compile(r"asleep( or waiting)? +300\.0%"))
    dashboard.wait_for(re.compile(r"open files: 9\d% used"))
    dashboard.press("Tab")
    dashboard.wait_for("worker-1")
    dashboard.press("Tab")
    dashboard.wait_for(f"127.0.0.1:{subject.port} (listening)")
    dashboard.press("Tab")
    dashboard.wait_for(re.compile(r"open files +9\d +105 +105"))
    dashboard.press("Tab")
    dashboard.wait_for("Kernel stack")
    dashboard.press("q")
    dashboard.wait_for("UTILIZATION")


def test_a_thread_opens_from_its_process(terminal, usetop, processes, tmp_path):
    subject = start_subject(processes, tmp_path)
    dashboard = open_detail(terminal, usetop, subject)
    dashboard.press("Tab")
    dashboard.wait_for("worker-1")
    dashboard.press("/", "worker-1", "Enter", "Enter")
    dashboard.wait_for("worker-1  thread ")
    dashboard.wait_for(re.compile(r"PSS +\d\dM"))
    dashboard.press("k")
    dashboard.wait_for(f"Send a signal to {NAME}")


def test_the_task_ends(terminal, usetop, processes, tmp_path):
    subject = start_subject(processes, tmp_path)
    dashboard = open_detail(terminal, usetop, subject)
    processes.end(subject)
    dashboard.wait_for(f"{NAME} ({subject.pid}) has exited.")


def test_any_size(terminal, usetop, processes, tmp_path):
    dashboard = open_detail(terminal, usetop, start_subject(processes, tmp_path))
    for size in ((1, 1), (12, 6), (38, 10), (200, 60)):
        dashboard.resize(*size)
        dashboard.press(*["Tab"] * 7)
    dashboard.wait_for("Nearest limits")
    dashboard.wait_for("worker-0")


@pytest.mark.needs_root
def test_what_is_not_permitted_says_so(terminal, unprivileged_usetop, processes, tmp_path):
    dashboard = open_detail(terminal, unprivileged_usetop, start_subject(processes, tmp_path))
    dashboard.wait_for("PSS: not permitted")
    dashboard.press("Tab", "Tab")
    dashboard.wait_for("Open files: not permitted")
    dashboard.press("Tab", "Tab")
    dashboard.wait_for("Kernel stack: not")


def test_a_replay_shows_what_it_has(terminal, usetop, machine, tmp_path):
    usetop.run("record", *populate(machine).sysroots(), tmp_path / "recording")
    dashboard = terminal(*usetop.command("--replay", tmp_path / "recording"))
    dashboard.wait_for("60.0")
    dashboard.press("Down", "Enter")
    text = dashboard.wait_for(re.compile(r"running +60\.0%"))
    assert "/usr/bin/cruncher --fast" in text and "/batch/job" in text and "not recorded" in text
