"""CPU findings that rest on evidence which only the running kernel has."""

import contextlib
import os
import random

import pytest

from faults.diagnosis import diagnose_at_once
from faults.faults import LOOPBACK, PORT, needs_cpus
from faults.lab import Lab
from support.interpreters import Interpreter
from support.samples import rows

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("unshare", "nsenter", "ip"),
              pytest.mark.needs_quiet]


def pids(parties):
    return [party["pid"] for party in parties]


def test_a_server_is_named_for_its_queue_and_a_lone_client_is_no_queue(
    usetop, unprivileged_usetop, public_path
):
    with Lab(public_path, random.Random()) as lab:
        needs_cpus(lab, 2)
        server = lab.start("server", "serve_in_turn", LOOPBACK, PORT, 50)
        with contextlib.suppress(PermissionError):  # So that nothing else takes its CPU.
            os.sched_setscheduler(server, os.SCHED_FIFO, os.sched_param(1))
        clients = [lab.start("client", "ask_in_a_loop", LOOPBACK, PORT)]
        (alone,) = diagnose_at_once(lab, [usetop], set(), 1.5)
        clients += [lab.start("client", "ask_in_a_loop", LOOPBACK, PORT) for _ in range(3)]
        answers = diagnose_at_once(lab, [usetop, unprivileged_usetop], set())
    assert "cpu.busy_server" not in [finding["id"] for finding in alone]
    for findings, basis in zip(answers, ("measured", "inferred")):
        finding = next(each for each in findings if each["id"] == "cpu.busy_server")
        assert (finding["severity"], finding["basis"]) == ("warning", basis)
        assert (finding["subject"], pids(finding["culprits"])) == (f"{LOOPBACK}:{PORT}", [server])
        if basis == "measured":
            assert finding["victims"] and set(pids(finding["victims"])) <= set(clients)


@pytest.mark.parametrize("load, field, saying", [
    ("shares", "evidence", "hottest function sixty"),
    pytest.param("python", "evidence", "hottest function sixty",
                 marks=pytest.mark.needs_path("/usr/bin/python3")),
    ("dd", "summary", " goes to system calls ("),
])
def test_a_recording_keeps_what_the_culprit_was_doing(usetop, processes, program, tmp_path, load,
                                                      field, saying):
    if usetop.run("profile", "-t", "0.1", status=None).returncode != 0:
        pytest.skip("needs to profile")
    command = {"shares": [program("shares"), 10],
               "python": Interpreter("/usr/bin/python3").scene("shares", 10),
               "dd": ["timeout", 20, "dd", "if=/dev/urandom", "of=/dev/null", "bs=64k"]}[load]
    for _ in range(min(len(os.sched_getaffinity(0)) + 1, 3)):
        processes.start(*command)
    usetop.run("record", "-d", "0.5", "-n", "4", tmp_path / "load.rec")
    samples = usetop.samples("--replay", tmp_path / "load.rec", "--tables", "finding")
    told = [finding[field] for sample in samples for finding in rows(sample, "finding")]
    assert any(saying in text and "probably" not in text for text in told), told
