"""Running the probes, and building programs for them to watch."""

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


def whole_result_of(is_whole, *arguments):
    """The first of three results that `is_whole`, or else the last.

    Linux 7.3 now and then calls no BPF program at a tracepoint. Our own faults show each time.
    """
    for _ in range(3):
        if is_whole(result := result_of(*arguments)):
            break
    return result


def notes(result):
    return " ".join(note["text"] for note in result["note"])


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
