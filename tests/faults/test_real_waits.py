"""Services that hang while every resource idles, beside waiting that is meant."""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from support import strict_json
from support.processes import Processes, read_line

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet]

# For each culprit: the finding, words of its sentence, and the names of its victims.
EXPECTED = {
    "deadlocked": ("wait.deadlock", "waits for mutex 0x", set()),
    "undrained": ("wait.deadlock", "waits for its child", set()),
    "convoy": ("wait.lock", "tasks queue for mutex 0x", set()),
    "keeper": ("wait.lock", "4 tasks queue for the lock on", {"queuer"}),
    "shipper": ("wait.reader", "1 writer waits for room in pipe:", {"logs"}),
    "slow": ("wait.accept_queue", "5 connections wait in the accept queue of 127.", {"slow-user"}),
    "unix": ("wait.accept_queue", "/socket. It is served by unix", {"unix-user"}),
    "deaf": ("wait.reader", "5 connections wait to be read", {"deaf-user"}),
    "migration": ("wait.accept_queue", "Behind that is migration", {"app", "app-user"}),
}
VIEWS = ["check", "bpf", "replay"]


def findings_about(usetop, pids, *arguments):
    result = usetop.run("check", "--format", "json", *arguments, status=None)
    return [found for found in strict_json.parse_lines(result.stdout)[0]["finding"]
            if found["id"].startswith("wait.")
            and any(party["pid"] in pids for party in found["culprits"] + found["victims"])]


@pytest.fixture(scope="module")
def views(usetop):
    """The findings of a check, of one that has sleepers' calls from BPF, and of a recording."""
    with tempfile.TemporaryDirectory() as folder, Processes() as processes:
        scenes = processes.start(sys.executable, Path(__file__).with_name("holdups.py"), folder)
        pids = {pid for each in json.loads(read_line(scenes)).values() for pid in each}
        recording = Path(folder) / "waits.rec"
        recorder = processes.start(*usetop.command("record", "-d", 0.5, "-n", 14, recording))
        live = findings_about(usetop, pids, "-t", 4)
        assert recorder.wait() == 0
        from_bpf = findings_about(usetop, pids, "-t", 4, "--task-reader", "bpf")
        return {"check": live, "bpf": from_bpf,
                "replay": findings_about(usetop, pids, "--replay", recording)}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("culprit", EXPECTED)
def test_the_end_of_the_chain_is_the_culprit(views, view, culprit):
    kind, words, victims = EXPECTED[culprit]
    told = [found for found in views[view]
            if {party["name"] for party in found["culprits"]} == {culprit}]
    assert told, [found["summary"] for found in views[view]]
    assert told[0]["id"] == kind and words in told[0]["summary"]
    assert {party["name"] for party in told[0]["victims"]} == victims


@pytest.mark.parametrize("view", VIEWS)
def test_waiting_that_is_meant_raises_nothing(views, view):
    for found in views[view]:
        assert found["culprits"] and found["culprits"][0]["name"] in EXPECTED, found["summary"]


def test_a_user_is_told_that_waits_and_deaths_were_hidden(unprivileged_usetop):
    result = unprivileged_usetop.run("check", "-t", 0.5, "--format", "json", status=None)
    spots = {spot["subject"]: spot["reason"]
             for spot in strict_json.parse_lines(result.stdout)[0]["blind_spot"]}
    assert "what they wait for" in spots["holdups"] and "crashes" in spots["tasks"]
