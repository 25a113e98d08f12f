"""Mounts that hang or fail, and the culprits on layered filesystems, on the running kernel."""

import json
import random
import subprocess
import sys

import pytest

from faults.lab import LOADS, Lab
from support.processes import read_line
from support.samples import rows
from support.watch import Watch

pytestmark = [pytest.mark.needs_root, pytest.mark.usefixtures("neighbours")]
needs_fuse = pytest.mark.needs_path("/dev/fuse")
# FS_IOC_SHUTDOWN, without flushing the log.
SHUT_DOWN = """import fcntl, os, struct, sys
fcntl.ioctl(os.open(sys.argv[1], 0), 0x8004587d, struct.pack("I", 2))"""


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, random.Random(1)) as lab:
        yield lab


def check(usetop, lab, seconds=3):
    """The exit status, and the findings about the lab's mounts or about blocked tasks."""
    command = lab.here.command(*usetop.command("check", "-t", seconds, "--format", "json"))
    result = subprocess.run(command, capture_output=True, timeout=30)
    return result.returncode, [
        each for each in json.loads(result.stdout)["finding"]
        if each["subject"].startswith(str(lab.folder)) or each["id"] == "task.blocked"]


def told(found):
    return sorted((each["id"], each["subject"]) for each in found if each["id"] != "task.blocked")


@needs_fuse
def test_every_hung_mount_is_found_and_nobody_is_accused(usetop, processes, lab):
    daemon, hung = lab.fuse("inf", count=150)
    lab.fuse("0", count=20)
    waiter = processes.start(*lab.here.command("stat", "-f", hung[0]))
    assert read_line(daemon) == "asked"
    waiter.kill()  # From now on it waits in state D.
    status, found = check(usetop, lab)
    assert status in (1, 2) and told(found) == sorted(("fs.hung", str(each)) for each in hung)
    assert waiter.pid not in [culprit["pid"] for each in found for culprit in each["culprits"]]


@needs_fuse
def test_one_slow_answer_is_no_finding(usetop, lab):
    lab.fuse("3.2,0")
    assert told(check(usetop, lab, seconds=4)[1]) == []


@needs_fuse
def test_a_mount_whose_daemon_has_died(usetop, processes, lab):
    daemon, (mount,) = lab.fuse("0")
    daemon.kill()
    daemon.wait()
    (found,) = [each for each in check(usetop, lab)[1] if each["id"] == "fs.hung"]
    assert found["subject"] == str(mount) and "not connected" in found["summary"]


@needs_fuse
def test_a_recording_keeps_a_hung_mount(usetop, lab, tmp_path):
    _, (mount,) = lab.fuse("inf")
    recording = tmp_path / "hung.rec"
    lab.here.run(*usetop.command("record", "-d", 0.5, "-n", 7, recording))
    last = usetop.samples("--replay", recording, "--tables", "finding")[-1]
    assert rows(last, "finding", id="fs.hung", subject=str(mount))


def stop_by_error(lab, mount):
    device = lab.here.run("findmnt", "-no", "SOURCE", mount).removeprefix("/dev/")
    lab.here.run("mount", "-o", "remount,errors=remount-ro", mount)
    lab.here.run("sh", "-c", f"echo test >/sys/fs/ext4/{device}/trigger_fs_error")


def shut_down(lab, mount):
    lab.here.run(sys.executable, "-c", SHUT_DOWN, mount)


@pytest.mark.parametrize("kind, stop, failure", [
    ("ext4", stop_by_error, "read-only"), ("ext4", shut_down, "shutdown"),
    ("xfs", shut_down, "shutdown"),
])
def test_a_filesystem_stops_while_watched(usetop, processes, lab, kind, stop, failure):
    mount, on_purpose = lab.filesystem(kind), lab.filesystem(kind)
    lab.here.run("mount", "-o", "remount,ro", on_purpose)
    command = lab.here.command(*usetop.command("--tables", "filesystem,finding"))
    watching = Watch(processes, command, seconds=0.2)
    watching.row("filesystem", mount=str(mount), failure="none", read_only=False)
    stop(lab, mount)
    watching.row("filesystem", mount=str(mount), failure=failure, read_only=True)
    watching.row("finding", id="fs.failed", subject=str(mount))
    status, found = check(usetop, lab, seconds=0.5)
    assert status == 2 and told(found) == [("fs.failed", str(mount))]


def overlay(below, upper):
    return (f"cd {below}; mkdir lower upper work; ln -s {below} ../link; mount -t overlay layers "
            f"-o lowerdir=lower,upperdir={upper}upper,workdir={upper}work ../upper_layer")


@pytest.mark.parametrize("is_in_container", [False, True])
@pytest.mark.parametrize("layering", ["overlay", "relative", "linked", "subvolume"])
def test_the_filler_is_named_through_a_layer(usetop, processes, lab, layering, is_in_container):
    top = lab.folder / "upper_layer"
    top.mkdir()
    if layering == "subvolume":
        below = lab.filesystem("btrfs", mib=120)
        setup = f"btrfs -q subvolume create {below}/sub; mount --bind {below}/sub {top}"
    else:
        lab.tmpfs("size=8m")
        below = lab.tmpfs("size=8m")
        upper = {"overlay": f"{below}/", "relative": "", "linked": f"{lab.folder}/link/"}[layering]
        setup = overlay(below, upper)
    apart = ["unshare", "--mount"] * is_in_container
    load = [sys.executable, "-S", LOADS, "filler", "fill_filesystem", top / "log"]
    script = ["sh", "-ec", f'{setup}; exec "$@"', "sh"]
    filler = processes.start(*lab.here.command(*apart, *script, *load))
    lab.callback(processes.end, filler)
    assert read_line(filler) == "ready"
    command = lab.here.command(*usetop.command("--tables", "open_file,finding"))
    watching = Watch(processes, command, seconds=0.2)
    watching.row("open_file", pid=filler.pid, mount=str(below))
    found = watching.row("finding", lambda row: row["culprits"], id="fs.full", subject=str(below))
    assert found["culprits"][0]["pid"] == filler.pid
