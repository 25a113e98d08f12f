"""The live flame graph, and the CPU screen's hardware counters."""

import re

import pytest

from support import attached, probes
from support.processes import read_line
from support.waiting import wait_until


@pytest.fixture
def target(program, processes):
    process = processes.start(program("shares"), 120)
    read_line(process)
    return process


def open_flame(usetop, terminal, target, **options):
    screen = terminal(*probes.require(usetop).command("-d", 0.2, "-p", target.pid), **options)
    screen.wait_for("shares")
    screen.press("Down", "F")
    return screen


def wait_for_selection(screen, symbol):
    return screen.wait_for(re.compile(rf"^ {symbol}\n shares, total", re.MULTILINE))


def selection_on(text):
    found = re.search(r"^ (\S+)\n .*total [\d.]+%", text, re.MULTILINE)
    return found and found[1]


def walk_left_to(screen, symbol):
    """A stray sample, of an interrupt or of the C library, makes a frame on the way."""
    while (last := wait_until(lambda: selection_on(screen.text()))) != symbol:
        screen.press("Left")
        wait_until(lambda: selection_on(screen.text()) not in (None, last), f"a step from {last}")


def perf_events(pid):
    return sum("perf_event" in each for each in attached.descriptors(pid).values())


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": 1, "LANG": "C"}], ids=["colour", "plain"])
def test_walking_and_zooming(usetop, terminal, target, env):
    screen = open_flame(usetop, terminal, target, rows=16, env=env)
    assert f"CPU profile of shares ({target.pid})" in wait_for_selection(screen, "work")
    screen.wait_for(re.compile(r"([4-9]\d\d|,\d{3}) samples"))
    screen.press("Up")
    wait_for_selection(screen, "sixty")
    walk_left_to(screen, "forty")
    screen.press("Enter")
    assert "sixty" not in screen.wait_for_absence("sixty")
    screen.press("Up")
    samples = re.search(r"[\d,]+ samples", wait_for_selection(screen, "thirty"))[0]

    # New results keep the selection and the zoom.
    screen.wait_for_absence(f"  {samples}")
    assert "sixty" not in wait_for_selection(screen, "thirty")
    screen.press("Escape")
    screen.wait_for("sixty")


def test_closing_detaches(usetop, terminal, target):
    screen = open_flame(usetop, terminal, target)
    screen.wait_for("sixty")
    pid = screen.ask("pane_pid")
    assert perf_events(pid) > 0
    screen.press("Escape")
    screen.wait_for_absence("CPU profile")
    wait_until(lambda: perf_events(pid) == 0, "the probe to detach")


def seconds_on(text):
    return float(re.search(r"CPU profile of .*?  ([\d.]+) s", text)[1])


def test_it_keeps_its_own_pace_and_runs_on_behind_the_help(usetop, terminal, target):
    screen = terminal(*probes.require(usetop).command("-d", 60, "-p", target.pid))
    screen.wait_for("shares")
    screen.press("p")
    screen.wait_for("paused")
    screen.press("Down", "F")
    before = seconds_on(screen.wait_for(re.compile(r"CPU profile of .*  [1-9][\d.]* s")))
    screen.press("?")
    screen.wait_for_absence("CPU profile of")
    screen.press("Escape")
    assert seconds_on(screen.wait_for("CPU profile of")) >= before


def test_the_past_and_a_recording_show_it(usetop, terminal, target, tmp_path):
    screen = open_flame(usetop, terminal, target, cwd=tmp_path)
    screen.wait_for(re.compile(r"CPU profile of .*  [1-9][\d.]* s"))
    screen.press("w", "C-u")
    screen.type("saved.rec")
    screen.press("Enter")
    screen.wait_for("Saved")
    target.kill()

    replay = terminal(*usetop.command("--replay", tmp_path / "saved.rec"))
    replay.wait_for("replay")
    replay.press("l")
    replay.wait_for("following")
    replay.press("F")
    assert f"CPU profile of shares ({target.pid})" in replay.wait_for("sixty")
    assert perf_events(replay.ask("pane_pid")) == 0
    replay.press("[")
    replay.wait_for("There are no results of this time.")


def test_it_outlives_its_target_at_any_size(usetop, terminal, target):
    screen = open_flame(usetop, terminal, target)
    screen.wait_for("sixty")
    target.kill()
    assert "sixty" in screen.wait_for("exited")
    for columns, rows in [(3, 3), (10, 5), (20, 7), (200, 60)]:
        screen.resize(columns, rows)
        screen.press("Up", "Enter", "Right", "Down", "Down", "Left")
    screen.wait_for("main")
    screen.press("q", "q")
    assert screen.wait_for_exit() == 0


@pytest.mark.needs_root
def test_a_refusal_is_shown(usetop, unprivileged_usetop, terminal, target):
    open_flame(unprivileged_usetop, terminal, target).wait_for("is another user's")


def test_it_is_off_for_another_machine(usetop, terminal, machine):
    screen = terminal(*usetop.command(*machine.sysroots()))
    screen.wait_for("UTILIZATION")
    screen.press("F")
    screen.wait_for("only for the running machine")


def test_the_cpu_screen_adds_counter_columns(usetop, terminal):
    screen = terminal(*usetop.command("--screen", "cpu"), columns=120, rows=40)
    assert "IPC" not in screen.wait_for("BUSY%")
    screen.press("e")
    screen.wait_for(re.compile("IPC +BRMISS% +CAMISS%"))
