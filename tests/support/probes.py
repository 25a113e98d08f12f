"""Running the probes, and building programs for them to watch."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import strict_json
from support.processes import environment, words


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def require(usetop, command="profile"):
    """Returns `usetop`, or skips where this user, kernel or build cannot run the probe."""
    result = usetop.run(command, "--", "true", status=None)
    if any(cause in result.stderr for cause in ("built without", "need root here", "is blocked")):
        pytest.skip(result.stderr.strip())
    return usetop


def require_bpf(usetop):
    """Returns `usetop`, or skips where this user, kernel or build has no BPF probes."""
    refusal = usetop.run("latency", "--run-queue", "-t", 0.01, status=None).stderr
    if any(cause in refusal for cause in ("this probe needs", "does not permit")):
        pytest.skip(refusal.strip())
    return usetop


def result_of(usetop, command, *arguments, **options):
    """The JSON object of a probe, which goes to standard error where there is a COMMAND."""
    result = usetop.run(command, "--format", "json", *arguments, **options)
    (parsed,) = strict_json.parse_lines(result.stderr if "--" in arguments else result.stdout)
    return parsed


@contextlib.contextmanager
def real_time():
    """What starts in here gets a CPU as soon as it wants one, however busy the machine is."""
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def notes(result):
    return " ".join(note["text"] for note in result["note"])


def lost_events(result, reason):
    """How many the notes say were lost for this reason."""
    found = re.search(rf"([\d,]+) events? w\w+ lost, because {reason}", notes(result))
    return int(found[1].replace(",", "")) if found else 0


def share(result, symbol, field="total_pct"):
    """A function's share of a profile, over all commands."""
    return sum(row[field] for row in result["function"] if row["symbol"] == symbol)


def run_tool(*command):
    subprocess.run(words(command), env=environment(), check=True)


def build(path, source, *flags):
    """Compiles `source` to `path`, optimised and without frame pointers."""
    source_path = path.with_name(f"{path.name}.c")
    source_path.write_text(source)
    usual = ["-O1", "-fomit-frame-pointer", "-fno-inline"]
    run_tool("gcc", *usual, source_path, "-o", path, *flags)
    return path


# C that keeps a CPU busy for 0.3 s of its own time.
SPIN = """
    while (clock() < CLOCKS_PER_SEC * 3 / 10)
        for (volatile int turn = 0; turn < 1000000; turn = turn + 1) {}
"""
