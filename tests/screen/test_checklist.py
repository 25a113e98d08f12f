"""The 60s screen."""

import pytest

from support.fake_server import populate


@pytest.fixture
def troubled(machine):
    """A saturated disk, and a lesser trouble: a hot thread."""
    populate(machine)
    machine.disks["sda"].grow(read_ms=16_000, busy_ms=1000, queue_ms=16_000)
    machine.cpus[0].grow(user=90, system=10)
    machine.processes[300].threads[1].use_cpu(user_pct=99)
    return machine.sysroots(3)


def selected_line(screen):
    """The first line below the verdict that is selected."""
    rows = zip(screen.lines()[3:-1], screen.cells()[3:-1])
    return next((line for line, cells in rows if cells[20].is_selected), "")


@pytest.mark.parametrize("columns, rows", [(80, 24), (160, 50)])
def test_findings_stand_ranked_above_all_ten_steps(usetop, terminal, troubled, columns, rows):
    screen = terminal(*usetop.command("--screen", "60s", *troubled), columns=columns, rows=rows)
    text = screen.wait_for("THE LAST 3 s")
    order = ["disk.saturated", "cpu.hot_thread", "uptime", "dmesg", "vmstat", "mpstat", "pidstat",
             "iostat", "free", "sar -n DEV", "sar -n TCP", " top "]
    places = [text.index(word) for word in order]
    assert places == sorted(places)
    assert "▲ disks" in text and "? kernel" in text and "● memory" in text


@pytest.mark.parametrize(
    "keys, heading, culprit",
    [(["Enter"], "IO/s", "reader"), (["Down", "Enter"], "TID", "crunch-worker")],
)
def test_enter_goes_to_the_resource_with_the_culprit_selected(
    usetop, terminal, troubled, keys, heading, culprit
):
    screen = terminal(*usetop.command("--screen", "60s", *troubled), columns=120, rows=40)
    screen.wait_for("THE LAST 3 s")
    screen.press(*keys)
    screen.wait_for(heading)
    screen.wait_until(lambda _: culprit in selected_line(screen), f"{culprit} to be selected")


def test_a_healthy_machine_has_nothing_to_follow(usetop, terminal, machine):
    screen = terminal(*usetop.command("--screen", "60s", *machine.sysroots(3)))
    screen.wait_for("THE LAST 3 s")
    screen.press("Down", "Enter")
    screen.wait_for("There is no finding to follow.")
    for size in ((38, 10), (1, 1), (80, 24)):
        screen.resize(*size)
    screen.wait_for("sar -n TCP")
