"""usetop waits on programs whose waits are known."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import attached, probes, strict_json
from support.processes import is_asleep, read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_root


@pytest.fixture(autouse=True)
def _probe_works(usetop):
    probes.require(usetop, "waits")


def threads_of(process):
    return sorted(int(each.name) for each in Path(f"/proc/{process.pid}/task").iterdir())


def start_blocked(processes, *command, threads=1):
    process = processes.start(*command)
    read_line(process)
    wait_until(lambda: sum(map(is_asleep, threads_of(process))) == threads)
    return process


def waits_in(result, function):
    return [row for row in result["wait"] if function in row["stack"].split(" < ")]


def test_a_held_mutex_is_the_first_wait(usetop, program):
    with probes.real_time():
        run = usetop.run("waits", "--format", "json", "--", program("waiting"), "mutex", 400)
    address, waited = run.stdout.split()[1:]
    (result,) = strict_json.parse_lines(run.stderr)

    first = result["wait"][0]
    assert (first["class"], first["reason"]) == ("lock", "mutex")
    assert first in waits_in(result, "want_mutex")
    assert first["total_seconds"] == pytest.approx(float(waited), rel=0.1)
    (nap,) = waits_in(result, "nap")
    assert (nap["class"], nap["count"]) == ("sleep", 1)
    assert nap["total_seconds"] == pytest.approx(0.4, rel=0.1)

    lock = result["lock"][0]
    assert (lock["address"], lock["threads"], lock["blocked_threads"]) == (address, 2, 0)
    assert all("want_mutex" in waiter["stack"] for waiter in lock["waiters"])
    assert "Deadlock" not in probes.notes(result)


def test_a_deadlock_from_before_the_start(usetop, program, processes):
    process = start_blocked(processes, program("waiting"), "deadlock", threads=3)
    pair = set(threads_of(process)) - {process.pid}
    result = probes.result_of(usetop, "waits", "-p", process.pid, "-t", 0.3)

    (stuck,) = waits_in(result, "take_both")
    assert (stuck["class"], stuck["whole_run_threads"], stuck["pid"]) == ("lock", 2, process.pid)
    assert stuck["total_seconds"] >= 0.6
    assert [row["reason"] for row in waits_in(result, "main")] == ["join"]
    assert len(result["lock"]) == 2
    for lock in result["lock"]:
        assert {lock["holder_tid"], lock["waiters"][0]["tid"]} == pair
    assert probes.notes(result).count(f"Deadlock in process {process.pid}") == 1


def test_stacks_that_differ_only_in_outer_callers(usetop, program, processes):
    process = processes.start(program("waiting"), "paths")
    read_line(process)
    result = probes.result_of(usetop, "waits", "-p", process.pid, "-t", 0.6)
    (short,), (long,) = waits_in(result, "short_path"), waits_in(result, "long_path")
    assert short["count"] > 10 and abs(short["count"] - long["count"]) <= 2
    assert long["total_seconds"] >= 0.003 * (long["count"] - 2)
    assert short["total_seconds"] < long["total_seconds"]
    assert short["stack"].endswith(" < _start") and " < main < " in short["stack"]


def test_every_wait_of_a_busy_program_is_counted(usetop, program):
    cpu = min(os.sched_getaffinity(0))
    command = ["taskset", "-c", cpu, program("waiting"), "ping-pong", 50000]
    run = usetop.run("waits", "--format", "json", "--", *command)
    (result,) = strict_json.parse_lines(run.stderr)
    times_blocked = int(run.stdout.split()[-1])
    pipes = sum(row["count"] for row in result["wait"] if row["reason"] == "pipe")
    others = sum(row["count"] for row in result["wait"]) - pipes
    # The second thread may block once more after the program has asked the kernel.
    assert 40000 < times_blocked - others <= pipes <= times_blocked + 1
    assert "lost" not in probes.notes(result)


def test_waits_beyond_the_table_are_reported(usetop, program, processes):
    script = f"echo; read go; exec {program('waiting')} futexes 70000"
    with probes.real_time():
        target = processes.start("sh", "-c", script, stdin=subprocess.PIPE)
    read_line(target)
    probe = attached.start(usetop, processes, "waits", "-p", target.pid, "--top", 1)
    # It would empty the table every second.
    probe.send_signal(signal.SIGSTOP)
    target.communicate(b"\n")
    probe.send_signal(signal.SIGCONT)
    result = attached.result_of(probe)
    lost = probes.lost_events(result, "the table of waits was full")
    assert lost > 0
    assert 70000 <= lost + sum(row["count"] for row in result["wait_class"]) < 70100


@pytest.mark.parametrize(
    "code, wait_class, reason",
    [
        ("socket.create_server(('127.0.0.1', 0)).accept()", "network", "accept"),
        ("pair = socket.socketpair(); pair[0].recv(1)", "network", "receive"),
        ("os.read(os.pipe()[0], 1)", "other", "pipe"),
        ("select.select([os.pipe()[0]], [], [])", "other", "poll"),
        ("time.sleep(100)", "sleep", "sleep"),
        ("[fcntl.flock(each, fcntl.LOCK_EX) for each in [open(path), open(path)]]",
         "lock", "file lock"),
    ],
)
def test_classes(usetop, processes, tmp_path, code, wait_class, reason):
    (tmp_path / "file").touch()
    start = "import fcntl, os, select, socket, sys, time; path = sys.argv[1]; print(flush=True)"
    process = start_blocked(processes, sys.executable, "-c", f"{start}; {code}", tmp_path / "file")
    (row,) = probes.result_of(usetop, "waits", "-p", process.pid, "-t", 0.05)["wait"]
    assert (row["class"], row["reason"], row["whole_run_threads"]) == (wait_class, reason, 1)


def test_a_poll_that_a_packet_ends_is_the_network(usetop, processes):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""if True:
            import os, select, socket
            client = socket.create_connection({server.getsockname()})
            client.send(str(os.getpid()).encode())
            select.select([client], [], [])"""
        probe = processes.start(
            *usetop.command("waits", "--format", "json", "--output", "/dev/stdout"),
            *("--", sys.executable, "-c", code),
        )
        connection, _ = server.accept()
        with connection:
            child = int(connection.recv(16))
            wait_until(lambda: is_asleep(child))
            connection.send(b"!")
            (result,) = strict_json.parse_lines(read_line(probe) + "\n")
    assert [row["class"] for row in result["wait"] if row["reason"] == "poll"] == ["network"]


def test_synchronous_writes_wait_for_the_disk(usetop, tmp_path):
    device = tmp_path.stat().st_dev
    if not Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").exists():
        pytest.skip("the temporary folder is on no disk")
    write = ["dd", "if=/dev/zero", f"of={tmp_path}/file", "bs=64k", "count=50", "oflag=dsync"]
    result = probes.result_of(usetop, "waits", "--", *write, "status=none")
    assert max(result["wait_class"], key=lambda row: row["count"])["class"] == "disk"


def test_text_folded_and_svg(usetop, program, processes):
    process = start_blocked(processes, program("waiting"), "deadlock", threads=3)
    arguments = ["waits", "-p", process.pid, "-t", 0.25]
    text = usetop.run(*arguments).stdout
    assert f"Waits of waiting ({process.pid})" in text and "by waiting (" in text

    folded = usetop.run(*arguments, "--format", "folded").stdout.splitlines()
    (line,) = [each for each in folded if ";take_both;" in each]
    assert line.startswith("waiting;[lock];") and "futex" in line and "_[k] " in line
    assert int(line.split()[-1]) >= 500000

    svg = ElementTree.fromstring(usetop.run(*arguments, "--format", "svg").stdout)
    assert "take_both" in "".join(svg.itertext())


@pytest.mark.needs_command("java")
def test_a_java_monitor_is_a_lock(usetop, processes, tmp_path):
    (tmp_path / "Held.java").write_text("""public class Held {
        public static void main(String[] words) throws Exception {
            Thread other = new Thread(() -> { synchronized (Held.class) {} });
            synchronized (Held.class) {
                other.start();
                while (other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                System.out.println("held");
                other.join();
            }
        }
    }""")
    process = processes.start("java", tmp_path / "Held.java")
    assert read_line(process) == "held"
    result = probes.result_of(usetop, "waits", "-p", process.pid, "-t", 0.2)
    assert {row["class"] for row in result["wait"] if row["reason"] == "monitor"} == {"lock"}
    monitor = result["lock"][0]
    assert (monitor["kind"], monitor["address"], monitor["threads"]) == ("monitor", None, 1)
    stacks = [waiter["stack"] for lock in result["lock"] for waiter in lock["waiters"]]
    assert not any("PosixSemaphore" in stack for stack in stacks)
