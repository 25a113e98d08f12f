"""Every probe ends, and gives what it can, when a target's files are on a mount that hangs."""

import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import attached, probes
from support.probes import build, run_tool, share
from support.processes import read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_command("gcc")

# All its pages are locked, so that it goes on when its files no longer can be read.
BUSY = """#include <stdio.h>
    #include <sys/mman.h>
    #include <unistd.h>
    void rest(void) { usleep(100); }
    void work(void) {
        mlockall(MCL_CURRENT); puts("running"); fflush(stdout);
        for (;;) { for (volatile int turn = 0; turn < 3000000; turn++) {} rest(); }
    }"""
MAIN = "void work(void); int main(void) { work(); return 0; }"
PROMPTLY_SECONDS = 10


@pytest.fixture(autouse=True)
def _probes_work(usetop):
    probes.require_bpf(probes.require(usetop))


def start_running(processes, mount, *command):
    process = processes.start(*mount.inside, *command)
    assert read_line(process) == "running"
    return process


@pytest.fixture
def target(hanging_mount, processes, tmp_path):
    """Its executable is on the mount."""
    build(tmp_path / "served/busy", BUSY + MAIN)
    return start_running(processes, hanging_mount, hanging_mount.path / "busy")


def probe(usetop, command, process):
    arguments = ("-t", 0.3, "-p", process.pid)
    return probes.result_of(usetop, command, *arguments, timeout=PROMPTLY_SECONDS)


def test_a_mount_that_answers_gives_names_and_stacks(usetop, target):
    result = probe(usetop, "profile", target)
    assert share(result, "work") > 90 and share(result, "main") > 90
    assert "answer" not in probes.notes(result)


@pytest.mark.parametrize("way", ["reads nothing", "answers nothing", "withholds closing"])
def test_a_profile_has_its_samples_without_names(usetop, hanging_mount, target, way):
    hanging_mount.hang(way)
    result = probe(usetop, "profile", target)
    assert result["profile"]["samples"] > 0 and result["profile"]["lost_samples"] == 0
    assert share(result, "work") == 0 and "busy+0x" in result["function"][0]["symbol"]
    assert f"filesystem of {hanging_mount.path}/busy did not answer" in probes.notes(result)


def test_a_file_that_opens_but_cannot_be_read(usetop, hanging_mount, target):
    hanging_mount.hang("withholds content")
    assert "busy did not answer" in probes.notes(probe(usetop, "profile", target))


def test_waits_are_classed_all_the_same(usetop, hanging_mount, target):
    hanging_mount.hang("answers nothing")
    result = probe(usetop, "waits", target)
    assert "sleep" in {row["class"] for row in result["wait_class"] if row["total_seconds"] > 0}
    assert "did not answer" in probes.notes(result)


@pytest.mark.parametrize("command", ["stat", "thieves", "timers"])
def test_probes_that_read_no_files(usetop, hanging_mount, target, command):
    hanging_mount.hang("answers nothing")
    assert "answer" not in probes.notes(probe(usetop, command, target))


def test_markers_and_functions_say_why_they_are_not_found(usetop, hanging_mount, target):
    hanging_mount.hang("answers nothing")
    assert "did not answer" in usetop.text("markers", target.pid, timeout=PROMPTLY_SECONDS)
    by_name = f"/proc/{target.pid}/root{hanging_mount.path}/busy"
    for arguments in (["latency", "-p", target.pid, "--function", "work"], ["markers", by_name]):
        assert "does not answer" in usetop.error(*arguments, timeout=PROMPTLY_SECONDS)


def test_a_mount_that_hangs_under_its_uprobes(usetop, hanging_mount, processes, tmp_path):
    build(tmp_path / "served/busy", BUSY + MAIN)
    process = start_running(processes, hanging_mount, hanging_mount.path / "busy")
    running = attached.start(usetop, processes, "latency", "-p", process.pid, "--function", "rest")
    hanging_mount.hang("answers nothing")
    time.sleep(0.3)
    running.send_signal(signal.SIGINT)
    assert attached.result_of(running)["latency_total"]["count"] > 0


def test_only_the_frames_of_a_library_lose_their_names(usetop, hanging_mount, processes, tmp_path):
    build(tmp_path / "served/libbusy.so", BUSY, "-shared", "-fPIC", "-fno-omit-frame-pointer")
    flags = (f"-L{tmp_path}/served", "-lbusy", f"-Wl,-rpath,{hanging_mount.path}")
    process = start_running(processes, hanging_mount, build(tmp_path / "local", MAIN, *flags))
    hanging_mount.hang("answers nothing")
    result = probe(usetop, "profile", process)
    assert share(result, "work") == 0 and share(result, "main") > 50
    assert "libbusy.so did not answer" in probes.notes(result)


def test_a_debug_file(usetop, hanging_mount, processes, tmp_path):
    program = build(tmp_path / "split", BUSY + MAIN, "-g", "-Wl,--build-id")
    run_tool("objcopy", "--only-keep-debug", program, tmp_path / "served/split.debug")
    run_tool("objcopy", "-S", f"--add-gnu-debuglink={tmp_path}/served/split.debug", program)
    (tmp_path / ".debug").symlink_to("mount")
    process = start_running(processes, hanging_mount, program)
    assert share(probe(usetop, "profile", process), "work") > 90
    hanging_mount.hang("answers nothing")
    result = probe(usetop, "profile", process)
    assert share(result, "work") == 0 and share(result, "__libc_start_main") > 90
    assert "split.debug did not answer" in probes.notes(result)


@pytest.mark.needs_command("node")
def test_the_map_of_a_jit_compiler(usetop, hanging_mount, processes):
    script = "console.log('running'); for (let sum = 0; ; sum++) {}"
    shell = f'mount --bind {hanging_mount.path} /tmp && exec node -e "{script}"'
    process = start_running(processes, hanging_mount, "sh", "-c", shell)
    hanging_mount.hang("answers nothing")
    assert f"/tmp/perf-{process.pid}.map did not" in probes.notes(probe(usetop, "profile", process))


def stuck_helpers(pid):
    children = Path(f"/proc/{pid}/task").glob("*/children")
    return [child for file in children for child in file.read_text().split()
            if re.search("request_wait|fuse", Path(f"/proc/{child}/wchan").read_text())]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_it_and_its_output(usetop, hanging_mount, target, processes, number):
    hanging_mount.hang("answers nothing")
    running = processes.start(*usetop.command("profile", "-p", target.pid), stderr=subprocess.PIPE)
    wait_until(lambda: stuck_helpers(running.pid), "the probe to meet the mount")
    running.send_signal(number)
    output, _ = running.communicate(timeout=PROMPTLY_SECONDS)
    assert (b"did not answer" in output) == (number == signal.SIGINT)


def test_a_signal_that_timeout_doubles_counts_once(usetop, hanging_mount, target, processes):
    hanging_mount.hang("answers nothing")
    running = processes.start(*usetop.command("profile", "-p", target.pid), stderr=subprocess.PIPE)
    wait_until(lambda: stuck_helpers(running.pid), "the probe to meet the mount")
    running.send_signal(signal.SIGINT)
    while not re.search(r"ShdPnd:\s0+\n", Path(f"/proc/{running.pid}/status").read_text()):
        time.sleep(0.001)
    running.send_signal(signal.SIGINT)
    assert b"did not answer" in running.communicate(timeout=PROMPTLY_SECONDS)[0]


def test_a_command_that_cannot_be_started(usetop, hanging_mount, target, processes, tmp_path):
    hanging_mount.hang("answers nothing")
    command = usetop.command("stat", "--output", tmp_path / "report", "--", "mount/busy")
    running = processes.start(*hanging_mount.inside, f"--wdns={tmp_path}", *command)
    wait_until(lambda: stuck_helpers(running.pid), "the command to meet the mount")
    running.terminate()
    assert running.wait(timeout=PROMPTLY_SECONDS) == 128 + signal.SIGTERM


def test_a_thread_whose_stack_lies_under_a_file(usetop, hanging_mount, processes, tmp_path):
    (tmp_path / "served/data").write_bytes(bytes(1 << 16))
    source = """#include <fcntl.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <sys/mman.h>
        #include <unistd.h>
        void *rest(void *unused) { puts("running"); fflush(stdout); pause(); return unused; }
        int main(int count, char **words) {
            char *stack = mmap(0, 2 << 16, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            mmap(stack + (1 << 16), 1 << 16, 1, MAP_PRIVATE | MAP_FIXED, open(words[1], 0), 0);
            pthread_attr_t attributes; pthread_t thread;
            pthread_attr_init(&attributes); pthread_attr_setstack(&attributes, stack, 1 << 16);
            pthread_create(&thread, &attributes, rest, 0); pthread_join(thread, 0);
        }"""
    program = build(tmp_path / "resting", source)
    process = start_running(processes, hanging_mount, program, hanging_mount.path / "data")
    hanging_mount.hang("answers nothing")
    running = attached.start(usetop, processes, "waits", "-t", 0.2, "-p", process.pid)
    assert any("rest" in row["stack"] for row in attached.result_of(running)["wait"])


@pytest.mark.parametrize("key", ["F", "B"])
def test_the_dashboard_still_quits(usetop, terminal, hanging_mount, target, key):
    command = usetop.command("-d", 0.2, "-p", target.pid)
    screen = terminal(*hanging_mount.inside, *command, columns=200)
    screen.wait_for("busy")
    hanging_mount.hang("answers nothing")
    screen.press("Down", key)
    screen.wait_for("did not answer")
    started = time.monotonic()
    screen.press("Escape")
    screen.wait_for_absence("did not answer")
    screen.press("q")
    assert screen.wait_for_exit() == 0 and time.monotonic() - started < PROMPTLY_SECONDS
