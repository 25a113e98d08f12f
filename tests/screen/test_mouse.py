"""Clicks and the wheel."""

import re

import pytest

from support.fake_server import populate

LEFT, WHEEL_UP, WHEEL_DOWN = 0, 64, 65


@pytest.fixture
def dashboard(terminal, usetop, machine):
    for number in range(40):
        machine.add_process(1000 + number, f"作業-{number}")
    command = usetop.command(*populate(machine).sysroots())
    opened = terminal(*command, env={"TERM": "xterm-256color"})
    opened.wait_for("60.0")
    return opened


def point(dashboard, word, button=LEFT):
    """At the last place of a word, on a line without wide characters before it."""
    dashboard.wait_for(word)
    row, line = [each for each in enumerate(dashboard.lines()) if word in each[1]][-1]
    place = f"\x1b[<{button};{line.index(word) + 1};{row + 1}"
    dashboard.type(f"{place}M{place}m" if button == LEFT else f"{place}M")


def test_tabs(dashboard):
    point(dashboard, "Memory")
    dashboard.wait_for("available")


def test_a_title_sorts_and_then_reverses(dashboard):
    point(dashboard, "RES")
    dashboard.wait_for(re.compile("RES▼.*\n.*hoarder"))
    point(dashboard, "RES")
    dashboard.wait_for("RES▲")


def test_a_row_is_selected_and_then_opened(dashboard):
    point(dashboard, "reader")
    row = next(index for index, line in enumerate(dashboard.lines()) if " reader" in line)
    dashboard.wait_until(lambda _: dashboard.cells()[row][1].is_selected)
    point(dashboard, "reader")
    dashboard.wait_for("reader  pid 200")
    point(dashboard, "Threads")
    dashboard.wait_for("TID")


def test_the_hints_of_the_last_line_are_buttons(dashboard):
    point(dashboard, "help")
    point(dashboard, "more keys")
    dashboard.wait_for("Next theme")
    point(dashboard, "Escape back")
    dashboard.wait_for("SATURATION")


def test_a_chooser_takes_the_wheel_and_clicks(dashboard):
    dashboard.press("F6")
    point(dashboard, "res_bytes", WHEEL_UP)
    dashboard.wait_for("\n The command line")
    point(dashboard, "res_bytes")
    point(dashboard, "res_bytes")
    dashboard.wait_for(re.compile("RES▼.*\n.*hoarder"))


def test_the_wheel(dashboard):
    point(dashboard, "PID", WHEEL_DOWN)
    dashboard.wait_for(" 4-")
    point(dashboard, "PID", WHEEL_UP)
    dashboard.wait_for(" 1-")


def test_the_mouse_is_given_back(dashboard):
    assert dashboard.ask("mouse_any_flag") == "1"
    dashboard.press("q")
    dashboard.wait_for_exit()
    assert dashboard.ask("mouse_any_flag") == "0"


def test_no_mouse(terminal, usetop, machine):
    dashboard = terminal(*usetop.command("--no-mouse", *populate(machine).sysroots()))
    dashboard.wait_for("60.0")
    assert dashboard.ask("mouse_any_flag") == "0"
