"""Starting and ending tests/programs/crowd."""

import contextlib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import users
from support.processes import Processes, read_line

SPARE_TASK_IDS = 1500  # Left for the rest of the machine.
LIFETIME_SECONDS = 3600


class DoesNotFit(Exception):
    """This machine cannot hold the load, so its scenario is skipped."""


class LoadFailed(Exception):
    pass


@dataclass(frozen=True)
class Crowd:
    processes: int
    threads: int
    waking_pct: int = 2
    rotate: bool = False
    churn: bool = False

    def arguments(self):
        counts = ["--processes", self.processes, "--threads", self.threads]
        rhythm = ["--waking", self.waking_pct, *(["--rotate"] if self.rotate else [])]
        work = ["--fork", "--write", tempfile.gettempdir()] if self.churn else []
        return [*counts, *rhythm, *work, "--seconds", LIFETIME_SECONDS]

    def check_room(self):
        existing = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])
        needed = existing + self.processes * self.threads + SPARE_TASK_IDS
        for name in ("pid_max", "threads-max"):
            limit = int(Path("/proc/sys/kernel", name).read_text())
            if needed > limit:
                raise DoesNotFit(f"it needs {needed:,} tasks, and kernel.{name} is {limit:,}")

    @contextlib.contextmanager
    def running(self, program):
        """It belongs to the unprivileged user, whose monitor can then read all about it."""
        self.check_room()
        with Processes() as processes:
            command = users.unprivileged([program, *self.arguments()])
            leader = processes.start(*command, stderr=subprocess.STDOUT)
            try:
                if (line := read_line(leader, timeout=120)) != "ready":
                    raise LoadFailed(line)
                yield
            finally:
                leader.terminate()
                leader.wait()
            if leader.returncode != 0:
                raise LoadFailed(f"the crowd did not last: {leader.stdout.read(200).decode()}")


MAIN_CROWD = Crowd(processes=2000, threads=5)
MOST_RESIDENT_MIB = 48  # The dashboard's target with it.
