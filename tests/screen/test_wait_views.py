"""The live views of waits, thieves, timers and leaks."""

import re

import pytest

from support import probes
from support.processes import read_line

pytestmark = pytest.mark.needs_root


@pytest.fixture
def open_view(usetop, terminal, program, processes):
    def open_on(key, *mode):
        target = processes.start(program("waiting"), *mode)
        read_line(target)
        screen = terminal(*probes.require(usetop, "waits").command("-d", 0.2, "-p", target.pid))
        screen.wait_for(re.compile(rf"{target.pid} .*waiting"))
        screen.press("Down", key)
        screen.wait_for(f" of waiting ({target.pid})")
        return screen

    return open_on


def test_the_pages_of_waits(open_view):
    screen = open_view("B", "deadlock")
    screen.wait_for("Deadlock in process")
    screen.wait_for(re.compile(r"pthread_mutex_lock < take_both"))
    screen.press("Tab")
    screen.wait_for(re.compile(r"mutex +0x[0-9a-f]+"))
    screen.press("Tab")
    screen.wait_for("Enter zoom")
    screen.press("Escape")
    screen.wait_for_absence("Waits of")


def test_thieves(open_view):
    screen = open_view("X", "spin")
    screen.wait_for(re.compile(r"\d[mu]?s +(task|irq|softirq) "))
    assert "On the CPU" in screen.wait_for("Off the CPU")
    screen.press("Escape")
    screen.wait_for_absence("CPU thieves of")


def test_timers(open_view):
    open_view("D", "timers", 250, 100, 170).wait_for(re.compile(r"2[45]\dms .*timerfd_tmrproc"))


def test_the_pages_of_leaks(usetop, terminal, program, processes):
    target = processes.start(program("leaking"), 60, 20, 1, 4096, "leak_mmap")
    screen = terminal(*probes.require(usetop, "leaks").command("-d", 0.2, "-p", target.pid))
    screen.wait_for(re.compile(rf"{target.pid} .*leaking"))
    screen.press("Down", "m")
    screen.wait_for("leak_mmap < main")
    screen.press("Tab")
    screen.wait_for(re.compile(r"total 100\.0%.* KiB/s"))
    screen.press("Escape")
    screen.wait_for_absence("Leaks of")


@pytest.mark.parametrize("key", "BXD")
def test_they_are_off_for_another_machine(usetop, terminal, machine, key):
    screen = terminal(*usetop.command(*machine.sysroots()))
    screen.wait_for("Overview")
    screen.press(key)
    screen.wait_for("only for the running machine")


def test_why(open_view):
    screen = open_view("y", "deadlock")
    screen.wait_for("deadlock.")
    screen.wait_for("in take_both")
    screen.press("Escape")
    screen.wait_for_absence("Time and waits of")


def test_a_wide_screen_says_whom_each_task_waits_for(usetop, terminal, processes):
    shell = processes.start("sh", "-c", "sleep 1000 & echo $!; wait")
    child = read_line(shell)
    screen = terminal(*usetop.command("-d", 0.2, "-p", shell.pid), columns=150, rows=30)
    screen.wait_for("WAITS FOR")
    screen.wait_for(re.compile(rf"{shell.pid} .* sleep {child}\b"))
