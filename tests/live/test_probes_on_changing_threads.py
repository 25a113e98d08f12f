"""The probes on a process whose main thread exits, or is replaced by another one's exec."""

import subprocess
from pathlib import Path

import pytest

from support import attached, probes
from support.latency import WORK, counts
from support.processes import read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_command("gcc")

SIDE_EXEC = """#include <pthread.h>
    #include <stdio.h>
    #include <unistd.h>
    void *replace(void *unused) {
        puts("ready"); fflush(stdout); getchar();
        execlp("sh", "sh", "-c", "sleep 0.5; echo done; read end", NULL);
        return unused;
    }
    int main(void) { pthread_t thread; pthread_create(&thread, 0, replace, 0); pause(); }"""

ORPHANED = """#include <pthread.h>
    #include <unistd.h>
    void step(void) { for (volatile int turn = 0; turn < 1000000; turn++) {} }
    void *survivor(void *unused) { for (;;) { step(); usleep(100); } }
    int main(void) { pthread_t other; pthread_create(&other, 0, survivor, 0); pthread_exit(0); }"""


@pytest.fixture(autouse=True)
def _probes_work(usetop):
    probes.require_bpf(probes.require(usetop))


@pytest.fixture
def across_exec(usetop, processes, tmp_path):
    """Gives a probe's result, and the seconds that the scheduler says the thread ran and waited."""

    def run(*command):
        target = processes.start(probes.build(tmp_path / "a", SIDE_EXEC), stdin=subprocess.PIPE)
        read_line(target)
        probe = attached.start(usetop, processes, *command, "-p", target.pid)
        target.stdin.write(b"\n")
        target.stdin.flush()
        assert read_line(target) == "done"
        probe.terminate()
        result = attached.result_of(probe)
        account = Path(f"/proc/{target.pid}/schedstat").read_text().split()
        return result, int(account[0]) / 1e9, int(account[1]) / 1e9

    return run


def test_thieves_after_a_side_thread_calls_exec(across_exec):
    result, ran, _ = across_exec("thieves")
    assert 0 < result["victim"]["on_cpu_seconds"] < ran + 0.1


def test_the_run_queue_after_a_side_thread_calls_exec(across_exec):
    result, _, waited = across_exec("latency", "--run-queue")
    assert 0 < result["latency_total"]["total_seconds"] < waited + 0.4


def without_main_thread(process):
    status = Path(f"/proc/{process.pid}/status")
    wait_until(lambda: "zombie" in status.read_text(), "the main thread to exit")
    return process


@pytest.fixture
def orphaned(usetop, processes, tmp_path):
    """orphaned(COMMAND, ARGUMENTS...) is that probe's result for a process without main thread."""
    target = without_main_thread(processes.start(probes.build(tmp_path / "a", ORPHANED)))
    return lambda *command: probes.result_of(usetop, *command, "-t", 0.3, "-p", target.pid)


def test_a_profile_without_the_main_thread(orphaned):
    assert probes.share(orphaned("profile"), "survivor") > 90


def test_waits_without_the_main_thread(orphaned):
    assert "survivor" in orphaned("waits")["wait"][0]["stack"]


def test_a_function_without_the_main_thread(orphaned):
    assert orphaned("latency", "--function", "step")["latency_total"]["count"] > 0


def test_markers_without_the_main_thread(usetop, processes, program):
    target = processes.start(program("marked"), "orphaned", 5, stdin=subprocess.PIPE)
    assert "marked:work__start" in usetop.text("markers", without_main_thread(target).pid)
    probe = attached.start(usetop, processes, "latency", "-p", target.pid, *WORK)
    target.stdin.close()
    assert counts(attached.result_of(probe)) == (5, 0, 0)
