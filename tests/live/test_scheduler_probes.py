"""What waits, thieves, timers and timeline promise alike."""

import re
import subprocess
from pathlib import Path

import pytest

from support import probes
from support.processes import environment
from support.waiting import wait_until

pytestmark = pytest.mark.parametrize("command", ["waits", "thieves", "timers", "timeline"])


def test_one_line_says_which_privilege_is_missing(unprivileged_usetop, command):
    result = unprivileged_usetop.run(command, "-t", 0.1, status=1)
    assert re.fullmatch(r"usetop: this probe needs (root|libbpf).*\n", result.stderr)


def attached_programs(pid):
    infos = "".join(text_if_open(each) for each in Path(f"/proc/{pid}/fdinfo").iterdir())
    return re.findall(r"^link_type:.*\n(?:.*\n)*?prog_id:\s*(\d+)", infos, re.MULTILINE)


def text_if_open(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def is_loaded(program_id):
    show = ["bpftool", "prog", "show", "id", program_id]
    return subprocess.run(show, env=environment(), capture_output=True).returncode == 0


@pytest.mark.needs_root
@pytest.mark.needs_command("bpftool")
def test_nothing_stays_after_a_kill(usetop, processes, command):
    target = processes.start("sleep", 100)
    line = probes.require(usetop, command).command(command, "-t", 100, "-p", target.pid)
    process = processes.start(*line)
    wait_until(lambda: len(attached_programs(process.pid)) >= 5)
    programs = attached_programs(process.pid)
    assert all(map(is_loaded, programs))
    processes.end(process)
    wait_until(lambda: not any(map(is_loaded, programs)))
