"""A build for another architecture, beside the native one that USETOP_NATIVE names."""

import os
import shutil

import pytest

from support.fake_machine import FakeMachine
from support.incident import calm, incident
from support.usetop import Usetop

TIB = 1 << 40
VIEWS = ["-b", "-b -H --format json", "-b --format csv", "-b --format sar", "-b --screen disk",
         "-b -d 5 --format json", "-b --format openmetrics --from -1s", "check --format json"]


@pytest.fixture(scope="module")
def native():
    return Usetop(os.environ["USETOP_NATIVE"], privileged=True)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    """An incident on a machine whose sizes and counters do not fit in 32 bits."""
    machine = FakeMachine(tmp_path_factory.mktemp("roots"))
    machine.meminfo.update(MemTotal=8 * TIB // 1024, MemAvailable=2 * TIB // 1024)
    machine.add_process(400, "database", res_bytes=5 * TIB).main.io.grow(read_bytes=TIB)
    return incident(machine)


@pytest.fixture(scope="module")
def recordings(usetop, native, roots, tmp_path_factory):
    """The native build's, and the other one's."""
    folder = tmp_path_factory.mktemp("recordings")
    native.run("record", *roots, folder / "native.rec")
    usetop.run("record", *roots, folder / "foreign.rec")
    return folder / "native.rec", folder / "foreign.rec"


@pytest.mark.parametrize("view", VIEWS)
def test_a_recording_reads_the_same_whoever_wrote_it(usetop, native, recordings, view, tmp_path):
    def read(reader, recording):
        # A finding's command names the file, so all are read under one name.
        copy = shutil.copy(recording, tmp_path / "incident.rec")
        return reader.text(*view.split(), "--replay", copy, status=None)

    expected, *others = (read(reader, recording)
                         for reader in (native, usetop) for recording in recordings)
    assert len(expected) > 500
    assert others == [expected] * 3


def test_wide_numbers_survive(usetop, recordings):
    for recording in recordings:
        (process,) = usetop.sample("--replay", recording, "-p", 400)["process"]
        assert process["res_bytes"] == 5 * TIB


def test_time_goes_on_after_2038(usetop, native, make_machine, tmp_path, monkeypatch):
    monkeypatch.setattr("support.fake_machine.BOOT_TIME", 2_208_988_800)
    usetop.run("record", *calm(make_machine()).sysroots(2), f"{tmp_path}/")
    assert [path.name for path in tmp_path.glob("*.rec")] == ["usetop-2040-01-01.rec"]
    for reader in (usetop, native):
        sample = reader.sample("--replay", tmp_path, "--from", "2040-01-01 00:00")
        assert sample["time"].startswith("2040-01-01T")
