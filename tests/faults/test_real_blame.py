"""Blame that a trace measures, live and in a replay, beside a larger innocent user."""

import random

import pytest

from faults.diagnosis import UsetopInLab
from faults.lab import FAR, NEAR
from support import strict_json
from support.samples import rows
from support.watch import Watch
from trial.incidents import INCIDENTS
from trial.incidents.network import narrow, shape_incoming
from trial.stage import Stage

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet,
              pytest.mark.needs_command("fio", "iperf3", "tc", "losetup", "nsenter")]

CASES = {
    "slow_disk_beside_a_quick_one": ("disk.saturated", "io", "culprits", "writing /dev/loop"),
    "log_synced_after_every_record": ("disk.slow_syncs", "io", "victims", "journal.log"),
    "thin_link_beside_a_wide_one": ("net.saturated", "flow", "culprits", "sending to 203.0.113.2"),
}


def require_trace(usetop, table):
    (collector,) = rows(usetop.sample("-d", 0.05, "--tables", f"{table},collector"), "collector",
                        name=table)
    if collector["state"] not in ("ok", "partial"):
        pytest.skip(f"needs the {table} trace: {collector['reason']}")


@pytest.mark.parametrize("name", CASES)
def test_a_symptom_starts_the_trace_and_a_replay_blames_alike(usetop, processes, public_path, name):
    kind, table, side, words = CASES[name]
    require_trace(usetop, table)
    recording = public_path / "incident.rec"
    with Stage(public_path, random.Random(1)) as stage:
        truth = next(each for each in INCIDENTS if each.__name__ == name)(stage)
        inside = UsetopInLab(usetop, stage)
        recorder = processes.start(*inside.command("record", "-d", 0.5, "-n", 7, recording))
        watching = Watch(processes, inside.command("--tables", "finding"), seconds=0.5)
        live = watching.row("finding", lambda found: words in found["summary"], id=kind)
        assert recorder.wait() == 0

    result = usetop.run("check", "--replay", recording, "--format", "json", status=None)
    (report,) = strict_json.parse_lines(result.stdout)
    replayed = rows(report, "finding", id=kind, subject=live["subject"])[0]
    for finding in live, replayed:
        assert finding["basis"] == "measured" and words in finding["summary"]
        assert [party["pid"] for party in finding[side]][:1] == list(truth.culprits)
        assert len(finding["culprits"]) == (side == "culprits")


def traced_link_finding(usetop, processes, stage, words):
    command = UsetopInLab(usetop, stage).command("--tables", "finding")
    return Watch(processes, command, seconds=0.5).row(
        "finding", lambda found: words in found["summary"])


def test_the_row_for_many_peers_is_no_peer(usetop, processes, public_path):
    require_trace(usetop, "flow")
    with Stage(public_path, random.Random(1)) as stage:
        stage.link()
        narrow(stage, "near")
        stage.here.run("ip", "route", "add", "198.18.0.0/16", "via", FAR)
        scanner = stage.act("scanner", "send_to_a_network", "198.18.0.0/20", 3000)
        finding = traced_link_finding(usetop, processes, stage, "comes from scanner")
    traffic, _ = finding["summary"].split(" The link leads to ")
    assert traffic.endswith(f"comes from scanner ({scanner}).")


def test_a_flood_from_many_peers_is_no_fault_of_its_receiver(usetop, processes, public_path):
    require_trace(usetop, "flow")
    with Stage(public_path, random.Random(1)) as stage:
        there = stage.link()
        shape_incoming(stage)
        server = stage.start("server", "read_udp", NEAR, 7000, 10**6)
        stage.act("crowd", "send_from_many", NEAR, 7000, 3000, namespace=there)
        finding = traced_link_finding(usetop, processes, stage, f"goes to server ({server})")
    assert finding["culprits"] == []
