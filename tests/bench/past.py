"""Dashboards that run side by side, and how much of the past they hold."""

import os
import tempfile
import time
from pathlib import Path

from bench.measure import MonitorFailed

CLEAR_LINE = "\x15"
SAVE_SECONDS = 2


def drain_all(dashboards, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for watched in dashboards.values():
            watched.drain(0.02)


def ring_mib(dashboards):
    """For each user, the size of the recording that the dashboard saves."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o1777)
        saved = {user: Path(folder, f"{user}.rec") for user in dashboards}
        for user, watched in dashboards.items():
            watched.type(f"w{CLEAR_LINE}{saved[user]}\r")
        drain_all(dashboards, SAVE_SECONDS)
        if not all(path.exists() for path in saved.values()):
            raise MonitorFailed("it did not save its past")
        return {user: path.stat().st_size / 2**20 for user, path in saved.items()}
