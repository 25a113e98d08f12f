"""Pages that forked workers share count once in their group, and are split in their PSS."""

import re
import subprocess
import sys

import pytest

from support.processes import read_line

MIB = 1 << 20
# A master, its two managers and their two workers each, which all share 64M.
FAMILY = """
import os, sys
heap = bytearray(b"x") * (64 << 20)
ready, tell = os.pipe()
def fork_two(depth):
    for _ in range(2):
        if os.fork() == 0:
            if depth > 1:
                fork_two(depth - 1)
            os.write(tell, b".")
            os.read(0, 1)
            os._exit(0)
fork_two(2)
for _ in range(6):
    os.read(ready, 1)
print("ready", flush=True)
os.read(0, 1)
"""


@pytest.fixture
def master(processes):
    process = processes.start(sys.executable, "-c", FAMILY, stdin=subprocess.PIPE)
    assert read_line(process) == "ready"
    return process.pid


def is_one_copy(size_bytes):
    return 64 * MIB < size_bytes < 100 * MIB


def last_rows(usetop, *arguments):
    return usetop.samples("-n", 2, "-d", 0.1, "--tables=process", *arguments)[-1]["process"]


def family_of(usetop, master):
    return ",".join(str(row["pid"]) for row in last_rows(usetop, "-p", master, "--tree"))


def test_sums_count_shared_pages_once(usetop, master):
    family = family_of(usetop, master)
    members = last_rows(usetop, "-p", family, "--fields=res_bytes,pss_bytes,swap_bytes")
    assert len(members) == 7 and all(is_one_copy(row["res_bytes"]) for row in members)
    assert all(9 * MIB < row["pss_bytes"] < 20 * MIB for row in members)
    assert all(row["swap_bytes"] is not None for row in members)
    for threads in ([], ["-H"]):
        arguments = ["-n", 2, "-d", 0.1, "-p", family, "--group-by=program", *threads]
        sample = usetop.samples(*arguments, "--fields=members,res_bytes,res_basis")[-1]
        (group,) = sample["thread" if threads else "process"]
        assert (group["members"], group["res_basis"]) == (7, "measured")
        assert is_one_copy(group["res_bytes"])
    totals = last_rows(usetop, "-p", master, "--tree-totals")
    assert sorted(row["members"] for row in totals) == [1, 1, 1, 1, 3, 3, 7]
    assert all(is_one_copy(row["res_bytes"]) for row in totals)


def test_the_dashboard_counts_them_once(usetop, master, terminal):
    command = usetop.command("-d", 0.2, "-p", family_of(usetop, master), "--group-by=program")
    screen = terminal(*command, columns=120, rows=50)
    screen.wait_until(lambda text: re.search(r" 7 .* [6-9]\dM +measured", text))


def test_a_folded_branch_counts_them_once(usetop, master, terminal):
    command = usetop.command("-d", 0.2, "-p", master, "--tree", "--screen=memory")
    screen = terminal(*command, columns=120, rows=50)
    screen.wait_for(re.compile(rf"\b{master} .*M "))
    screen.press("*")
    # RES and PSS: each manager then stands for three of the seven processes.
    folded = re.compile(r" [6-9]\dM +[2-4]\dM ")
    screen.wait_until(lambda text: len(folded.findall(text)) == 2)


@pytest.mark.needs_root
def test_without_permission_the_sum_says_that_it_is_a_bound(usetop, unprivileged_usetop, master):
    arguments = ["-p", family_of(usetop, master), "--group-by=program"]
    (group,) = last_rows(unprivileged_usetop, *arguments)
    assert (group["res_basis"], group["pss_bytes"]) == ("at-most", None)
    assert group["res_bytes"] > 64 * MIB
    text = unprivileged_usetop.text("-b", "-n1", "-d.1", *arguments)
    assert "PSS of some processes: not permitted" in text
