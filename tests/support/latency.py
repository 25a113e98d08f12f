"""Running usetop latency."""

import contextlib
import os
import subprocess
from pathlib import Path

from support import strict_json
from support.waiting import wait_until

WORK = ("work__start", "work__done")


def descriptors(pid):
    """What each of its descriptors is, by number."""
    found = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found[link.name] = os.readlink(link)
    return found


def attach(usetop, processes, pid, *arguments):
    """usetop, once it is counting. It opens a pidfd of its target only then."""
    command = usetop.command("latency", "--format", "json", "-p", pid, *arguments)
    probe = processes.start(*command, stderr=subprocess.PIPE)

    def is_counting():
        assert probe.poll() is None, probe.stderr.read()
        return any("pidfd" in each for each in descriptors(probe.pid).values())

    wait_until(is_counting, "the probe to start")
    return probe


def result_of(probe):
    """The JSON object of an attached probe, once it ends."""
    (result,) = strict_json.parse_lines(probe.stdout.read().decode())
    assert probe.wait() == 0
    return result


def counts(result):
    """The events, the starts without an end, and the ends without a start."""
    total = result["latency_total"]
    assert total["lost_events"] == 0
    return total["count"], total["unmatched_starts"], total["unmatched_ends"]
