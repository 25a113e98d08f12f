"""A long list of mounts, of which usetop reads only the new ones and asks only some for sizes."""

import contextlib
import ctypes
import errno
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from faults.lab import Namespace
from support.samples import rows
from support.watch import Watch

pytestmark = pytest.mark.needs_root
MOUNTS = 520
MOUNT_MANY = """
import ctypes, os, sys
for number in range(int(sys.argv[2])):
    os.mkdir(point := f"{sys.argv[1]}/{number}")
    assert ctypes.CDLL(None).mount(b"many", point.encode(), b"tmpfs", 0, b"size=1m") == 0
"""


@pytest.fixture
def here(processes, tmp_path):
    namespace = Namespace(processes)
    namespace.run(sys.executable, "-c", MOUNT_MANY, tmp_path, MOUNTS)
    return namespace


@pytest.fixture
def watch(usetop, processes, here):
    return lambda tables: Watch(processes, here.command(*usetop.command("--tables", tables)), 0.1)


def mount(here, source, point):
    here.run("mount", "--mkdir", "-t", "tmpfs", "-o", "size=1m", source, point)


@contextlib.contextmanager
def between_two_samples(watching):
    os.kill(watching.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(watching.process.pid, signal.SIGCONT)


def has_listmount():
    ctypes.CDLL(None, use_errno=True).syscall(458, None, None, ctypes.c_size_t(0), 0)
    return ctypes.get_errno() not in (errno.ENOSYS, errno.EPERM)


def test_new_mounts_are_found_without_reading_the_others(here, watch, tmp_path):
    def read_bytes():
        return int(re.search(r"\d+", Path(f"/proc/{watching.process.pid}/io").read_text())[0])

    if not has_listmount():
        pytest.skip("needs listmount(), of Linux 6.8")
    watching = watch("filesystem")
    list_bytes = len(here.run("cat", "/proc/self/mountinfo"))
    before = read_bytes()
    for number in range(6):
        mount(here, f"new{number}", tmp_path / f"new {number}")
        watching.row("filesystem", device=f"new{number}", mount=f"{tmp_path}/new {number}",
                     size_bytes=1 << 20)
    assert read_bytes() - before < 5 * list_bytes
    assert len(rows(watching.seen[-1], "filesystem", device="many")) == MOUNTS


def test_an_addition_hides_no_other_change(here, watch, tmp_path):
    def first_sample_with(device):
        return watching.until(lambda sample: rows(sample, "filesystem", device=device))[-1]

    watching = watch("filesystem,memory")
    with between_two_samples(watching):
        here.run("umount", "--lazy", tmp_path / "3")
        mount(here, "first", tmp_path / "first")
        mount(here, "second", tmp_path / "second")
    assert not rows(first_sample_with("second"), "filesystem", mount=f"{tmp_path}/3")
    mount(here, "cover", tmp_path / "4")
    assert len(rows(first_sample_with("cover"), "filesystem", mount=f"{tmp_path}/4")) == 1
    here.run("mount", "--mkdir", "--bind", tmp_path / "second", tmp_path / "2nd")
    watching.row("filesystem", device="second", mount=f"{tmp_path}/2nd")
    assert len(rows(watching.seen[-1], "filesystem", device="second")) == 1
    with between_two_samples(watching):
        here.run("mount", "-o", "remount,ro", tmp_path / "5")
        mount(here, "third", tmp_path / "third")
    watching.row("filesystem", mount=f"{tmp_path}/5", read_only=True)


def test_a_resting_mount_shows_its_bytes_and_its_empty_files(here, watch, tmp_path):
    watching = watch("filesystem,memory")
    watching.row("filesystem", mount=f"{tmp_path}/7", used_bytes=0, inodes_used=1)
    here.run("fallocate", "-l", 1 << 19, tmp_path / "7" / "file")
    watching.row("filesystem", mount=f"{tmp_path}/7", used_bytes=1 << 19)
    here.run("touch", tmp_path / "8" / "empty")
    watching.row("filesystem", mount=f"{tmp_path}/8", inodes_used=2)
