"""The harness notices what it is there to notice."""

import os
import subprocess

import pytest

from run import count_tap
from support import strict_json, users
from support.processes import read_line
from support.waiting import wait_until


@pytest.mark.parametrize(
    "output",
    ['{"a":NaN}\n', '{"a":1e999}\n', '{"a":1,"a":2}\n', '"\\ud800"\n', '"\x1b"\n', "{}", "{}\n\n"],
)
def test_loose_json_is_refused(output):
    with pytest.raises(ValueError):
        strict_json.parse_lines(output)


@pytest.mark.parametrize(
    "output, status, expected",
    [
        ("1..3\nok 1 - a\nnot ok 2 # SKIP b\nnot ok 3 - c\n", 1, (1, 1, 1)),
        ("1..1\nok 1 - a\n", 0, (1, 0, 0)),
        ("1..1\nok 1 - a\n", -11, (1, 1, 0)),
        ("1..2\nok 1 - a\n", 0, (1, 1, 0)),
        ("", 0, (0, 1, 0)),
    ],
)
def test_a_unit_program_that_crashes_or_stops_early_fails(output, status, expected):
    totals = count_tap(output, status)
    assert (totals["passed"], totals["failed"], totals["skipped"]) == expected


def test_ending_a_process_ends_its_children(processes):
    parent = processes.start("sh", "-c", "sleep 60 & echo $!; wait")
    child = read_line(parent)
    processes.end(parent)
    wait_until(lambda: not os.path.exists(f"/proc/{child}/exe"), "the child to end")


def test_an_unprivileged_user_reads_the_fake_machine(machine):
    machine.cpus[1].grow(user=30, system=10)
    stat = f"{machine.sysroots(seconds=2)[-1]}/proc/stat"
    lines = subprocess.check_output(users.unprivileged(["cat", stat]), text=True).splitlines()
    assert lines[2] == "cpu1 4060 0 1020 95120 0 0 0 0 0 0"
