"""What an archive deletes, and that no clock and no stranger's file changes that."""

import os
import re
import shutil
import subprocess
import time

import pytest

from support.fake_machine import sysroot_arguments
from support.processes import environment
from support.recordings import record_at, set_clock

DAY = 86400
NOON = 1_700_049_600  # of day 0, 2023-11-15


def name_of(day, start=NOON):
    return time.strftime("usetop-%F.rec", time.gmtime(start + day * DAY))


class Archive:
    def __init__(self, usetop, machine, path):
        self.usetop, self.machine, self.path = usetop, machine, path

    def record(self, *days, options=("--keep-days", 2)):
        """A short run on each day. Returns the names that are logged as deleted, in order."""
        before = self.names()
        log = "".join(record_at(self.usetop, self.machine, self.path, NOON + day * DAY, *options)
                      for day in days)
        deleted = re.findall(rf"deleted {self.path}/(\S+)", log)
        assert before - self.names() <= set(deleted), "deleted in silence"
        return deleted

    def names(self):
        return {path.name for path in self.path.iterdir()}


@pytest.fixture
def archive(usetop, machine, tmp_path):
    """It is as full as --keep-days 2 allows: days 0 to 2."""
    (tmp_path / "archive").mkdir()
    archive = Archive(usetop, machine, tmp_path / "archive")
    assert archive.record(0, 1, 2) == []
    return archive


def test_each_new_day_costs_the_oldest(archive):
    assert archive.record(2) == []
    assert archive.record(3, 4) == [name_of(0), name_of(1)]


def test_a_run_that_lasts_for_days_keeps_the_newest(usetop, machine, tmp_path):
    roots = machine.sysroots(samples=5, seconds=DAY)
    log = usetop.run("record", "--keep-days", 2, *roots, tmp_path).stderr
    assert sorted(os.listdir(tmp_path)) == [name_of(day) for day in (2, 3, 4)]
    assert log.count("--keep-days") == 3


@pytest.mark.parametrize("wrong_days", [
    [365], [4], [-365], [-19000], [10, 20, 30, 40, 50], [365, 2, 365, 2, 730, -365, 2], [1, 0, -1],
], ids=str)
def test_wrong_dates_at_the_start_cost_nothing(archive, wrong_days):
    assert archive.record(*wrong_days, 2) == []
    assert name_of(1) not in archive.record(3)


@pytest.mark.parametrize("wrong_days", [[365], [-365], [3, 4, 5, 6, 7], [9, -9, 99, 2]], ids=str)
def test_leaps_during_a_run_cost_nothing(usetop, machine, archive, wrong_days):
    roots = []
    for day in (2, *wrong_days):
        machine.advance()
        set_clock(machine, NOON + day * DAY + 60)
        roots.append(machine.snapshot())
    run = usetop.run("record", "--keep-days", 2, *sysroot_arguments(*roots), archive.path)
    assert run.stderr == ""
    assert archive.names() >= {name_of(day) for day in (0, 1, 2)}


@pytest.mark.parametrize("wrong_day", [365, -365])
def test_a_file_with_a_wrong_date_goes_when_its_true_day_does(archive, wrong_day):
    assert archive.record(wrong_day, 3, 4) == [name_of(0), name_of(1)]
    assert archive.record(5) == [name_of(2), name_of(wrong_day)]


@pytest.mark.parametrize("wrong_day", [365, -365])
def test_the_size_limit_takes_files_in_their_true_order(archive, machine, wrong_day):
    machine.add_process(200, "large", command=[os.urandom(3000).hex()])
    archive.record(wrong_day)
    deleted = archive.record(*range(3, 16), options=("--keep-size", "64K"))
    assert deleted[:5] == [name_of(day) for day in (0, 1, 2, wrong_day, 3)]


def test_days_count_again_under_a_date_that_stays_wrong(archive):
    assert archive.record(365, 366, 367) == [name_of(0), name_of(1)]


def test_files_from_elsewhere_are_neither_deleted_nor_counted(usetop, machine, archive, tmp_path):
    other = tmp_path / "other"
    for day in (-400, -300, -200, 3):
        record_at(usetop, machine, f"{other}/", NOON + day * DAY)
    record_at(usetop, machine, other / "incident.rec", NOON - 100 * DAY)
    here = archive.path
    shutil.copy2(other / name_of(-400), here)
    shutil.move(other / name_of(-300), here)
    os.link(other / name_of(-200), here / name_of(-200))
    shutil.copy(other / name_of(3), here)
    shutil.copy(other / "incident.rec", here / name_of(-100))
    shutil.copy(here / name_of(0), here / name_of(-50))
    (here / name_of(-40)).write_text("not a recording")
    (here / name_of(-30)).symlink_to(other / "incident.rec")
    own = [name_of(day) for day in (0, 1, 2)]
    strangers = {name: (here / name).read_bytes() for name in archive.names() - set(own)}
    assert archive.record(3, 4, 5) == own
    assert {name: (here / name).read_bytes() for name in strangers} == strangers
    assert "7 more were not recorded there" in record_at(usetop, machine, here, NOON + 5 * DAY)


def test_a_file_that_is_brought_back_from_a_backup_stays(archive, tmp_path):
    shutil.copy2(archive.path / name_of(0), tmp_path)
    assert archive.record(3) == [name_of(0)]
    shutil.copy2(tmp_path / name_of(0), archive.path)
    assert archive.record(4) == [name_of(1)]


def test_a_file_without_a_label_is_its_own_if_it_was_recorded_in_place(usetop, machine, tmp_path):
    now = time.time()
    in_place, copied = (tmp_path / folder / name_of(0, now) for folder in ("in_place", "copied"))
    in_place.parent.mkdir()
    copied.parent.mkdir()
    usetop.run("record", "-d", 0.1, "-n", 3, in_place)
    if subprocess.check_output(["stat", "-c%W", in_place]).strip() == b"0":
        pytest.skip("needs a filesystem that tells when a file was born")
    time.sleep(0.05)  # Files are dated by the kernel's last tick.
    shutil.copy(in_place, copied)
    for path in (in_place, copied):
        for day in (1, 2):
            record_at(usetop, machine, path.parent, now + day * DAY, "--keep-days", 1)
    assert (in_place.exists(), copied.exists()) == (False, True)


@pytest.mark.needs_command("faketime")
@pytest.mark.parametrize("offset", ["+365d", "-365d"])
@pytest.mark.parametrize("spares_monotonic", [0, 1])
def test_a_live_recorder_with_a_wrong_clock(usetop, archive, offset, spares_monotonic):
    if b"__asan_init" in usetop.binary.read_bytes():
        pytest.skip("under faketime, AddressSanitizer aborts any program before main")
    before = archive.names()
    command = usetop.command("record", "-d", 0.2, "-n", 2, "--keep-days", 2, archive.path)
    changes = {"DONT_FAKE_MONOTONIC": spares_monotonic}
    subprocess.run(["faketime", "-f", offset, *command], env=environment(changes), check=True,
                   timeout=30)
    assert archive.names() > before
