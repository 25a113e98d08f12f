"""What only some machines have, network use by process, and exited processes."""

import re
import sys

import pytest

from support.fake_nfs import FakeNfs
from support.fake_server import add_equipment, populate
from support.processes import read_line

TALKER = """
import socket, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
server, _ = listener.accept()
print(listener.getsockname()[1], flush=True)
for _ in range(6000):
    client.sendall(bytes(30000))
    server.recv(1 << 20)
    time.sleep(0.01)
"""


def tcp_rates(text):
    """Each listed task's figure under TCP/s, by pid. A short pid leaves room for more columns."""
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if (end := line.find("TCP/s▼")) >= 0:
            rows = [row[:end + len("TCP/s")].split() for row in lines[number + 1:-2]]
            return {int(row[0]): row[-1] for row in rows if row and row[0].isdigit()}
    return {}


def test_equipment(terminal, usetop, machine):
    sysroots = add_equipment(populate(machine)).sysroots()
    dashboard = terminal(*usetop.command("--screen", "cpu", *sysroots))
    text = dashboard.wait_for("60.0")
    assert re.search(r"Sensors +Core 0 9\d.* hot", text) and "FREQ" in text and "3.1G" in text
    dashboard.press("E")
    dashboard.wait_for(re.compile(r"fan1 .* 1200"))
    dashboard.press("3")
    text = dashboard.wait_for("/dev/zram0")
    assert "NODE" in text and "Zswap" in text and "hoarder" in text


def test_what_a_machine_lacks_takes_no_room(terminal, usetop, machine):
    dashboard = terminal(*usetop.command("--screen", "cpu", *populate(machine).sysroots()),
                         columns=160, rows=50)
    text = dashboard.wait_for("60.0")
    dashboard.press("3")
    text += dashboard.wait_for("available")
    assert not re.search("Sensors|FREQ|HOT|NODE|Zswap|PRIO", text)


def test_tasks_by_traffic_and_their_connections(terminal, usetop, processes):
    talker = processes.start(sys.executable, "-c", TALKER)
    port = read_line(talker)
    dashboard = terminal(*usetop.command("-d", 0.3, "--screen", "network", "-p", talker.pid))
    dashboard.wait_until(lambda text: tcp_rates(text).get(talker.pid, "").endswith(("K", "M")))
    dashboard.wait_for(re.compile("TCP data: .* known process"))
    dashboard.press("e")
    dashboard.wait_for(re.compile(rf":{port} .* {talker.pid} "))
    dashboard.press("/", f":{port}", "Enter", "Enter")
    dashboard.wait_for(f"pid {talker.pid}")


def test_a_newborns_traffic_is_unknown_until_it_is_measured(terminal, usetop, processes, tmp_path):
    (tmp_path / "newborn").symlink_to("/bin/sleep")
    processes.start("sh", "-c", f"for i in $(seq 600); do {tmp_path}/newborn 2 & sleep 0.1; done")
    dashboard = terminal(*usetop.command("-d", 0.5, "--filter", "name == newborn and not exited"))
    dashboard.wait_for(re.compile(r"\d +newborn"))
    dashboard.press("5")

    def is_measured(text):
        assert "not measured yet" not in text or "0" not in tcp_rates(text).values(), text
        return "TCP data:" in text

    dashboard.wait_until(is_measured)


@pytest.mark.needs_root
def test_a_long_name_leaves_room_for_the_count_of_exits(terminal, usetop, processes, tmp_path):
    (tmp_path / "fifteen-letters").symlink_to("/bin/true")
    processes.start("sh", "-c", f"for i in $(seq 50000); do {tmp_path}/fifteen-letters; done")
    arguments = ("-d", 0.5, "--filter", "name == fifteen-letters and exited")
    if not usetop.samples("-n", 2, *arguments)[-1]["process"]:
        pytest.skip("needs exit records from taskstats")
    terminal(*usetop.command(*arguments)).wait_for(re.compile(r" fifteen\S* x\d+( exited)? .* X "))


@pytest.mark.needs_root
def test_exited_processes_read_as_such(terminal, usetop, processes, tmp_path):
    (tmp_path / "短命").symlink_to("/bin/true")
    processes.start("sh", "-c", f"for i in $(seq 50000); do {tmp_path}/短命; done")
    arguments = ("-d", 0.5, "--filter", "name == 短命 and exited")
    pattern = re.compile(r"短命 x\d+ exited")
    text = usetop.text("-b", "-n", 2, *arguments)
    if not usetop.samples("-n", 2, *arguments)[-1]["process"]:
        pytest.skip("needs exit records from taskstats")
    assert pattern.search(text)
    dashboard = terminal(*usetop.command(*arguments))
    dashboard.wait_for(re.compile(r" 短命 x\d+( exited)? .* X "))
    dashboard.resize(160, 24)
    dashboard.wait_for(pattern)


def test_nfs_mounts_are_on_the_disk_screen(terminal, usetop, machine):
    nfs = FakeNfs(populate(machine))
    nfs.mount().serve("READ", 40, rtt_ms=7)
    dashboard = terminal(*usetop.command("--screen", "disk", *nfs.sysroots()))
    assert "SILENT" not in dashboard.wait_for(re.compile(r"/data +filer +40 .* 7\.0ms"))
