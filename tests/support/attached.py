"""A probe that runs in the background, while its target is made to do something."""

import contextlib
import os
import subprocess
from pathlib import Path

from support import strict_json
from support.waiting import PATIENCE_SECONDS, wait_until


def descriptors(pid):
    """What each of its descriptors is, by number."""
    found = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found[link.name] = os.readlink(link)
    return found


def start(usetop, processes, command, *arguments):
    """A probe of a process, once it is counting. It opens a pidfd of its target only then."""
    line = usetop.command(command, "--format", "json", *arguments)
    probe = processes.start(*line, stderr=subprocess.PIPE)

    def is_counting():
        assert probe.poll() is None, probe.stderr.read()
        return any("pidfd" in each for each in descriptors(probe.pid).values())

    wait_until(is_counting, "the probe to start")
    return probe


def result_of(probe):
    """The JSON object of an attached probe, once it ends."""
    (result,) = strict_json.parse_lines(probe.communicate(timeout=PATIENCE_SECONDS)[0].decode())
    assert probe.returncode == 0
    return result
