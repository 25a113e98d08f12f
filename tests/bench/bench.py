"""What a scenario works with."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from bench.measure import Cost, measure
from bench.report import Report
from support import paths, users

FIRST_WAKING_SECONDS = 2  # A new crowd lies still for up to this long.


class Bench:
    def __init__(self, folder, seconds, chosen_users, usetop_arguments):
        self.folder = Path(folder)  # Temporary, and readable by every user.
        self.seconds = seconds
        self.users = chosen_users
        self.usetop_arguments = usetop_arguments
        self.report = Report()
        self._load_name = None

    @contextlib.contextmanager
    def load(self, crowd):
        with crowd.running(users.public_copy(paths.load_program("crowd"), self.folder)):
            self.report.note(f"({crowd.processes * crowd.threads:,} threads added)")
            time.sleep(FIRST_WAKING_SECONDS)
            self._load_name = b"crowd"
            try:
                yield
            finally:
                self._load_name = None

    def measure(self, monitor, user=None, keys=False):
        """The Cost of a Monitor, run alone as "root", "unprivileged" or whoever runs the bench."""
        name = f"{monitor.name}, {user}" if user else monitor.name
        if not monitor.path() or (monitor.needs_root and not users.is_root()):
            reason = "needs root" if monitor.path() else "is not installed"
            self.report.problem("skipped", f"{name} {reason}")
            return Cost(name)
        with tempfile.TemporaryDirectory(dir=self.folder) as home:
            os.chmod(home, 0o755)
            for path, text in monitor.home_files.items():
                Path(home, path).parent.mkdir(parents=True, exist_ok=True)
                Path(home, path).write_text(text)
            env = {"HOME": home, **monitor.env}
            command = self._command(monitor, user)
            # Being cheap counts only if usetop sees the load.
            must_show = self._load_name if monitor.program == "usetop" else None
            cost = measure(name, monitor, command, env, self.seconds, keys, must_show)
        if cost.failure:
            self.report.problem("failed", f"{name}: {cost.failure}")
        return cost

    def _command(self, monitor, user):
        command = [monitor.path(), *monitor.command.split()[1:]]
        if monitor.program == "usetop":
            command = [users.public_copy(command[0], self.folder), *command[1:]]
            command += self.usetop_arguments
        return users.unprivileged(command) if user == "unprivileged" else command
