"""Blame that a trace measures, live and in a replay, beside a larger innocent user."""

import random

import pytest

from faults.diagnosis import UsetopInLab
from support import strict_json
from support.samples import rows
from support.watch import Watch
from trial.incidents import INCIDENTS
from trial.stage import Stage

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet,
              pytest.mark.needs_command("fio", "iperf3", "tc", "losetup", "nsenter")]

CASES = {
    "slow_disk_beside_a_quick_one": ("disk.saturated", "io", "culprits", "writing /dev/loop"),
    "log_synced_after_every_record": ("disk.slow_syncs", "io", "victims", "journal.log"),
    "thin_link_beside_a_wide_one": ("net.saturated", "flow", "culprits", "sending to 203.0.113.2"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_symptom_starts_the_trace_and_a_replay_blames_alike(usetop, processes, public_path, name):
    kind, table, side, words = CASES[name]
    (collector,) = rows(usetop.sample("-d", 0.05, "--tables", f"{table},collector"), "collector",
                        name=table)
    if collector["state"] not in ("ok", "partial"):
        pytest.skip(f"needs the {table} trace: {collector['reason']}")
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
