"""The dashboard leaves the terminal as it found it, and copes with odd ones."""

import os
import select
import shlex
import signal
import termios
import time
from pathlib import Path

import pytest

from support.waiting import PATIENCE_SECONDS, wait_until

NO_CORE = ("sh", "-c", 'ulimit -c 0; exec "$@"', "sh")
ENTER_ALTERNATE_SCREEN = b"\x1b[?1049h"


def is_restored(terminal):
    descriptor = os.open(terminal.ask("pane_tty"), os.O_RDWR | os.O_NOCTTY)
    _, output_modes, _, modes, *_ = termios.tcgetattr(descriptor)
    os.close(descriptor)
    screen = [terminal.ask(name) for name in ("alternate_on", "cursor_flag", "keypad_cursor_flag")]
    is_cooked = modes & termios.ECHO and modes & termios.ICANON and output_modes & termios.OPOST
    return is_cooked and screen == ["0", "1", "0"]


@pytest.fixture
def job(terminal, usetop):
    """The dashboard as a job of a shell that does not put the terminal right by itself."""
    shell = terminal(*NO_CORE, "sh", "-i")
    shell.type(shlex.join(usetop.command()) + "\n")
    shell.wait_for("UTILIZATION")
    assert not is_restored(shell)
    shell.job_pid = int(Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text())
    yield shell
    if str(shell.job_pid) in Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text():
        os.kill(shell.job_pid, signal.SIGKILL)


@pytest.mark.parametrize("key", ["q", "F10", "C-c"])
def test_quitting_restores_the_terminal(job, key):
    job.press(key)
    wait_until(lambda: is_restored(job), "the terminal to be restored")
    job.type("echo status $?\n")
    job.wait_for("status 0")


# SIGILL stands for SIGSEGV, which a sanitizer would report as a fault of the program.
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGILL, signal.SIGABRT])
def test_a_signal_or_a_crash_restores_the_terminal(job, number):
    os.kill(job.job_pid, number)
    wait_until(lambda: is_restored(job), "the terminal to be restored")


def test_suspending_restores_the_terminal_and_resuming_redraws(job):
    for _ in range(2):
        job.press("C-z")
        job.wait_for("Stopped")
        assert is_restored(job)
        job.type("clear; fg\n")
        job.wait_for("UTILIZATION")
        assert not is_restored(job)
    job.press("?")
    job.wait_for("Searching")


def test_a_storm_of_resizes_ends_at_the_right_size(terminal, usetop):
    dashboard = terminal(*usetop.command("-d", "0.05"))
    dashboard.wait_for("UTILIZATION")
    for step in range(60):
        dashboard.resize(1 + step * 37 % 220, 1 + step * 13 % 70)
    dashboard.resize(130, 40)
    dashboard.wait_until(lambda text: text.splitlines()[-1].find("q quit") == 130 - 7)


def test_stale_size_variables_are_ignored(terminal, usetop):
    dashboard = terminal(*usetop.command(), env={"COLUMNS": "40", "LINES": "10"})
    dashboard.wait_until(lambda text: "1 Overview" in text.splitlines()[23])


@pytest.fixture
def bare(processes, usetop):
    """The dashboard on a terminal that is not its controlling one, and so sends no hang-up."""
    master, slave = os.openpty()
    process = processes.start(
        *usetop.command("-d", "100"), env={"TERM": "xterm"}, stdin=slave, stdout=slave
    )
    os.close(slave)
    output = bytearray()

    def has_drawn():
        while select.select([master], [], [], 0)[0]:
            output.extend(os.read(master, 65536))
        return b"UTILIZATION" in output

    wait_until(has_drawn, "the first frame")
    with open(master, "r+b", buffering=0) as file:
        yield process, file


def test_it_exits_when_the_terminal_goes_without_a_hang_up(bare):
    process, master = bare
    master.close()
    assert process.wait(timeout=10) == 0


def test_no_request_to_suspend_is_lost_while_a_frame_is_drawn(bare):
    """Without a shell the kernel stops nobody, so the dashboard leaves the screen and returns."""
    process, master = bare
    for request in range(300):
        process.send_signal(signal.SIGTSTP)
        output = b""
        while ENTER_ALTERNATE_SCREEN not in output:
            assert select.select([master], [], [], PATIENCE_SECONDS)[0], f"lost request {request}"
            output += master.read(65536)


def test_escape_alone_does_not_spin(bare):
    process, master = bare

    def wakeups_and_ticks():
        task = Path(f"/proc/{process.pid}/task/{process.pid}")
        ticks = sum(map(int, (task / "stat").read_text().split()[13:15]))
        return int((task / "schedstat").read_text().split()[2]) + ticks

    master.write(b"\x1b")
    before = wakeups_and_ticks()
    time.sleep(0.6)
    assert wakeups_and_ticks() - before < 25
    master.write(b"q")
    assert process.wait(timeout=10) == 0


@pytest.mark.parametrize(
    "name, message",
    [(None, "TERM is not set"), ("nonesuch", "unknown terminal TERM=nonesuch"),
     ("dumb", "cannot move its cursor")],
)
def test_an_unusable_terminal_gets_a_clear_message(terminal, usetop, name, message):
    script = '"$@"; echo "status $?"; read -r line'
    shell = terminal("sh", "-c", script, "sh", *usetop.command(), env={"TERM": name}, columns=120)
    screen = shell.wait_for("status 1")
    assert message in screen and "-b" in screen


@pytest.mark.parametrize(
    "env",
    [{"TERM": name} for name in ("xterm-kitty", "xterm-ghostty", "alacritty", "foot", "tmux-next")]
    + [{"TERM": "nonesuch", "COLORTERM": "truecolor"}],
    ids=lambda env: env["TERM"],
)
def test_a_terminal_that_the_machine_may_not_know_works_in_colour(terminal, usetop, machine, env):
    dashboard = terminal(*usetop.command(*machine.sysroots()), env=env)
    dashboard.wait_for("UTILIZATION")
    assert any((cell.foreground or 0) >= 16 for line in dashboard.cells() for cell in line)


def test_utf8_works_in_a_locale_that_the_machine_lacks(terminal, usetop, machine):
    terminal(*usetop.command(*machine.sysroots()), env={"LANG": "xx_XX.UTF-8"}).wait_for("·")


def test_keys_work_when_standard_input_is_elsewhere(terminal, usetop):
    dashboard = terminal("sh", "-c", 'exec "$@" </dev/null', "sh", *usetop.command())
    dashboard.wait_for("UTILIZATION")
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0


def test_it_lists_live_tasks_with_and_without_privileges(terminal, each_usetop, processes):
    sleeper = processes.start("sleep", "60")
    dashboard = terminal(*each_usetop.command("-p", sleeper.pid))
    assert str(sleeper.pid) in dashboard.wait_for("sleep")
