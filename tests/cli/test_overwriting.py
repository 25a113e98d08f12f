"""No output replaces a recording."""

import fcntl
import os

import pytest

from support.recordings import NEWER_VERSION, in_version
from support.waiting import wait_until


@pytest.fixture
def recording(usetop, machine, tmp_path):
    usetop.run("record", *machine.sysroots(), tmp_path / "a.rec")
    return tmp_path / "a.rec"


def assert_refused(usetop, path, *arguments, **options):
    content = path.read_bytes()
    run = usetop.run(*arguments, status=None, **options)
    assert run.returncode in (1, 3) and "is a recording" in run.stderr
    assert path.read_bytes() == content


@pytest.mark.parametrize("command", [
    "-b -n 1", "--format html", "--format openmetrics", "check -t 1", "--replay a.rec",
    "--replay a.rec --format openmetrics", "compare a.rec a.rec", "compare a.rec b.rec",
    "profile -t 1 --format svg", "stat -t 1",
])
@pytest.mark.parametrize("name", ["b.rec", "symbolic", "hard"])
def test_no_command_writes_over_one(usetop, recording, tmp_path, command, name):
    (victim := tmp_path / "b.rec").write_bytes(recording.read_bytes())
    (tmp_path / "symbolic").symlink_to("b.rec")
    os.link(victim, tmp_path / "hard")
    assert_refused(usetop, victim, *command.split(), "--output", name, cwd=tmp_path)


def test_nor_over_a_file_of_the_archive_that_it_reads(usetop, machine, tmp_path):
    usetop.run("record", *machine.sysroots(), tmp_path)
    (path,) = tmp_path.iterdir()
    assert_refused(usetop, path, "--replay", tmp_path, "--output", path)


@pytest.mark.parametrize("change", [
    lambda whole: in_version(whole, NEWER_VERSION),
    lambda whole: bytes(5000) + whole,
    lambda whole: whole[:20],
], ids=["newer", "zeros first", "cut"])
def test_nor_over_one_that_is_damaged_or_newer(usetop, machine, recording, change):
    recording.write_bytes(change(recording.read_bytes()))
    assert_refused(usetop, recording, *machine.sysroots(), "--output", recording)


def test_nor_over_one_that_has_only_just_been_begun(usetop, machine, tmp_path):
    with open(tmp_path / "new.rec", "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert_refused(usetop, tmp_path / "new.rec", *machine.sysroots(), "--output", file.name)


@pytest.mark.parametrize("mode", ["ab", "r+b"], ids=[">>", "1<>"])
def test_nor_through_standard_output(usetop, machine, recording, mode):
    for arguments in (machine.sysroots(), ["fields"], ["record", "--help"]):
        with recording.open(mode) as file:
            assert_refused(usetop, recording, *arguments, stdout=file)
    with recording.open(mode) as file:
        usetop.run("record", *machine.sysroots(), "-", stdout=file)
    assert len(usetop.samples("--replay", recording)) == 2


def test_nor_over_one_that_takes_the_textfiles_place_later(usetop, processes, recording, tmp_path):
    path = tmp_path / "usetop.prom"
    exporter = processes.start(
        *usetop.command("-b", "-d", 0.2, "--format", "openmetrics", "--output", path))
    wait_until(path.exists, "the first sample")
    content = recording.read_bytes()
    os.rename(recording, path)
    assert exporter.wait(20) == 1
    assert path.read_bytes() == content


def test_other_files_are_replaced(usetop, machine, tmp_path):
    (path := tmp_path / "old.rec").write_text("an earlier report\n" * 1000)
    roots = machine.sysroots()
    usetop.run(*roots, "--output", path)
    assert path.read_text() == usetop.text(*roots)
