"""Filesystems and their writers, on mounts in a namespace of the test's own."""

import os

import pytest

from faults.lab import Namespace, mount_fuse
from support.processes import read_line
from support.samples import rows
from support.waiting import PATIENCE_SECONDS
from support.watch import Watch

pytestmark = pytest.mark.needs_root
MIB = 1 << 20


@pytest.fixture
def here(processes):
    return Namespace(processes)


def watch(usetop, processes, here, tables):
    return Watch(processes, here.command(*usetop.command("--tables", tables)), seconds=0.1)


def test_space_is_what_df_gives(usetop, processes, here, tmp_path):
    watching = watch(usetop, processes, here, "filesystem")
    here.run("mount", "-t", "tmpfs", "-o", "size=8m,nr_inodes=10", "small", tmp_path)
    watching.row("filesystem", mount=str(tmp_path), used_bytes=0, until_full_seconds=None)
    here.run("fallocate", "-l", 2 * MIB, tmp_path / "file")
    row = watching.row("filesystem", device="small", used_bytes=2 * MIB)
    listed = here.run("df", "-B1", "--output=size,used,avail,iused", tmp_path).split()[-4:]
    names = ("size_bytes", "used_bytes", "available_bytes", "inodes_used")
    assert [str(row[name]) for name in names] == listed
    assert (row["used_pct"], row["inodes_used_pct"]) == (25, 20)
    assert row["until_full_seconds"] == pytest.approx(6 * MIB / row["fill_bytes_per_s"], rel=0.01)
    here.run("umount", "--lazy", tmp_path)
    watching.until(lambda sample: not rows(sample, "filesystem", device="small"))


def test_a_deleted_file_is_tied_to_its_idle_holder(usetop, processes, here, tmp_path):
    here.run("mount", "-t", "tmpfs", "small", tmp_path)
    script = f'exec 3>"$0/log" 4<"$0/log"; head -c {MIB} /dev/zero >&3; exec sleep 60'
    holder = processes.start(*here.command("sh", "-c", script, tmp_path))
    watching = watch(usetop, processes, here, "open_file")
    file = {"pid": holder.pid, "path": f"{tmp_path}/log", "mount": str(tmp_path)}
    watching.row("open_file", **file, name="sleep", size_bytes=MIB, deleted=False)
    here.run("rm", tmp_path / "log")
    watching.row("open_file", **file, size_bytes=MIB, deleted=True)
    processes.end(holder)
    watching.until(lambda sample: not rows(sample, "open_file", **file))


@pytest.mark.needs_path("/dev/fuse")
def test_a_hung_mount_hangs_nothing(usetop, processes, here, tmp_path):
    daemon = mount_fuse(processes, here, "inf", tmp_path)
    watching = watch(usetop, processes, here, "filesystem")
    assert read_line(daemon) == "asked"
    watching.row("filesystem", lambda row: row["stale_seconds"] > 0.5,
                 device="served", size_bytes=None)
    watching.row("filesystem", lambda row: row["size_bytes"], mount="/", stale_seconds=None)
    os.kill(watching.process.pid, 15)
    watching.process.communicate(timeout=PATIENCE_SECONDS)


@pytest.mark.needs_path("/dev/fuse")
def test_a_hung_mount_holds_up_no_key(usetop, processes, terminal, here, tmp_path):
    daemon = mount_fuse(processes, here, "inf", tmp_path)
    dashboard = terminal(*here.command(*usetop.command("-d", 0.1)))
    assert read_line(daemon) == "asked"
    dashboard.wait_for("UTILIZATION")
    dashboard.press("2")
    dashboard.wait_for("BUSY%")
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0
