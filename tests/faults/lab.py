"""A place for faults: mount and network namespaces, and things in them that end with the test."""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import fuse, paths
from support.cgroups import NoCgroup, joining, memory_limit, temporary_cgroup
from support.processes import Processes, environment, read_line, words

LOADS = Path(__file__).with_name("loads.py")
NEAR, FAR = "203.0.113.1", "203.0.113.2"  # The two ends of Lab.link().
_numbers = itertools.count()


@contextlib.contextmanager
def noisy_neighbours(crowd_program):
    """200 processes that use a little CPU, write a little, and grow and shrink."""
    with tempfile.TemporaryDirectory() as folder, Processes() as processes:
        crowd = processes.start(crowd_program, "--processes", 200, "--waking", 100, "--breathe",
                                "--write", folder, "--seconds", 1800)
        assert read_line(crowd) == "ready"
        yield
        assert crowd.poll() is None, "the neighbours did not last"


class Namespace:
    """Lives as long as a process is in it, so that nothing outlasts even a killed test."""

    def __init__(self, processes):
        holder = processes.start("unshare", "--mount", "--net", "sh", "-c", "echo; exec sleep 60")
        try:
            read_line(holder)
        except AssertionError:
            pytest.skip("needs mount and network namespaces")
        self.pid = holder.pid
        self.run("ip", "link", "set", "lo", "up")

    def command(self, *command):
        return words(["nsenter", "--target", self.pid, "--mount", "--net", *command])

    def run(self, *command, needs=None):
        """Its output. With `needs`, a failure means that the kernel lacks that."""
        result = subprocess.run(
            self.command(*command), env=environment(), capture_output=True, text=True
        )
        if result.returncode != 0 and needs:
            pytest.skip(f"needs {needs}: {result.stderr.strip()}")
        assert result.returncode == 0, f"{command}: {result.stderr}"
        return result.stdout.strip()

    def bring_up(self, link, address):
        self.run("ip", "address", "add", f"{address}/30", "dev", link)
        # One segment a packet, as on a wire.
        self.run("ip", "link", "set", link, "gso_max_segs", 1, "up")


def mount_fuse(processes, namespace, delays, *folders):
    command = namespace.command(sys.executable, "-I", fuse.__file__, delays, *folders)
    daemon = processes.start(*command)
    if read_line(daemon) != "mounted":
        pytest.skip("needs to mount FUSE")
    return daemon


class Lab(contextlib.ExitStack):
    def __init__(self, folder, dice):
        super().__init__()
        self.folder = folder
        self.dice = dice
        self.cpus = sorted(os.sched_getaffinity(0))

    def __enter__(self):
        self._processes = self.enter_context(Processes())
        self.here = Namespace(self._processes)
        return self

    def start(self, name, load, *arguments, cgroup=None, namespace=None, loads=LOADS):
        """Starts one of `loads`, and returns its pid once it is ready."""
        command = (namespace or self.here).command(sys.executable, "-S", loads, name, load)
        if cgroup:
            command = joining(cgroup, command)
        process = self._processes.start(*command, *arguments)
        self.callback(self._processes.end, process)
        assert read_line(process) == "ready"
        return process.pid

    def script(self, text, cgroup=None):
        """Starts a shell script, and returns its pid."""
        joins = f"echo $$ >{cgroup}/cgroup.procs; " if cgroup else ""
        command = self.here.command("sh", "-c", f"{joins}echo; exec >/dev/null 2>&1; {text}")
        process = self._processes.start(*command)
        self.callback(self._processes.end, process)
        read_line(process)
        return process.pid

    def cgroup(self, controller, v1, v2):
        """A cgroup under the test's own. `v1` and `v2` are the files to write, if they exist."""
        try:
            return self.enter_context(temporary_cgroup(controller, v1, v2))
        except NoCgroup as need:
            pytest.skip(str(need))

    def memory_cgroup(self, mib):
        return self.cgroup(*memory_limit(mib))

    def new_path(self, stem):
        return self.folder / f"{stem}{next(_numbers)}"

    def mount(self, *arguments):
        point = self.new_path("mount")
        point.mkdir()
        self.here.run("mount", *arguments, point)
        self.callback(self.here.run, "umount", "--lazy", point)
        return point

    def tmpfs(self, options):
        return self.mount("-t", "tmpfs", "-o", options, "faults")

    def loop_device(self, mib):
        image = self.new_path("image")
        with image.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, mib << 20)
        return self.attach("--direct-io=on", image)

    def attach(self, *arguments):
        """The loop device for a file."""
        device = self.here.run("losetup", "--find", "--show", *arguments, needs="loop devices")
        self.callback(self.here.run, "losetup", "--detach", device)
        return Path(device)

    def ext4(self, mib):
        device = self.loop_device(mib)
        self.here.run("mkfs.ext4", "-q", "-O", "^has_journal", "-E", "nodiscard", device)
        return self.mount(device)

    def filesystem(self, kind, mib=320):
        """One in a sparse file. XFS takes no less."""
        if not paths.find_command(f"mkfs.{kind}"):
            pytest.skip(f"needs mkfs.{kind}")
        if kind not in Path("/proc/filesystems").read_text().split():
            pytest.skip(f"needs {kind}")
        image = self.new_path("image")
        self.here.run("truncate", "--size", f"{mib}M", image)
        self.callback(image.unlink)
        self.here.run(f"mkfs.{kind}", "-q", image)
        return self.mount("-o", "loop", image)

    def fuse(self, delays, count=1):
        """The daemon and the folders of mounts that answer as support/fuse.py says."""
        folders = [self.new_path("fuse") for _ in range(count)]
        for folder in folders:
            folder.mkdir()
        daemon = mount_fuse(self._processes, self.here, delays, *folders)
        self.callback(self._processes.end, daemon)
        return daemon, folders

    def link(self, name="near", addresses=(NEAR, FAR)):
        """Joins `name` here to `far` in a new namespace, and returns that."""
        there = Namespace(self._processes)
        peer = ("peer", "name", "far", "netns", there.pid)
        self.here.run("ip", "link", "add", name, "type", "veth", *peer, needs="veth")
        self.here.bring_up(name, addresses[0])
        there.bring_up("far", addresses[1])
        return there
