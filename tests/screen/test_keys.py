"""What the dashboard's keys do."""

import re
import time

import pytest

from support.fake_server import populate
from support.paths import TOP
from support.waiting import wait_until

NAMES = ("init", "reader", "cruncher", "hoarder")


@pytest.fixture
def dashboard(terminal, usetop, machine):
    opened = terminal(*usetop.command(*populate(machine).sysroots()))
    opened.wait_for("60.0")
    return opened


def wait_for_order(dashboard, *names):
    dashboard.wait_until(lambda text: tuple(re.findall("|".join(NAMES), text)) == names, names)


def selected(dashboard):
    """The words of the highlighted row."""
    for line in dashboard.cells()[:-1]:
        if line[1].is_selected:
            return "".join(cell.text for cell in line).split()
    return []


def wait_for_selection(dashboard, word):
    dashboard.wait_until(lambda _: word in selected(dashboard), f"{word} to be selected")


def test_digits_choose_screens(dashboard):
    titles = {"2": "USER%", "3": "available", "4": "sda", "5": "UDP", "7": "AFFINITY", "8": "TID",
              "9": "CGROUP", "1": "SATURATION"}
    for key, title in titles.items():
        dashboard.press(key)
        dashboard.wait_for(title)


def test_sorting(dashboard):
    dashboard.press("M")
    wait_for_order(dashboard, "hoarder", "cruncher", "reader", "init")
    dashboard.press("N")
    wait_for_order(dashboard, *NAMES)
    dashboard.press("R")
    wait_for_order(dashboard, *reversed(NAMES))
    for key, title in [("T", "TIME▼"), ("P", "CPU%▼"), (">", "WAIT%▼"), ("<", "CPU%▼")]:
        dashboard.press(key)
        dashboard.wait_for(title)


def test_the_order_from_the_command_line_is_the_first_screen_s_alone(terminal, usetop, machine):
    dashboard = terminal(*usetop.command(*populate(machine).sysroots(), "-o", "RES"))
    dashboard.wait_for("RES▼")
    dashboard.press("4")
    dashboard.wait_for("IO/s▼")


def test_the_selection_stays_on_its_task(dashboard):
    assert not selected(dashboard)
    dashboard.press("Down", "Down")
    wait_for_selection(dashboard, "reader")
    dashboard.press("M")
    dashboard.wait_for("RES▼")
    assert "reader" in selected(dashboard)
    dashboard.press("Up")
    wait_for_selection(dashboard, "cruncher")
    dashboard.press("Escape")
    dashboard.wait_until(lambda _: not selected(dashboard))


def test_paging_and_a_selected_task_that_leaves_the_page(terminal, usetop, machine):
    for pid in range(100, 200):
        machine.add_process(pid, f"task{pid}")
    dashboard = terminal(*usetop.command(*machine.sysroots(), "-o", "pid", "--screen", "threads"))
    dashboard.wait_for("task100")
    dashboard.press("N", "Home")
    wait_for_selection(dashboard, "init")
    for key, name in [("NPage", "task117"), ("PPage", "init"), ("End", "task199")]:
        dashboard.press(key)
        wait_for_selection(dashboard, name)
    dashboard.press("N")
    dashboard.wait_for("task100")
    assert "task199" in selected(dashboard)


def test_the_selection_ends_with_its_task(terminal, usetop, processes):
    first, second = (processes.start("sleep", "60").pid for _ in range(2))
    victim = processes.start("sleep", "60")
    pids = f"{first},{second},{victim.pid}"
    dashboard = terminal(*usetop.command("-d", "0.1", "-p", pids))
    dashboard.wait_until(lambda text: text.count("sleep") == 3)
    dashboard.press("N", *(["R"] if victim.pid < first else []), "End")
    wait_for_selection(dashboard, str(victim.pid))
    processes.end(victim)
    dashboard.wait_until(lambda text: text.count("sleep") == 2)
    assert not selected(dashboard)


def test_threads_idle_tasks_and_command_lines(dashboard):
    dashboard.wait_for("cruncher --fast")
    dashboard.press("c")
    dashboard.wait_for_absence("--fast")
    dashboard.press("i")
    wait_for_order(dashboard, "cruncher", "reader")
    dashboard.press("H")
    dashboard.wait_for("crunch-worker")
    dashboard.wait_for("Listing threads.")


def test_unused_devices_on_request(terminal, usetop, machine):
    machine.add_disk("loop7", 7, 7)
    dashboard = terminal(*usetop.command(*populate(machine).sysroots(), "--screen", "disk"))
    assert "loop7" not in dashboard.wait_for("45.0")
    dashboard.press("A")
    dashboard.wait_for("loop7")


def test_help_lists_the_keys_of_the_manual(dashboard, usetop):
    dashboard.resize(200, 60)
    dashboard.press("?")
    screen = dashboard.wait_for("Sorting")
    manual = usetop.text("manual", TOP / "man/usetop.1")
    for keys, text in [("p Z", "Pause or resume"), ("R I", "Reverse the order")]:
        assert re.search(f"{keys} +{text}", screen) and f".B {keys}\n{text}" in manual
    dashboard.press("q")
    dashboard.wait_for("SATURATION")


def test_themes_change_the_colours(dashboard):
    before = dashboard.cells()[0][1].foreground
    dashboard.press("z")
    dashboard.wait_for("Theme: dark")
    assert dashboard.cells()[0][1].foreground != before


def test_pause_holds_the_screen(terminal, usetop):
    dashboard = terminal(*usetop.command("-d", "0.05"))
    dashboard.wait_for("live")
    dashboard.press("p")
    held = dashboard.wait_for("paused")
    time.sleep(1.1)  # The clock in the header would have moved.
    assert dashboard.text() == held
    dashboard.press("p")
    dashboard.wait_for("live")


def test_the_interval_is_asked_for_and_checked(terminal, usetop):
    dashboard = terminal(*usetop.command("-d", "1000", "-n", "4"))
    dashboard.wait_for("live 1000s")
    dashboard.type("dx\n")
    dashboard.wait_for("'x' is not a number")
    dashboard.press("BSpace", "5", "Home", "9", "Enter")
    dashboard.wait_for("live 95s")
    dashboard.type("d0.05\n")
    assert dashboard.wait_for_exit() == 0


def test_an_unknown_key_sequence_is_not_taken_for_keys(dashboard):
    dashboard.type("\x1b[99;3qM")
    assert "SATURATION" in dashboard.wait_for("RES▼")


def test_a_message_goes_away(dashboard):
    dashboard.press("i")
    dashboard.wait_for("Idle tasks are hidden.")
    wait_until(lambda: "1 Overview" in dashboard.lines()[-1], "the tabs")
