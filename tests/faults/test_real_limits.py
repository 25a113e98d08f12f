"""Limits and failing connects on the running kernel, beside twins that must raise nothing.

All are provoked at once, since each check takes three seconds.
"""

import random
import tempfile
from pathlib import Path

import pytest

from faults.diagnosis import UsetopInLab, diagnose_at_once
from faults.lab import FAR, NEAR, Lab

LOADS = Path(__file__).with_name("limit_loads.py")
# Users that only these tests have.
FORKER, WATCHER, MODEST, LOCKER, SIGNALLER = range(61901, 61906)
PORTS = 200
SETTINGS = {"ip_local_port_range": f"40000 {40000 + PORTS - 1}", "tcp_syncookies": 0,
            "tcp_max_syn_backlog": 16}

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet,
              pytest.mark.needs_command("unshare", "nsenter", "setpriv", "ip", "nft")]


def setting(name):
    return int(Path("/proc/sys", name).read_text())


def provoke(lab, start):
    start("as_full", "fill_memory", "AS", 200)
    start("data_full", "fill_memory", "DATA", 100)
    start("asks_too_much", "use_memory", 200, 120, 100)
    start("thread_hog", "fill_threads", FORKER, 30)
    start("thread_wanter", "want_thread", FORKER, 30)
    start("logger", "fill_file", lab.folder / "shop.log", 1 << 20)
    start("locker", "lock_memory", LOCKER, 1)
    start("deaf", "queue_signals", SIGNALLER, 50)
    if setting("vm/max_map_count") < 100_000:
        start("mapper", "map_pages", 95)
    if setting("fs/inotify/max_user_instances") <= 1024:
        start("watcher", "hold_inotify", WATCHER, 100, 0)
        start("watch_wanter", "want_inotify", WATCHER)
        start("forked_watcher", "hold_inotify", MODEST, 25, 3)
    start("full_server", "serve", 7001)
    start("port_hog", "hold_connections", 7001)
    start("port_wanter", "connect", "127.0.0.1", 7001, 10, 1000)
    start("refused", "connect", "127.0.0.1", 7002, 5, 1000)
    start("unanswered", "connect", FAR, 7003, 5, 400)


def start_twins(start):
    start("roomy", "use_memory", 200, 120, 10)
    start("sandbox", "seal")
    start("server", "serve", 7004)
    start("falls_back", "connect", "::1,127.0.0.1", 7004, 5, 1000)
    start("health_check", "check_health_once", 7005)


@pytest.fixture(scope="module")
def scene(usetop, unprivileged_usetop):
    """The pids by name, and the findings as root and as nobody."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), random.Random(1)) as lab:
        pids = {}

        def start(name, *load):
            pids[name] = lab.start(name, *load, loads=LOADS)

        for name, value in SETTINGS.items():
            lab.here.run("sh", "-c", f"echo {value} >/proc/sys/net/ipv4/{name}")
        deaf = lab.link()
        deaf.run("nft", "add table ip wall; add chain ip wall input "
                        "{ type filter hook input priority 0; policy drop; }", needs="nft")
        start("flooded", "listen", NEAR, 7006)
        lab.start("flooder", "connect", NEAR, 7006, 50, 1, namespace=deaf, loads=LOADS)
        provoke(lab, start)
        start_twins(start)
        found = diagnose_at_once(lab, (usetop, unprivileged_usetop), set())
        traced = UsetopInLab(usetop, lab).sample("-d", 0.05, "--tables", "refusal,collector")
    can_trace = any(row["name"] == "refusals" and row["state"] == "ok"
                    for row in traced["collector"])
    return pids, found, can_trace


def names(finding, role):
    return [each["name"] for each in finding[role]]


def about(findings, identifier, subject):
    found = [each for each in findings
             if each["id"] == identifier and each["subject"].startswith(subject)]
    assert len(found) == 1, "\n".join(f"{each['id']}: {each['summary']}" for each in findings)
    return found[0]


@pytest.mark.parametrize("identifier, subject, culprit, words", [
    ("limit.memory", "as_full", "as_full", "of 200 MiB are in use"),
    ("limit.memory", "data_full", "data_full", "of 100 MiB are in use"),
    ("limit.pids", str(FORKER), "thread_hog", "of 30 are in use"),
    ("limit.other", str(SIGNALLER), "deaf", "queued signals"),
])
def test_any_user_sees_these_limits(scene, identifier, subject, culprit, words):
    for findings in scene[1]:
        finding = about(findings, identifier, subject)
        assert finding["severity"] != "note"
        assert names(finding, "culprits") == [culprit]
        assert words in finding["summary"]


@pytest.mark.parametrize("identifier, subject, culprit, victims, words", [
    ("limit.memory", "asks_too_much", "asks_too_much", [], "so allocations fail"),
    ("limit.memory", "locker", "locker", [], "so no more can be locked"),
    ("limit.other", "logger", "logger", [], "shop.log"),
    ("limit.mappings", "mapper", "mapper", [], "is running out of memory mappings"),
    ("limit.pids", str(FORKER), "thread_hog", ["thread_wanter"], "so forks fail"),
    ("limit.inotify", str(WATCHER), "watcher", ["watch_wanter"], "inotify instances"),
    ("limit.ports", "127.0.0.1:7001", "port_hog", ["port_wanter"], f"{PORTS} of {PORTS}"),
])
def test_root_sees_who_holds_and_who_is_refused(scene, identifier, subject, culprit, victims,
                                                words):
    pids, (findings, _), can_trace = scene
    if not can_trace or culprit not in pids:
        pytest.skip("needs BPF, and a limit that is quick to fill")
    finding = about(findings, identifier, subject)
    assert finding["severity"] != "note"
    assert (names(finding, "culprits"), names(finding, "victims")) == ([culprit], victims)
    assert finding["basis"] == "measured"
    assert words in finding["summary"]


def test_ports_run_out_for_any_user_to_see(scene):
    assert names(about(scene[1][1], "limit.ports", "127.0.0.1:7001"), "culprits") == []


def test_the_server_is_the_victim_of_a_full_syn_queue(scene):
    for findings, victims in zip(scene[1], (["flooded"], [])):
        finding = about(findings, "limit.syn_queue", f"{NEAR}:7006")
        assert (names(finding, "culprits"), names(finding, "victims")) == ([], victims)
        assert "12 of 12 are in use" in finding["summary"]


@pytest.mark.parametrize("peer, client, words", [
    ("127.0.0.1:7002", "refused", "are refused"),
    (f"{FAR}:7003", "unanswered", "get no answer"),
])
def test_failing_connects_have_their_peer_and_no_culprit(scene, peer, client, words):
    _, found, can_trace = scene
    for knows_client, findings in zip((can_trace, False), found):
        finding = about(findings, "tcp.connect_failed", peer)
        assert words in finding["summary"]
        assert names(finding, "culprits") == []
        assert names(finding, "victims") == ([client] if knows_client else [])


def test_the_twins_raise_nothing(scene):
    twins = ("roomy", "sandbox", str(MODEST), "[::1]", "127.0.0.1:7004", "127.0.0.1:7005")
    for findings in scene[1]:
        assert [each["summary"] for each in findings if each["subject"].startswith(twins)] == []
