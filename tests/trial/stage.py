"""A lab with what incidents need besides: real programs, slow disks, thin links and proofs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from faults.lab import FAR, Lab
from support import paths
from support.cgroups import joining
from support.processes import read_line
from support.waiting import PATIENCE_SECONDS, wait_until
from trial import gauges

ROLES = Path(__file__).with_name("roles.py")
MKFS_OPTIONS = {
    "ext4": ("-m", 0, "-E", "nodiscard,lazy_itable_init=0,lazy_journal_init=0"),
    "xfs": ("-K", "-m", "reflink=0"),
    "btrfs": ("-K",),
}


class Stage(Lab):
    def __init__(self, folder, dice):
        super().__init__(folder, dice)
        self.seconds = 3  # How long usetop watches.
        self.stand_ins = []
        self.proofs = []
        self._slow_daemons = []

    def __exit__(self, *details):
        # What is yet to be written would take long.
        self._signal_disks(signal.SIGUSR2)
        return super().__exit__(*details)

    def prove(self, gauge, **bounds):
        """The run counts only if the gauge reads from `least` to `most`."""
        self.proofs.append(gauges.Proof(gauge, **bounds))

    def act(self, name, role, *arguments, **options):
        """Starts one of roles.py, and returns its pid once it is ready."""
        return self.start(name, role, *arguments, loads=ROLES, **options)

    def run(self, *command, cgroup=None, namespace=None):
        """Starts a program, which does not outlive the trial, and returns its pid."""
        if not paths.find_command(command[0]):
            pytest.skip(f"needs {command[0]}")
        command = (namespace or self.here).command("setpriv", "--pdeathsig", "KILL", *command)
        process = self._processes.start(*(joining(cgroup, command) if cgroup else command),
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.callback(self._processes.end, process)
        return process.pid

    def repeat(self, commands, **options):
        """Starts a shell that runs them over and over."""
        return self.run("sh", "-c", f"while :; do {commands}; done", **options)

    def serve(self, port, *command, **options):
        """Starts a server, and returns its pid once it listens."""
        pid = self.run(*command, **options)
        namespace = options.get("namespace", self.here)
        wait_until(lambda: namespace.run("ss", "-Hltn", f"sport = {port}"), command[0])
        return pid

    def stand_in(self, pid):
        """That process plays hardware, the kernel or another machine."""
        self.stand_ins.append(pid)
        return pid

    def shell(self, commands, cgroup=None):
        """Runs them to their end."""
        command = ["sh", "-ec", commands]
        return self.here.run(*(joining(cgroup, command) if cgroup else command))

    def quick_disk(self, mib=64):
        """It lies in memory, so that the machine's own disk does not matter."""
        image = self.tmpfs(f"size={4 * mib}m") / "image"
        self.here.run("fallocate", "--length", f"{mib}M", image)
        return self.attach(image)

    def slow_disk(self, mib=64, seek_seconds=0.003, mib_per_second=20, sync_seconds=0.003):
        """It is quick until slow_down(), so that it can be prepared."""
        image = self.new_path("image")
        image.touch()
        command = self.here.command(sys.executable, "-BSm", "trial.slow_file", image, mib,
                                    seek_seconds, mib_per_second, sync_seconds)
        daemon = self._processes.start(*command, env={"PYTHONPATH": paths.TOP / "tests"})
        if read_line(daemon) != "mounted":
            pytest.skip("needs to mount FUSE")
        # Killed while the disk is in use, it would leave I/O errors in the kernel's log.
        self.callback(daemon.wait, PATIENCE_SECONDS)
        self._slow_daemons.append(self.stand_in(daemon.pid))
        try:
            return self.attach(image)
        finally:
            self.here.run("umount", "--lazy", "--no-canonicalize", image)

    def slow_down(self):
        self._signal_disks(signal.SIGUSR1)

    def _signal_disks(self, number):
        for pid in self._slow_daemons:
            os.kill(pid, number)

    def format(self, device, kind="ext4"):
        """Makes a filesystem on it, and returns where that is mounted."""
        self.here.run(f"mkfs.{kind}", "-q", *MKFS_OPTIONS[kind], device, needs=f"mkfs.{kind}")
        return self.mount(device)

    def shape(self, link, mbit):
        """Its queue holds 100 ms."""
        shaper = ("tbf", "rate", f"{mbit}mbit", "burst", "16k", "latency", "100ms")
        self.here.run("tc", "qdisc", "add", "dev", link, "root", *shaper, needs="the tbf qdisc")

    def iperf_server(self, there, address=FAR, port=5201):
        """Another machine's. It returns the start of a client's command line."""
        self.stand_in(self.serve(port, "iperf3", "--server", "--port", port, namespace=there))
        return ("iperf3", "--client", address, "--port", port, "--time", 30)

    def nginx(self, port, files, **options):
        """Serves `files`, a size in bytes for each name, and takes any upload to /upload."""
        folder = self.new_path("nginx")
        folder.mkdir()
        for name, size in files.items():
            (folder / name).write_bytes(bytes(size))
        (folder / "settings").write_text(f"""
            daemon off; master_process off; pid {folder}/pid; events {{}}
            http {{
                access_log off;
                server {{ listen {port}; root {folder}; location /upload {{ return 204; }} }}
            }}""")
        return self.serve(port, "nginx", "-e", "stderr", "-c", folder / "settings", **options)

    def redis(self, *settings, **options):
        return self.serve(6379, "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir",
                          self.folder, "--enable-debug-command", "local", *settings, **options)

    def fio(self, path, *settings, **options):
        """One process, whatever the number of jobs."""
        return self.run("fio", "--name=job", f"--filename={path}", "--thread", "--time_based",
                        "--runtime=30", *(f"--{each}" for each in settings), **options)
