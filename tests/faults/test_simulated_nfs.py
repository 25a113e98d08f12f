"""NFS servers that are slow or gone, and busy or idle ones that look like them, from sysroots."""

import pytest

from support.fake_nfs import FakeNfs

MIB = 1 << 20


@pytest.fixture
def nfs(machine):
    return FakeNfs(machine)


def check(usetop, nfs, seconds=3):
    roots = nfs.sysroots(seconds)
    return usetop.json("check", "--format", "json", *roots, status=None)[0]["finding"]


def parties(found):
    return [(each["id"], each["subject"], each["culprits"],
             [victim["pid"] for victim in each["victims"]]) for each in found]


def test_a_slow_server_has_one_finding_for_its_mounts(usetop, nfs):
    nfs.mount().serve("GETATTR", 5, rtt_ms=200)
    nfs.mount("filer:/other", "/more").serve("READ", 40, rtt_ms=200)
    nfs.block(200, "victim").use_cpu(1)
    found = check(usetop, nfs)
    assert parties(found) == [("nfs.slow", "filer", [], [200])]
    assert "200 ms on /data" in found[0]["summary"] and "1 more mount" in found[0]["summary"]


@pytest.mark.parametrize("states", ["DDDR", "DDDDDDDR", "RDRDRR"])
def test_a_waiter_is_named_though_it_runs_at_the_last_look(usetop, nfs, states):
    nfs.mount().serve("WRITE", 5, rtt_ms=200)
    thread = nfs.block(200, "victim")
    thread.use_cpu(1)
    for thread.state in states:
        nfs.sysroots(1)
    assert parties(check(usetop, nfs, 0)) == [("nfs.slow", "filer", [], [200])]


@pytest.mark.parametrize("name, per_second, rtt_ms, queue_ms, size, is_slow", [
    ("GETATTR", 20_000, 1, 0, 200, False),
    ("WRITE", 110, 80, 3000, MIB, False),  # It fills a link, and queues behind itself.
    ("WRITE", 20, 900, 3000, MIB, True),
    ("GETATTR", 1, 100, 0, 200, False),  # Hardly anybody waits.
    ("READ", 3, 5, 300, 200, True),  # Requests are lost, and sent again.
])
def test_what_is_slow(usetop, nfs, name, per_second, rtt_ms, queue_ms, size, is_slow):
    nfs.mount().serve(name, per_second, rtt_ms, queue_ms, size)
    nfs.block(200, "worker").use_cpu(5)
    assert [each["id"] for each in check(usetop, nfs)] == ["nfs.slow"] * is_slow


def test_a_single_stall_is_not_slow(usetop, nfs):
    mount = nfs.mount()
    for rtt_ms, seconds in (1, 3), (300, 1), (1, 0):
        mount.serve("READ", 50, rtt_ms)
        nfs.sysroots(seconds)
    assert check(usetop, nfs) == []


def test_counters_that_stand_still_under_a_waiter(usetop, nfs):
    nfs.mount().operations["SEQUENCE"].grow(received=80)
    nfs.block(200, "victim")
    assert parties(check(usetop, nfs)) == [("nfs.unreachable", "filer", [], [200])]


def test_an_idle_mount_is_not_blamed_for_another_wait(usetop, nfs):
    nfs.mount()
    nfs.block(200, "frozen", "percpu_rwsem_wait")
    assert [each["id"] for each in check(usetop, nfs)] == ["task.blocked"]


def test_of_two_servers_the_one_with_unanswered_requests(usetop, nfs):
    nfs.mount("idle:/a", "/a")
    gone = nfs.mount("gone:/b", "/b")
    nfs.block(200, "victim")
    nfs.sysroots(0)
    gone.transport["sends"] += 1
    assert parties(check(usetop, nfs, 6)) == [("nfs.unreachable", "gone", [], [200])]


def test_a_container_s_mount(usetop, nfs):
    nfs.block(300, "app")
    nfs.mount(point="/inside", pid=300)
    (found,) = check(usetop, nfs)
    assert found["id"] == "nfs.unreachable" and "/inside, as app (300) sees it" in found["summary"]


def test_the_end_of_an_outage_is_not_slowness(usetop, nfs):
    mount = nfs.mount()
    thread = nfs.block(200, "victim")
    nfs.sysroots(7)
    thread.state = "S"
    mount.serve("READ", 1, rtt_ms=7000)
    nfs.sysroots(1)
    mount.serve("READ", 100, rtt_ms=1)
    (found,) = check(usetop, nfs)
    assert found["id"] == "nfs.unreachable" and found["ended"]


def test_a_server_that_takes_seconds_is_slow_and_not_gone(usetop, nfs):
    mount = nfs.mount()
    thread = nfs.block(200, "victim")
    for _ in range(3):
        for answers, seconds in (1, 1), (0, 3):
            mount.serve("READ", answers, rtt_ms=4000)
            thread.use_cpu(answers)
            nfs.sysroots(seconds)
    assert {each["id"] for each in check(usetop, nfs, 0)} == {"nfs.slow"}
