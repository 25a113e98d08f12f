"""usetop timeline on loads whose schedule is known."""

import os
import sys
from collections import Counter
from pathlib import Path
from subprocess import PIPE

import pytest

from faults.lab import Lab
from support import probes, strict_json
from support.processes import read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_root
CPU = max(os.sched_getaffinity(0))
PINNED = ("taskset", "-c", CPU)

LOOPBACK_ECHO = """
import os, socket, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
server = listener.accept()[0]
if os.fork() == 0:
    client.close()
    while server.recv(1):
        pass
    os._exit(0)
print(os.getpid())
for _ in range(50):
    time.sleep(0.002)
    client.send(b"x")
client.close()
os.wait()
"""


@pytest.fixture(autouse=True, scope="module")
def _probe_works(usetop):
    probes.require(usetop, "timeline")


def timeline_of(usetop, target, seconds):
    with probes.real_time():
        return probes.result_of(usetop, "timeline", "-p", target.pid, "-t", seconds)


def every_wait(usetop, path, *command):
    """The report on a command, and what that printed."""
    options = ("--format", "json", "--top", 100000, "--output", path)
    printed = usetop.text("timeline", *options, "--", *command)
    return strict_json.parse(path.read_text()), printed


def time_by_name(result):
    times = Counter()
    for wait in result["cpu_wait"]:
        for share in wait["meanwhile"]:
            times[share["tid"] or share["name"]] += share["total_seconds"]
    return times


def test_a_starved_thread_waits_for_its_rival_from_start_to_end(usetop, spinner):
    victim, rival = spinner(19), spinner(-20)
    result = timeline_of(usetop, victim, 0.3)
    totals, longest = result["timeline"], result["cpu_wait"][0]
    assert (longest["tid"], longest["name"], longest["cpu"]) == (victim.pid, "waiting", CPU)
    assert totals["threads"] == 1
    runnable = totals["waited_seconds"] + totals["on_cpu_seconds"]
    slack = totals["unknown_seconds"] + 0.02
    assert runnable == pytest.approx(totals["recorded_seconds"], abs=slack)
    times = time_by_name(result)
    assert times[rival.pid] > 0 and victim.pid not in times
    assert sum(times.values()) == pytest.approx(totals["waited_seconds"], rel=0.01)


def test_a_quota_is_not_put_down_to_a_neighbour(usetop, spinner, tmp_path):
    victim, neighbour = spinner(-20), spinner(19)
    with Lab(tmp_path, None) as lab:
        cgroup = lab.cgroup("cpu", v1={"cpu.cfs_quota_us": 5000}, v2={"cpu.max": 5000})
        (cgroup / "cgroup.procs").write_text(str(victim.pid))
        result = timeline_of(usetop, victim, 0.6)
        text = usetop.text("timeline", "-p", victim.pid, "-t", 0.4)
        victim.kill()
        victim.wait()
    times = time_by_name(result)
    assert "quota" in {wait["cause"] for wait in result["cpu_wait"]}
    assert times["[cgroup limit]"] > 4 * times[neighbour.pid]
    throttled = result["timeline"]["throttled_seconds"]
    assert times["[cgroup limit]"] == pytest.approx(throttled, rel=0.01)
    assert "CPU quota caused" in text and "[cgroup limit]" in text


def test_a_timer_is_not_taken_for_the_thread_that_it_interrupts(usetop, spinner, tmp_path):
    bystander = spinner(19)
    result, _ = every_wait(usetop, tmp_path / "out", *PINNED, "sh", "-c",
                           "for turn in 1 2 3 4 5 6 7 8; do sleep 0.005; done")
    woken = [wait for wait in result["cpu_wait"] if wait["name"] == "sleep"]
    assert 4 <= sum(wait["waker"] == "[timer]" for wait in woken) <= 8
    assert bystander.pid not in {wait["waker_tid"] for wait in woken if wait["after"] == "wakeup"}
    assert {wait["waker"] for wait in woken if wait["after"] == "fork"} == {"sh"}


def test_the_sender_of_a_local_packet_is_the_waker(usetop, tmp_path):
    result, printed = every_wait(usetop, tmp_path / "out", sys.executable, "-c", LOOPBACK_ECHO)
    wakers = Counter(wait["waker_tid"] for wait in result["cpu_wait"]
                     if wait["tid"] != int(printed) and wait["after"] == "wakeup")
    assert wakers.most_common(1)[0][0] == int(printed)


def test_it_agrees_with_the_kernel_s_count_of_sleeps(usetop, program, tmp_path):
    load = (*PINNED, program("waiting"), "ping-pong", 2000)
    result, printed = every_wait(usetop, tmp_path / "out", *load)
    sleeps = int(printed.split()[-1])
    threads = {wait["tid"] for wait in result["cpu_wait"]}
    by_partner = [wait for wait in result["cpu_wait"]
                  if wait["after"] == "wakeup" and wait["waker_tid"] in threads - {wait["tid"]}]
    assert len(threads) == 2
    assert len(by_partner) == pytest.approx(sleeps, abs=20 + result["timeline"]["lost_events"])


def test_lost_events_are_counted_and_leave_a_gap(usetop, program):
    turns = 60000
    script = f'kill -STOP $PPID; {program("waiting")} ping-pong {turns}; kill -CONT $PPID'
    result = probes.result_of(usetop, "timeline", "--", *PINNED, "sh", "-c", script)
    totals = result["timeline"]
    lost = probes.lost_events(result, "usetop fell behind")
    assert 0 < lost <= totals["lost_events"]
    assert totals["switches"] + lost > 2 * turns
    assert totals["unknown_seconds"] > 0.02 and "Gaps" in probes.notes(result)


def test_a_sleeper_has_no_waits(usetop, processes):
    sleeper = processes.start("sh", "-c", "echo; read _", stdin=PIPE)
    read_line(sleeper)
    wait_until(lambda: "(sh) S" in Path(f"/proc/{sleeper.pid}/stat").read_text())
    text = usetop.text("timeline", "-p", sleeper.pid, "-t", 0.1)
    assert "No thread of the target ran or waited for a CPU." in text


def test_a_format_of_other_probes_is_refused(usetop):
    assert "trace" in usetop.error("timeline", "--format", "folded")
