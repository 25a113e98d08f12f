"""Real Podman and runc, on a host of the test's own: pid, mount, network and UTS namespaces."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import paths
from support.cgroups import remove_cgroup
from support.processes import environment, read_line, words

HOST_NAME = "podman-host"
HOST_USER = ("4321", "only-on-the-host")
CGROUPS = Path("/sys/fs/cgroup")
# Podman keeps locks and caches in these, whatever its options say.
SET_UP = f"""
for folder in /run /dev/shm /var/lib /var/cache; do mount -t tmpfs podman $folder || exit; done
hostname {HOST_NAME}
(cat /etc/passwd; echo {HOST_USER[1]}:x:{HOST_USER[0]}:0::/:) >/run/passwd
mount --bind /run/passwd /etc/passwd
ip link add host-only type veth peer name host-only-too
echo
sleep 120 & wait
"""


@contextlib.contextmanager
def cgroup_parent():
    """A path below the test's own cgroup, which is removed from every hierarchy afterwards."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = max((line.split(":", 2)[2] for line in lines), key=len)
    parent = Path(own, f"usetop-test-{os.getpid()}").relative_to("/")
    hierarchies = {CGROUPS} if (CGROUPS / "cgroup.procs").exists() else {
        each.resolve() for each in CGROUPS.iterdir()}
    lock = os.open(CGROUPS, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)  # Others would share the folders above.
    missing = [top / part for top in hierarchies for part in (parent, *parent.parents)
               if not (top / part).exists()]
    try:
        yield f"/{parent}"
    finally:
        for top in hierarchies:
            for folder, _, _ in os.walk(top / parent, topdown=False):
                remove_cgroup(Path(folder))
        for folder in missing:
            with contextlib.suppress(OSError):
                folder.rmdir()
        os.close(lock)


def make_image(folder, program):
    """A root filesystem with BusyBox, and the program as /bin/usetop."""
    root = folder / "image"
    (root / "bin").mkdir(parents=True)
    for source, name in ((paths.find_command("busybox"), "busybox"), (program, "usetop")):
        shutil.copy(source, root / "bin" / name)
        listing = subprocess.run(["ldd", source], capture_output=True, text=True).stdout
        for library in re.findall(r"(/\S+) \(0x", listing):
            for copy in (root / library[1:], root / "lib" / Path(library).name):
                copy.parent.mkdir(parents=True, exist_ok=True)
                if not copy.exists():
                    shutil.copy(library, copy)
    for name in ("sh", "sleep", "dd", "hostname"):
        (root / "bin" / name).symlink_to("busybox")
    return root


class PodmanHost(contextlib.ExitStack):
    def __init__(self, processes, folder):
        super().__init__()
        self.folder = folder
        self._processes = processes

    def start(self, program):
        self.cgroup = self.enter_context(cgroup_parent())
        holder = self._processes.start("unshare", "--pid", "--mount-proc", "--net", "--uts",
                                       "--kill-child", "sh", "-c", SET_UP)
        self.callback(self._processes.end, holder)
        try:
            read_line(holder)
        except AssertionError:
            pytest.skip("needs pid, mount and network namespaces")
        self._init = Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().strip()
        self.image = make_image(self.folder, program)
        self.disk = self.folder / "disk"
        self.disk.mkdir()
        self.run("truncate", "--size", "64M", self.folder / "disk.img")
        self.run("mkfs.ext4", "-q", self.folder / "disk.img")
        self.run("mount", "-o", "loop", self.folder / "disk.img", self.disk, needs="loop devices")
        self.run(*self.container("--rm", command=["sleep", 0]), needs="Podman to run containers")

    def command(self, *command):
        return words(["nsenter", "--target", self._init, "--pid", "--mount", "--net", "--uts",
                      *command])

    def run(self, *command, needs=None):
        result = subprocess.run(self.command(*command), env=environment({"HOME": "/run"}),
                                stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode != 0 and needs:
            pytest.skip(f"needs {needs}: {result.stderr.strip()}")
        assert result.returncode == 0, f"{command}: {result.stderr}"
        return result.stdout.strip()

    def podman(self, *arguments):
        return ["podman", "--root", self.disk / "store", "--runroot", self.disk / "run",
                "--storage-driver", "overlay", "--cgroup-manager", "cgroupfs", "--runtime", "runc",
                "--events-backend", "none", *arguments]

    def container(self, *options, command):
        """The command line that runs one, with an overlay on the image as its root."""
        return self.podman(
            "run", "--network", "none", "--cgroups", "no-conmon", "--cgroup-parent", self.cgroup,
            "--ulimit", "nofile=1024", "--ulimit", "nproc=1024", *options,
            "--rootfs", f"{self.image}:O", *command)
