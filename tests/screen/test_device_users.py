"""Who uses a disk or an interface, and what one process uses."""

import os
import re
import socket
import sys
from pathlib import Path

import pytest

from support.waiting import wait_until

# It names itself, so that no other test's process can be taken for it.
WORKER = """
import os, socket, sys, time
open("/proc/self/comm", "w").write("busybody")
file = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)
sender = socket.socket(type=socket.SOCK_DGRAM)
while True:
    os.pwrite(file, bytes(4096), 0)
    os.fsync(file)
    sender.sendto(bytes(1000), ("127.0.0.1", int(sys.argv[2])))
    time.sleep(0.02)
"""


@pytest.fixture
def worker(usetop, processes, tmp_path):
    """A process that writes to `file` and sends to `peer`."""
    tables = usetop.sample("-d", 0.05, "--tables", "io,flow,collector")["collector"]
    for status in tables:
        if status["name"] in ("io", "flow") and status["state"] not in ("ok", "partial"):
            pytest.skip(status["reason"])
    file = tmp_path / ("deep" * 30) / "journal.db"
    file.parent.mkdir()
    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        port = sink.getsockname()[1]
        process = processes.start(sys.executable, "-c", WORKER, file, port)
        wait_until(file.exists, "the worker to start")
        process.peer = f"127.0.0.1:{port}"
        yield process


@pytest.fixture
def disk(tmp_path):
    """The name of the device that holds the worker's file."""
    number = tmp_path.stat().st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}")
    if not device.exists():
        pytest.skip("the temporary folder is not on a block device")
    device = device.resolve()
    return device.parent.name if (device / "partition").exists() else device.name


def select(dashboard, device):
    dashboard.wait_for(re.compile(rf"^ {device} ", re.MULTILINE))
    dashboard.press("Tab")
    dashboard.wait_for(f"Users of {device} ")


def open_screen(terminal, usetop, screen, table, device, *options):
    """The screen with only that device, which is selected."""
    command = usetop.command("-d", 0.2, "--screen", screen, "--filter", f"{table}.name == {device}",
                             *options)
    dashboard = terminal(*command, rows=30)
    select(dashboard, device)
    return dashboard


@pytest.mark.needs_root
def test_a_disk_leads_to_its_user_and_on_to_its_files_and_peers(terminal, usetop, worker, disk):
    dashboard = open_screen(terminal, usetop, "disk", "disk", disk,
                            "--filter", f"io.pid == {worker.pid}")
    row = re.compile(rf"{worker.pid} +busybody .*….*deep/journal\.db")
    dashboard.wait_for(row)
    dashboard.press("t")
    dashboard.wait_for("acts on a screen's list of tasks")
    dashboard.press("Enter")
    dashboard.wait_for("Enter its process")
    dashboard.wait_for(row)

    # The row is missing from an interval in which the worker got no turn.
    def opens_process():
        dashboard.press("Enter")
        return f"busybody  pid {worker.pid}" in dashboard.text()

    wait_until(opens_process, "the view of the worker")
    dashboard.press("BTab")
    dashboard.wait_for(re.compile(rf"lo .* udp +{worker.peer}"))
    dashboard.press("BTab")
    dashboard.wait_for(re.compile(rf"{disk} .*deep/journal\.db"))


@pytest.mark.needs_root
def test_a_replay_shows_the_peers_that_were_recorded(terminal, usetop, worker, tmp_path):
    usetop.run("record", "-d", 0.3, "-n", 4, "--tables", "flow", tmp_path / "past")
    dashboard = terminal(*usetop.command("--replay", tmp_path / "past", "--screen", "network",
                                         "--filter", "net.name == lo",
                                         "--filter", f"flow.pid == {worker.pid}"), rows=30)
    select(dashboard, "lo")
    row = re.compile(rf"{worker.pid} +busybody .* udp +{worker.peer}")
    wait_until(lambda: row.search(dashboard.text()) or dashboard.press("Right"), "the worker's row")
    dashboard.press("Tab")
    dashboard.wait_for_absence("Users of")


@pytest.mark.needs_root
def test_narrow_text_keeps_the_name_of_the_file(usetop, worker, disk):
    text = usetop.text("-b", "-d", 0.3, "-n", 3, "-w", 60, "--tables", "io,flow")
    assert re.search(r"busybody .* \+\S*p/journal\.db$", text, re.MULTILINE)
    assert worker.peer in text and max(map(len, text.splitlines())) <= 60


def test_without_privileges_it_says_why(terminal, unprivileged_usetop):
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.sendto(b"so that lo is in use", own.getsockname())
    dashboard = open_screen(terminal, unprivileged_usetop, "network", "net", "lo")
    dashboard.wait_for("Not seen: ")


def test_the_first_selection_is_the_busiest_and_the_past_may_lack_its_users(terminal, usetop,
                                                                            machine, tmp_path):
    machine.disks["sda"].grow(reads=1, read_sectors=8)
    machine.add_disk("sdb", 8, 16).grow(reads=10, read_sectors=800)
    usetop.run("record", *machine.sysroots(2), tmp_path / "past")
    dashboard = terminal(*usetop.command("--replay", tmp_path / "past", "--screen", "disk"))
    dashboard.wait_for("400K")
    dashboard.press("Tab")
    assert "Not recorded at this moment" in dashboard.wait_for("Users of sdb and their files")
    dashboard.press("Up")
    dashboard.wait_for("Users of sda")
    dashboard.press("Escape")
    dashboard.wait_for("Tab who uses them")
