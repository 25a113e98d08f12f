"""From a finding to the processes that it names, and to its next step."""

import re
from pathlib import Path

import pytest

from support import probes
from support.fake_findings import roots_over
from support.fake_server import populate
from support.recordings import record_at
from support.waiting import wait_until


def selected_lines(screen):
    rows = zip(screen.lines()[3:-1], screen.cells()[3:-1])
    return [line for line, cells in rows if cells[20].is_selected]


def wait_for_selection(screen, name):
    screen.wait_until(lambda _: name in "".join(selected_lines(screen)), f"{name} to be selected")


def choose(screen, finding_id):
    """Whether it is chosen. If not, the keys go to where it stands, among real findings."""
    if finding_id in "".join(selected_lines(screen)):
        return True
    ids = re.findall(r"^ \S (\w+\.\w+) ", screen.text(), re.MULTILINE)
    if finding_id in ids:
        screen.press("Home", *["Down"] * ids.index(finding_id))
    return False


def saturate_disk(machine):
    populate(machine)
    machine.disks["sda"].grow(read_ms=16_000, busy_ms=1000, queue_ms=16_000)


def block(machine, pid, name):
    main = machine.add_process(pid, name).main
    main.state, main.wchan = "D", "rpc_wait_bit_killable"


@pytest.mark.parametrize("columns, rows", [(80, 24), (160, 50)])
def test_victims_are_listed_and_never_pass_for_culprits(usetop, terminal, machine, columns, rows):
    block(machine, 200, "waiter")
    command = usetop.command("--screen", "60s", *machine.sysroots(4))
    screen = terminal(*command, columns=columns, rows=rows)
    text = screen.wait_for(re.compile(r"victims +waiter \(200\)"))
    assert "Enter goes to a victim" in text and "for the Threads screen" in text
    screen.press("Enter")
    screen.wait_for("waiter (200) is a victim, not the cause.")
    wait_for_selection(screen, "waiter")


def test_a_process_that_got_the_culprits_pid_is_not_selected(usetop, terminal, machine):
    saturate_disk(machine)

    def replace_the_reader(second):
        if second == 4:
            machine.disks["sda"].grow(reads=0, read_sectors=0, read_ms=0, busy_ms=0, queue_ms=0)
        if second == 8:
            machine.add_process(200, "innocent")

    roots = roots_over(machine, replace_the_reader, seconds=8)
    screen = terminal(*usetop.command("--screen", "60s", *roots), columns=120, rows=40)
    screen.wait_for("Enter goes to its screen")
    screen.press("Enter")
    assert "innocent" in screen.wait_for("reader (200) has exited.")
    assert selected_lines(screen) == []


def test_the_key_follows_the_chosen_finding_and_elsewhere_the_first(usetop, terminal, machine):
    saturate_disk(machine)
    block(machine, 500, "waiter")
    screen = terminal(*usetop.command("--screen", "60s", *machine.sysroots(4)), rows=40)
    screen.wait_for("task.blocked")
    screen.press("Down", "!")
    screen.wait_for(re.compile(r"[Ww]aits: only for the running machine"))
    screen.press("3", "!")
    screen.wait_for("Disk latency: only for the running machine")


def test_a_process_that_has_exited_is_not_probed(usetop, terminal, machine):
    block(machine, 200, "waiter")

    def replace_the_waiter(second):
        if second == 5:
            machine.add_process(200, "innocent")

    screen = terminal(*usetop.command(*roots_over(machine, replace_the_waiter, seconds=5)))
    screen.wait_until(lambda text: "Stuck in the kernel" in text and "innocent" in text)
    screen.press("!")
    screen.wait_for(re.compile(r"[Ww]aits: waiter \(200\) has exited"))


def test_in_a_replay_the_step_is_the_findings_screen(usetop, terminal, machine, public_path):
    block(machine, 200, "waiter")
    path = public_path / "blocked.rec"
    record_at(usetop, machine, path, 1_700_000_000, samples=4)
    screen = terminal(*usetop.command("--replay", path), columns=120)
    screen.wait_for("replay paused")
    screen.press("n")
    screen.wait_for("! Threads screen")
    screen.press("!")
    assert "TID" in screen.wait_for("waiter (200) is a victim")


def test_a_healthy_machine_has_no_next_step(usetop, terminal, machine):
    screen = terminal(*usetop.command(*machine.sysroots(3)), rows=60)
    assert "!" not in screen.wait_for("No bottleneck found")
    screen.press("!")
    screen.wait_for("There is no finding to follow.")
    screen.press("?")
    screen.wait_for(re.compile("! +The finding's next step"))


def test_the_key_probes_a_real_process(usetop, terminal, processes, hanging_mount):
    command = probes.require(usetop, "waits").command("-d", 0.2, "--screen", "60s")
    hanging_mount.hang("answers nothing")
    # A request that the server has read outlasts the signal, in state D.
    stuck = processes.start(*hanging_mount.inside, "stat", hanging_mount.path / "file")
    screen = terminal(*command, columns=120, rows=40)
    wait_until(lambda: "request_wait_answer" in Path(f"/proc/{stuck.pid}/wchan").read_text())
    screen.wait_for("THE LAST")
    stuck.kill()
    screen.wait_for("task.blocked")
    wait_until(lambda: choose(screen, "task.blocked"))
    screen.wait_for("! its waits")
    screen.press("!")
    screen.wait_for(f" of stat ({stuck.pid})")
