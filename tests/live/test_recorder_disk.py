"""The recorder on real filesystems that fill up, hang and lose power."""

import contextlib
import errno
import os
import re
import shutil
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from faults.lab import Lab
from support.processes import read_line
from support.recordings import record_at
from support.waiting import wait_until

pytestmark = pytest.mark.needs_root
DAY = 86400
INTERVAL = 0.05


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, dice=None) as lab:
        yield lab


def seen_from_outside(lab, mount):
    return Path(f"/proc/{lab.here.pid}/root{mount}")


@pytest.fixture(params=[
    "tmpfs", pytest.param("ext4", marks=pytest.mark.needs_command("mkfs.ext4")),
])
def disk(request, lab):
    return seen_from_outside(lab, lab.tmpfs("size=8m") if request.param == "tmpfs" else lab.ext4(8))


@pytest.fixture
def old_files(usetop, machine, disk):
    """Four earlier days in `disk`/archive, oldest first, of some 100 KiB each."""
    for pid in range(200, 250):
        machine.add_process(pid, "large", command=[os.urandom(2000).hex()])
    for age in (4, 3, 2, 1):
        record_at(usetop, machine, f"{disk}/archive/", time.time() - age * DAY)
    return sorted((disk / "archive").iterdir())


def start_recorder(usetop, processes, path):
    """Its log is its `stdout`."""
    command = usetop.command("record", "-d", INTERVAL, path)
    return processes.start(*command, stderr=subprocess.STDOUT)


def fill(disk):
    with open(disk / "filler", "ab", buffering=0) as filler:
        for size in (1 << 16, 512):
            try:
                while True:
                    filler.write(bytes(size))
            except OSError as error:
                assert error.errno == errno.ENOSPC


def recent_samples(usetop, path):
    """(when it ended, how long it lasted) for each."""
    options = ("--replay", path, "--from", "1 minute ago", "--fields", "system.load1")
    return [(datetime.fromisoformat(sample["time"]).timestamp(), sample["interval_seconds"])
            for sample in usetop.samples(*options, status=None)]


def await_present(usetop, path):
    now = time.time()
    wait_until(lambda: any(end > now for end, _ in recent_samples(usetop, path)), "a new sample")


def assert_unbroken(samples, start, end):
    """Sampling went on between those times, and every interval was kept."""
    assert sum(start < when < end for when, _ in samples) > (end - start) / INTERVAL / 3
    for (before, _), (when, seconds) in zip(samples, samples[1:]):
        assert when - seconds == pytest.approx(before, abs=INTERVAL / 2)


def test_a_full_disk_costs_the_oldest_file(usetop, processes, disk, old_files):
    fill(disk)
    recorder = start_recorder(usetop, processes, disk / "archive")
    assert re.search(f"deleted {old_files[0]} .*the disk is full", read_line(recorder))
    await_present(usetop, disk / "archive")
    assert old_files[-1].exists()


def test_somebody_who_takes_all_room_does_not_get_the_history(usetop, processes, disk, old_files):
    fill(disk)
    processes.start("sh", "-c", f"while :; do cat /dev/zero >>{disk}/filler; done 2>/dev/null")
    recorder = start_recorder(usetop, processes, disk / "archive")
    time.sleep(2)
    new_files = set((disk / "archive").iterdir()) - set(old_files)
    own_bytes = sum(path.stat().st_size for path in new_files)
    # Each file but the first has to be earned by recording half of its size.
    given_up = sum(not path.exists() for path in old_files)
    assert 1 <= given_up <= 1 + 2 * own_bytes // old_files[-1].stat().st_size
    assert recorder.poll() is None


def test_a_disk_that_others_keep_full_leaves_an_earlier_day(usetop, machine, disk, old_files):
    fill(disk)
    now = time.time()
    for run in range(6):
        record_at(usetop, machine, disk / "archive", now - 30 + 2 * run)
    assert [path.exists() for path in old_files] == [False, False, False, True]
    assert recent_samples(usetop, disk / "archive")[-1][0] == pytest.approx(now - 19, abs=1)


def test_files_of_a_backup_are_not_given_up_in_vain(usetop, processes, disk, old_files):
    subprocess.run(["cp", "-al", disk / "archive", disk / "backup"], check=True)
    fill(disk)
    recorder = start_recorder(usetop, processes, disk / "archive")
    assert "wait in memory" in read_line(recorder)
    assert all(path.exists() for path in old_files)


@pytest.mark.parametrize("name", ["archive/", "one.rec"])
def test_nothing_is_lost_when_room_comes_back(usetop, processes, disk, name):
    recorder = start_recorder(usetop, processes, f"{disk}/{name}")
    await_present(usetop, disk / name)
    fill(disk)
    assert "No space left on device; samples wait in memory" in read_line(recorder)
    start = time.time()
    time.sleep(1)
    (disk / "filler").unlink()
    end = time.time()
    assert "room again" in read_line(recorder)
    await_present(usetop, disk / name)
    assert_unbroken(recent_samples(usetop, disk / name), start, end)


def test_ending_on_a_full_disk_is_an_error(usetop, disk):
    (disk / "archive").mkdir()
    fill(disk)
    run = usetop.run("record", "-d", INTERVAL, "-n", 2, disk / "archive", status=1)
    assert "No space left" in run.stderr.splitlines()[-1]


def test_an_archive_that_fills_its_disk_alone_turns_over(usetop, machine, lab):
    disk = seen_from_outside(lab, lab.tmpfs("size=512k"))
    for pid in range(200, 220):
        machine.add_process(pid, "large", command=[os.urandom(2000).hex()])
    now = time.time()
    log = "".join(record_at(usetop, machine, disk, now - 30 + 2 * run) for run in range(15))
    assert "the disk is full" in log
    assert sum(path.stat().st_size for path in disk.iterdir()) > 300 << 10
    assert recent_samples(usetop, disk)[-1][0] == pytest.approx(now - 1, abs=1)


@contextlib.contextmanager
def frozen(disk):
    subprocess.run(["fsfreeze", "--freeze", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["fsfreeze", "--unfreeze", disk], check=True)


@pytest.mark.needs_command("mkfs.ext4", "fsfreeze")
def test_a_hung_disk_does_not_stall_sampling(usetop, processes, lab):
    disk = seen_from_outside(lab, lab.ext4(16))
    start_recorder(usetop, processes, disk / "r")
    await_present(usetop, disk / "r")
    with frozen(disk):
        start = time.time()
        time.sleep(2)
        end = time.time()
    await_present(usetop, disk / "r")
    assert_unbroken(recent_samples(usetop, disk / "r"), start, end)


@pytest.mark.needs_command("mkfs.ext4")
def test_a_power_cut_takes_only_seconds(usetop, processes, lab, tmp_path):
    device = lab.loop_device(16)
    lab.here.run("mkfs.ext4", "-q", "-E", "nodiscard", device)
    (image,) = tmp_path.glob("image*")
    for name in ("before", "after"):
        (tmp_path / name).mkdir()
    # Left to itself, this filesystem would write nothing for minutes.
    lab.here.run("mount", "-o", "commit=600", device, tmp_path / "before")
    archive = seen_from_outside(lab, tmp_path / "before") / "archive"
    recorder = start_recorder(usetop, processes, f"{archive}/")
    time.sleep(5)
    cut = time.time()
    processes.end(recorder)
    shutil.copy(image, tmp_path / "as the disk was")
    lab.here.run("mount", "-o", "loop", tmp_path / "as the disk was", tmp_path / "after")
    samples = recent_samples(usetop, seen_from_outside(lab, tmp_path / "after") / "archive")
    assert cut - samples[-1][0] < 3.5


@pytest.mark.needs_command("strace")
def test_syncs_have_a_thread_of_their_own(usetop, tmp_path):
    command = usetop.command("record", "-d", INTERVAL, "-n", 10, f"{tmp_path}/archive/")
    trace = ["strace", "-f", "-y", "-o", tmp_path / "trace", "-e", "fsync,fdatasync,write,pread64"]
    subprocess.run([*trace, *command], check=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
    calls = re.findall(r"^(\d+) +(\w+)\(\d+<([^>]*)>", (tmp_path / "trace").read_text(), re.M)
    (file,) = map(str, (tmp_path / "archive").iterdir())
    syncs = [(thread, path) for thread, name, path in calls if name.endswith("sync")]
    assert {path for _, path in syncs} == {file, str(tmp_path / "archive"), str(tmp_path)}
    others = {thread for thread, name, _ in calls if not name.endswith("sync")}
    assert not others & {thread for thread, _ in syncs}
    assert [name for _, name, path in calls if path == file][-1] == "fdatasync"
