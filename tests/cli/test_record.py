"""usetop record: what it writes to, what it refuses, and what survives a bad day."""

import os
import resource
import signal
import stat
import subprocess

import pytest

from support import users
from support.fake_machine import sysroot_arguments
from support.recordings import NEWER_VERSION, in_version
from support.waiting import wait_until

DAY = 86400


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def count_samples(usetop, path):
    command = ("--replay", path, "--format", "json", "--tables", "system")
    return usetop.text(*command, status=None).count("\n")


@pytest.fixture
def recorder(usetop, processes):
    """recorder(path) is a running usetop record that has written two samples."""

    def start(path):
        process = processes.start(*usetop.command("record", "-d", 0.05, path))
        wait_until(lambda: count_samples(usetop, path) >= 2, "two samples")
        return process

    return start


def test_count_is_of_samples_and_a_second_run_appends(each_usetop, public_path):
    path = public_path / "live.rec"
    each_usetop.run("record", "-d", 0.05, "-n", 3, path)
    first_run = path.read_bytes()
    each_usetop.run("record", "-d", 0.05, "-n", 2, path)
    assert path.read_bytes().startswith(first_run)
    assert mode_of(path) == 0o600
    samples = each_usetop.samples("--replay", path, "-H")
    assert len(samples) == 5
    assert all(any(row["name"] == "usetop-sampler" for row in s["thread"]) for s in samples)


def test_an_empty_file_that_others_could_read_becomes_private(usetop, machine, tmp_path):
    (tmp_path / "new.rec").touch(0o644)
    usetop.run("record", *machine.sysroots(), tmp_path / "new.rec")
    assert mode_of(tmp_path / "new.rec") == 0o600


def test_a_file_that_the_shell_made_for_standard_output_becomes_private(usetop, machine, tmp_path):
    (tmp_path / "r").touch(0o644)
    with open(tmp_path / "r", "wb") as file:
        subprocess.run(usetop.command("record", *machine.sysroots(), "-"), stdout=file, check=True)
    assert mode_of(tmp_path / "r") == 0o600


def test_what_is_not_its_own_recording_is_left_alone(usetop, machine, tmp_path):
    roots = machine.sysroots()
    (tmp_path / "notes").write_text("precious")
    (tmp_path / "dangling").symlink_to(tmp_path / "victim")
    (tmp_path / "empty").touch()
    os.link(tmp_path / "empty", tmp_path / "hard")
    os.mkfifo(tmp_path / "fifo")
    reasons = {
        "notes": "something other than a recording",
        "dangling": "symbolic link",
        "hard": "hard link",
        "fifo": "not a regular file",
        "missing/file": "No such file",
    }
    for name, reason in reasons.items():
        assert reason in usetop.error("record", *roots, tmp_path / name)
    assert (tmp_path / "notes").read_text() == "precious"
    assert (tmp_path / "empty").read_text() == ""
    assert not (tmp_path / "victim").exists()


@pytest.mark.needs_root
def test_what_another_user_planted_is_refused(usetop, machine, tmp_path):
    roots = machine.sysroots()
    (tmp_path / "file").touch()
    (tmp_path / "target").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "target")
    for name in ("file", "link"):
        os.lchown(tmp_path / name, users.NOBODY, users.NOBODY)
    for name in ("file", "link", "link/"):
        assert "another user" in usetop.error("record", *roots, f"{tmp_path}/{name}")
    assert names_in(tmp_path / "target") == []


@pytest.mark.parametrize("name", ["one.rec", "archive/"])
def test_a_second_recorder_is_refused(usetop, recorder, tmp_path, name):
    recorder(f"{tmp_path}/{name}")
    assert "another usetop is recording" in usetop.error("record", f"{tmp_path}/{name}")


@pytest.mark.parametrize("ending, status", [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_a_restart_carries_on(usetop, recorder, tmp_path, ending, status):
    process = recorder(tmp_path / "r")
    process.send_signal(ending)
    assert process.wait() == status
    before = count_samples(usetop, tmp_path / "r")
    usetop.run("record", "-d", 0.05, "-n", 2, tmp_path / "r")
    assert count_samples(usetop, tmp_path / "r") == before + 2


@pytest.mark.parametrize("name", ["one.rec", "archive/"])
@pytest.mark.parametrize("clear", [os.unlink, lambda path: os.truncate(path, 0)], ids=["rm", ">"])
def test_it_carries_on_when_its_file_is_cleared_away(usetop, recorder, tmp_path, name, clear):
    process = recorder(f"{tmp_path}/{name}")
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    for path in list(tmp_path.rglob("*.rec")):
        clear(path)
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: count_samples(usetop, tmp_path / name) >= 2, "two new samples")
    process.terminate()
    assert process.wait() == 0
    # At most the frame that was under way lacks its key frame.
    assert " samples " not in usetop.run("--replay", tmp_path / name, "--format", "sar").stderr


def test_a_write_that_fails_loses_only_the_sample_being_written(usetop, machine, tmp_path):
    roots = machine.sysroots(samples=3)
    limit = len(usetop.text("record", *roots, "-", binary=True)) - 10

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "cannot write" in usetop.error("record", *roots, tmp_path / "r", preexec_fn=fill_disk)
    replay = usetop.run("--replay", tmp_path / "r", "--format", "json")
    assert (replay.stdout.count("\n"), replay.stderr) == (2, "")


def test_recording_goes_on_after_a_torn_frame(usetop, machine, tmp_path):
    path = tmp_path / "r"
    path.write_bytes(usetop.text("record", *machine.sysroots(samples=3), "-", binary=True)[:-10])
    usetop.run("record", *machine.sysroots(samples=2), path)
    replay = usetop.run("--replay", path, "--format", "json")
    assert replay.stdout.count("\n") == 4
    assert "skipped" in replay.stderr


@pytest.mark.parametrize("parts", ["newer", "newer own", "own newer"])
def test_a_file_of_a_newer_version_is_not_added_to(usetop, machine, tmp_path, parts):
    roots = machine.sysroots()
    own = usetop.text("record", *roots, "-", binary=True)
    content = b"".join(own if part == "own" else in_version(own, NEWER_VERSION)
                       for part in parts.split())
    path = tmp_path / "usetop-2023-11-14.rec"
    path.write_bytes(content)
    assert "newer usetop" in usetop.error("record", *roots, path)
    with path.open("ab") as file:
        assert "newer usetop" in usetop.error("record", *roots, "-", stdout=file)
    usetop.run("record", *roots, tmp_path)
    assert path.read_bytes() == content
    assert count_samples(usetop, tmp_path) == 1 + parts.count("own")


def test_an_archive_goes_on_in_the_next_part_after_a_newer_usetop(usetop, machine, tmp_path):
    usetop.run("record", *machine.sysroots(), tmp_path)
    (path,) = tmp_path.iterdir()
    content = path.read_bytes() + in_version(path.read_bytes(), NEWER_VERSION)
    path.write_bytes(content)
    usetop.run("record", *machine.sysroots(), tmp_path)
    assert path.read_bytes() == content
    assert count_samples(usetop, tmp_path) == 2


@pytest.mark.parametrize("plant", [
    lambda path, victim: path.write_text("notes"),
    lambda path, victim: path.write_bytes(b"\xf5use" + bytes(100)),
    lambda path, victim: path.symlink_to(victim),
    lambda path, victim: os.link(victim, path),
    lambda path, victim: os.mkfifo(path),
    lambda path, victim: path.mkdir(),
], ids=["text", "marker", "symlink", "hard link", "fifo", "directory"])
def test_an_archive_steps_round_what_has_its_files_name(usetop, machine, tmp_path, plant):
    (victim := tmp_path / "victim").touch()
    plant(path := tmp_path / "usetop-2023-11-14.rec", victim)
    size = path.lstat().st_size
    usetop.run("record", *machine.sysroots(), tmp_path)
    assert (path.lstat().st_size, victim.read_text()) == (size, "")
    assert count_samples(usetop, tmp_path / "usetop-2023-11-14_002.rec") == 1


@pytest.mark.parametrize("name", ["one.rec", ""], ids=["file", "archive"])
def test_it_restarts_after_a_backup_of_hard_links(usetop, machine, tmp_path, name):
    (folder := tmp_path / "live").mkdir()
    usetop.run("record", *machine.sysroots(samples=2), folder / name)
    subprocess.run(["cp", "-al", folder, tmp_path / "backup"], check=True)
    (backup,) = (tmp_path / "backup").iterdir()
    content = backup.read_bytes()
    usetop.run("record", *machine.sysroots(samples=3), folder / name)
    assert backup.read_bytes() == content
    assert count_samples(usetop, folder / name) == 5
    assert {mode_of(path) for path in folder.iterdir()} == {0o600}


def test_a_running_archive_leaves_a_file_once_it_is_backed_up(usetop, recorder, tmp_path):
    recorder(f"{tmp_path}/live/")
    subprocess.run(["cp", "-al", tmp_path / "live", tmp_path / "backup"], check=True)
    wait_until(lambda: len(names_in(tmp_path / "live")) > 1, "a second part")
    saved = count_samples(usetop, tmp_path / "backup")
    wait_until(lambda: count_samples(usetop, tmp_path / "live") > saved + 2, "more samples")
    assert count_samples(usetop, tmp_path / "backup") == saved


def test_arguments_can_be_left_out(usetop, machine):
    machine.add_process(200, "db", threads=2, command=["/bin/db", "--password=hunter2"])
    roots = machine.sysroots()
    for option, command in (([], "/bin/db --password=hunter2"), (["--no-arguments"], "/bin/db")):
        recording = usetop.text("record", *option, *roots, "-", binary=True)
        text = usetop.text("--replay", "-", "--format", "json", "-H", input=recording)
        assert f'"command":"{command}"' in text
        assert ("hunter2" in text) == (not option)


def test_expensive_tables_are_recorded_on_request(usetop):
    def collectors_with(*options):
        recording = usetop.text("record", "-d", 0.05, "-n", 1, *options, "-", binary=True)
        return usetop.sample("--replay", "-", "--tables", "collector", input=recording)["collector"]

    def idle(collectors):
        return {row["name"] for row in collectors if row["state"] == "idle"}

    assert idle(collectors_with("--tables", "open_file")) < idle(collectors_with())


def test_a_reader_that_leaves_ends_it_quietly(usetop, processes):
    process = processes.start(*usetop.command("record", "-d", 0.05, "-"), stderr=subprocess.PIPE)
    process.stdout.read(1)
    process.stdout.close()
    assert (process.wait(20), process.stderr.read()) == (0, b"")


def test_a_directory_gets_a_file_a_day_and_replays_as_one(usetop, machine, tmp_path):
    roots = machine.sysroots(samples=4, seconds=DAY / 2)
    usetop.run("record", *roots, f"{tmp_path}/archive/")
    archive = tmp_path / "archive"
    assert names_in(archive) == [f"usetop-2023-11-{day}.rec" for day in (14, 15, 16)]
    assert [mode_of(archive), mode_of(archive / "usetop-2023-11-14.rec")] == [0o700, 0o600]
    live = usetop.samples(*roots)
    assert usetop.samples("--replay", archive) == live
    assert usetop.samples("--replay", archive, "--from", "2023-11-16") == live[2:]


def test_an_archive_stays_within_its_size(usetop, machine, tmp_path):
    machine.add_process(200, "noisy")
    roots = []
    for pid in range(300, 360):
        machine.processes.popitem()
        machine.add_process(pid, "noisy", command=[os.urandom(2000).hex()])
        roots.append(machine.snapshot())
        machine.advance()
    usetop.run("record", "--keep-size", "96K", *sysroot_arguments(*roots), tmp_path)
    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert 60 << 10 < sum(sizes) < (96 << 10) + 4000  # A file can run over by one frame.
    assert "usetop-2023-11-14.rec" not in names_in(tmp_path)
    newest = usetop.samples("--replay", tmp_path)[-1]
    assert 359 in [row["pid"] for row in newest["process"]]


@pytest.mark.parametrize("arguments, reason", [
    ([], "PATH is missing"),
    (["--keep-size", "lots", "d/"], "not a size"),
    (["--keep-size", "10", "d/"], "too small"),
    (["--keep-days", "3", "file"], "for a directory"),
])
def test_bad_arguments(usetop, tmp_path, arguments, reason):
    assert reason in usetop.error("record", *arguments, cwd=tmp_path)
    assert names_in(tmp_path) == []
