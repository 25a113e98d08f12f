"""Only what changes is sent, and that leaves the same screen as drawing all of it."""

import fcntl
import os
import select
import struct
import termios
import time

import pytest

from support.cells import Cell
from support.waiting import wait_until

NAMES = ["漢字の名前", "a漢字のna前", "cafe\u0301 noir", "x", "a-much-longer-1"]
# Each key, and a text that shows that it has been answered.
STEPS = [("M", "RES▼"), ("h", "Searching"), ("h", "Resources"), ("4", "Disks"), ("1", "Resources")]


def populate(machine):
    for number in range(30):
        process = machine.add_process(100 + number, NAMES[number % len(NAMES)])
        process.main.use_cpu(user_pct=number % 4)


def visible(dashboard):
    def plain(cell):
        is_blank = cell.text == " " and not cell.underline and not cell.reverse
        return Cell(background=cell.background) if is_blank else cell

    return [[plain(cell) for cell in line] for line in dashboard.cells()]


@pytest.mark.parametrize("name", ["tmux-256color", "linux", "vt100"])
def test_changes_add_up_to_a_whole_frame(terminal, usetop, machine, name):
    populate(machine)
    command = usetop.command(*machine.sysroots())
    stepwise, whole = (terminal(*command, env={"TERM": name}, rows=30) for _ in range(2))
    for dashboard in (stepwise, whole):
        dashboard.wait_until(lambda text: "22:30:01" in text and "漢字の名前" in text)
    for key, answer in STEPS:
        stepwise.press(key)
        whole.press(key, "C-l")
        stepwise.wait_for(answer)
        wait_until(lambda: visible(stepwise) == visible(whole), f"the same screens after {key}")


@pytest.fixture
def raw_output(processes, usetop, machine):
    """Starts the dashboard on a bare terminal, and gives its output up to the last line's text."""
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 300, 400, 0, 0))
    output = bytearray()

    def has_drawn():
        while select.select([master], [], [], 0)[0]:
            output.extend(os.read(master, 65536))
        return b"quit" in output

    def start(name, is_blocking=True):
        os.set_blocking(slave, is_blocking)
        command = usetop.command(*machine.sysroots())
        processes.start(*command, env={"TERM": name}, stdin=slave, stdout=slave)
        time.sleep(0 if is_blocking else 0.5)
        wait_until(has_drawn, "a whole frame")
        return bytes(output)

    yield start
    os.close(slave)
    os.close(master)


def test_a_terminal_of_another_family_gets_its_own_sequences(raw_output):
    if not any(os.path.exists(f"{folder}/terminfo/v/vt52") for folder in ("/lib", "/usr/share")):
        pytest.skip("terminfo has no vt52")
    output = raw_output("vt52")
    assert b"\x1bY" in output and b"\x1b[" not in output


def test_a_frame_is_whole_on_a_full_terminal_that_does_not_block(raw_output, machine):
    for number in range(280):
        machine.add_process(100 + number, "worker").main.use_cpu(user_pct=0.5)
    assert raw_output("xterm-256color", is_blocking=False).count(b"worker") >= 250
