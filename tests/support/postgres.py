"""A PostgreSQL server of one's own, which listens only on a socket in a temporary folder."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from support import users
from support.processes import Processes, environment, words
from support.waiting import wait_until


def find_programs():
    """The folder of the newest server that is installed, or None."""
    folders = [*Path("/usr/lib/postgresql").glob("*/bin"), Path("/usr/bin")]
    return max((folder for folder in folders if (folder / "initdb").exists()), default=None)


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.pid = None

    def command(self, name, *arguments):
        """One of PostgreSQL's programs, as the server's user."""
        return users.unprivileged(words([find_programs() / name, *arguments]))

    def client(self, name, *arguments):
        """The command line of pgbench, psql or pg_isready, for this server."""
        place = [f"PGHOST={self.folder}", "PGUSER=postgres", "PGDATABASE=postgres"]
        return ["env", *place, *self.command(name, *arguments)]

    def run(self, command, check=True):
        return subprocess.run(
            command, env=environment(), cwd=self.folder, capture_output=True, text=True, check=check
        )


@contextlib.contextmanager
def running(has_tables=True):
    """A Server that holds pgbench's tables, unless those are not wanted."""
    with tempfile.TemporaryDirectory(prefix="usetop-pg-") as folder, Processes() as processes:
        if users.is_root():
            os.chown(folder, users.NOBODY, users.NOBODY)
        server = Server(folder)
        data = Path(folder, "data")
        server.run(server.command("initdb", "--no-sync", "-U", "postgres", "-D", data))
        settings = ["-D", data, "-k", folder, "-F", "-c", "listen_addresses="]
        process = processes.start(*server.command("postgres", *settings), stderr=subprocess.DEVNULL)
        server.pid = process.pid
        try:
            is_ready = server.client("pg_isready")
            wait_until(lambda: server.run(is_ready, check=False).returncode == 0, "PostgreSQL")
            if has_tables:
                server.run(server.client("pgbench", "--initialize"))
            yield server
        finally:
            # Its children lead sessions of their own, so only the server can end them.
            process.send_signal(signal.SIGQUIT)
            process.wait()
