"""A recording that is read in another place, or by another version."""

import shutil
from datetime import datetime

import pytest

from support.fake_machine import sysroot_arguments
from support.incident import calm, seconds_pass
from support.paths import TOP

BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
# When Berlin's clocks changed in 2023.
FORWARD, BACK = 1679792400, 1698541200
EARLIER_VERSION = TOP / "tests/cli/fixtures/version-1.rec"


def record_across(usetop, machine, path, instant):
    """Four samples, the third of which is at that instant."""
    machine.stat["btime"] = instant - round(machine.uptime_seconds) - 3
    roots = [calm(machine).snapshot(), *seconds_pass(machine, 4)]
    usetop.run("record", *sysroot_arguments(*roots), path)
    return path


@pytest.mark.parametrize("instant, clocks", [
    (FORWARD, ["01:59:58", "01:59:59", "03:00:00", "03:00:01"]),
    (BACK, ["02:59:58", "02:59:59", "02:00:00", "02:00:01"]),
])
def test_across_a_change_of_daylight_saving(usetop, machine, tmp_path, instant, clocks):
    replay = ("--replay", record_across(usetop, machine, tmp_path / "r", instant))
    samples = usetop.samples(*replay, env=BERLIN)
    assert samples == usetop.samples(*replay)
    assert [datetime.fromisoformat(each["time"]).timestamp() - instant for each in samples] == [
        -2, -1, 0, 1]
    assert [each["disk"][0]["reads_per_s"] for each in samples] == [100] * 4
    lines = usetop.text(*replay, "--format", "sar", env=BERLIN).splitlines()
    assert [line[:8] for line in lines[3:7]] == clocks
    (merged,) = usetop.samples(*replay, "-d", "1d", env=BERLIN)
    assert merged["interval_seconds"] == 4


def test_a_time_that_came_twice_needs_its_zone(usetop, machine, tmp_path):
    replay = ("--replay", record_across(usetop, machine, tmp_path / "r", BACK))
    assert "came twice" in usetop.error(*replay, "--from", "02:59:59", env=BERLIN)
    assert len(usetop.samples(*replay, "--from", "02:59:59+0200", env=BERLIN)) == 3


def test_recording_goes_on_in_a_file_of_an_earlier_version(usetop, machine, tmp_path):
    path = shutil.copy(EARLIER_VERSION, tmp_path)
    machine.advance(100)
    roots = calm(machine).sysroots(samples=2)
    usetop.run("record", *roots, path)
    replay = usetop.run("--replay", path, "--format", "json")
    earlier = usetop.text("--replay", EARLIER_VERSION, "--format", "json")
    assert (replay.stdout, replay.stderr) == (
        earlier + usetop.text("-b", "--format", "json", *roots), "")
