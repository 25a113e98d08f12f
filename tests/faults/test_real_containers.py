"""Network trouble in containers, seen from the host, beside a healthy twin with the same addresses.

All are provoked at once, since each check takes three seconds.
"""

import random
import tempfile
from pathlib import Path

import pytest

from faults import containers
from faults.diagnosis import diagnose_at_once
from faults.lab import Lab

TROUBLES = [
    containers.flood_of_a_shaped_link, containers.packets_too_large_for_a_veth,
    containers.server_does_not_accept, containers.slow_udp_reader, containers.lossy_path,
    containers.refused_connects, containers.ports_run_out, containers.syn_flood,
]
PROVOKERS = [*TROUBLES, containers.lossy_path_between_two]
OF_NETWORKS = ("net.", "tcp.", "udp.", "wait.", "limit.")

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet,
              pytest.mark.needs_command("unshare", "nsenter", "setpriv", "ip", "tc", "nft")]


def diagnose(provokers, users):
    """The trouble of each provoker, and the findings of each user."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), random.Random(1)) as lab:
        host = containers.Host(lab)
        containers.healthy_twin(host)
        troubles = {provoke: provoke(host) for provoke in provokers}
        return troubles, *diagnose_at_once(lab, users, set())


@pytest.fixture(scope="module")
def scene(usetop, unprivileged_usetop):
    for status in usetop.sample("-d", 0.05, "--tables", "flow,collector")["collector"]:
        if status["name"] == "flow" and status["state"] not in ("ok", "partial"):
            pytest.skip(status["reason"])
    return diagnose(PROVOKERS, (usetop, unprivileged_usetop))


def told(findings):
    return "\n".join(f"{each['id']} [{each['subject']}] {each['summary']}" for each in findings)


def only(findings, identifier, subject):
    found = [each for each in findings
             if each["id"] == identifier and each["subject"].startswith(subject)]
    assert len(found) == 1, told(findings)
    return found[0]


def pids(finding, role):
    return [each["pid"] for each in finding[role]]


def assert_told(findings, trouble):
    finding = only(findings, trouble.id, trouble.subject)
    assert finding["severity"] != "note", told(findings)
    if trouble.culprits or trouble.victims:
        assert pids(finding, "culprits") == list(trouble.culprits), told(findings)
    assert set(trouble.victims) <= set(pids(finding, "victims")), told(findings)


@pytest.mark.parametrize("provoke", TROUBLES, ids=lambda provoke: provoke.__name__)
def test_root_is_told_the_container_and_the_parties(scene, provoke):
    troubles, findings, _ = scene
    assert_told(findings, troubles[provoke])


def test_the_sentence_names_the_container(scene):
    findings = scene[1]
    assert only(findings, "net.saturated", "far in shaped")["summary"].startswith(
        "In network namespace shaped, far is saturated")
    assert only(findings, "wait.accept_queue", "0.0.0.0:7000 in deaf")
    for each in scene[1:]:
        assert only(each, "net.drops", "v-narrow")["summary"].endswith(
            "The link leads to network namespace narrow.")


def test_both_ends_of_a_veth_make_one_finding(scene):
    for findings in scene[1:]:
        drops = [each for each in findings if each["id"] == "net.drops"]
        assert [each["subject"] for each in drops if "narrow" in each["subject"]] == ["v-narrow"]
        assert "v-shaped" not in [each["subject"] for each in drops]


def test_the_twin_is_neither_troubled_nor_named(scene):
    """One of its clients is on the host, which does send much again, so it can be a victim."""
    for findings in scene[1:]:
        for finding in (each for each in findings if each["id"].startswith(OF_NETWORKS)):
            victims = finding["victims"] if " in " in finding["subject"] else []
            parties = [each["name"] for each in finding["culprits"] + victims]
            assert "healthy" not in finding["subject"], told(findings)
            assert not any(name.startswith("twin") for name in parties), told(findings)


@pytest.mark.parametrize("identifier, subject", [
    ("tcp.listen_overflow", "0.0.0.0:7000 in deaf"),
    ("udp.drops", "127.0.0.1:7000 in dawdling"),
    ("tcp.retransmits", "TCP in lossy"),
    ("tcp.connect_failed", "a peer in lonely"),
])
def test_any_user_sees_what_proc_tells(scene, identifier, subject):
    assert pids(only(scene[2], identifier, subject), "culprits") == []


def test_loss_in_both_directions_is_one_finding(scene):
    trouble = scene[0][containers.lossy_path_between_two]
    found = [each for each in scene[1]
             if each["id"] == trouble.id and each["subject"].endswith((" in east", " in west"))]
    assert len(found) == 1, told(scene[1])
    assert sorted(pids(found[0], "victims")) == sorted(trouble.victims)


def test_a_busy_server_in_a_container_has_its_clients_on_the_host(usetop):
    troubles, findings = diagnose([containers.busy_server], (usetop,))
    trouble = troubles[containers.busy_server]
    finding = only(findings, trouble.id, trouble.subject)
    assert pids(finding, "culprits") == trouble.culprits
    assert pids(finding, "victims") and set(pids(finding, "victims")) <= set(trouble.victims)
