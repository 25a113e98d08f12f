"""The list of episodes, and going to one."""

import re

import pytest

from support.fake_findings import roots_over
from support.fake_machine import FakeMachine

MEMORY = re.compile(r"2023-11-14 22:30:0\d .* memory\.\w+ ")
BLOCKED = re.compile(r"2023-11-14 22:30:2\d .* task\.blocked ")


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    """From 22:30:00. Memory is short from second 3 to 8, and a task is stuck from 20 to 28."""
    machine = FakeMachine(tmp_path_factory.mktemp("roots"))
    waiter = machine.add_process(200, "waiter").main
    waiter.wchan = "rpc_wait_bit_killable"

    def each_second(second):
        machine.meminfo["MemAvailable"] = 100 << 10 if 3 <= second <= 8 else 6 << 20
        waiter.state = "D" if 20 <= second <= 28 else "S"

    return roots_over(machine, each_second, seconds=45)


@pytest.fixture(scope="module")
def recording(usetop, roots, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "r"
    usetop.run("record", *roots, path)
    return path


def open_list(terminal, command, state):
    screen = terminal(*command, columns=120, rows=40)
    screen.wait_for(re.compile(state))
    screen.press("j")
    screen.wait_for(re.compile("Episodes ─+ *$", re.MULTILINE))
    return screen


def test_a_recording_lists_them_in_order_and_goes_to_each(usetop, terminal, recording):
    screen = open_list(terminal, usetop.command("--replay", recording), "replay paused")
    text = screen.wait_for(BLOCKED)
    assert MEMORY.search(text).start() < BLOCKED.search(text).start()
    screen.press("Down", "Enter")
    screen.wait_for(re.compile(r"\A.* 22:30:2\d *\n(.*\n)* +victims +waiter \(200\)"))
    screen.press("j")
    screen.wait_for(BLOCKED)
    screen.press("Enter")
    screen.wait_for(re.compile(r"\A.* 22:30:0\d *\n(.*\n)*.* Findings .*\n.* memory\."))


def test_it_keeps_to_the_period(usetop, terminal, recording):
    for option, listed, left_out in (("--from", BLOCKED, MEMORY), ("--to", MEMORY, BLOCKED)):
        command = usetop.command("--replay", recording, option, "22:30:18")
        assert not left_out.search(open_list(terminal, command, "replay paused").wait_for(listed))


def test_the_ring_has_the_latest_first_and_rewinds_only_on_enter(usetop, terminal, roots):
    screen = open_list(terminal, usetop.command(*roots), "sysroot.*22:30:45")
    text = screen.wait_for(BLOCKED)
    assert BLOCKED.search(text).start() < MEMORY.search(text).start()
    screen.press("j")
    screen.wait_for_absence("Episodes")
    assert "rewound" not in screen.text()
    screen.press("j")
    screen.wait_for(BLOCKED)
    screen.press("Enter")
    screen.wait_for(re.compile(r"rewound.* 22:30:2\d *\n(.*\n)* +victims +waiter \(200\)"))
    screen.press("l")
    screen.wait_for(re.compile("sysroot.*22:30:45"))


def test_a_healthy_machine_has_none_at_any_size(usetop, terminal, machine):
    screen = open_list(terminal, usetop.command(*machine.sysroots(3)), "No bottleneck found")
    screen.press("Enter")
    screen.wait_for("There is no episode to go to.")
    for size in ((38, 10), (1, 1), (80, 24)):
        screen.resize(*size)
    screen.wait_for("Nothing was found to be wrong")
