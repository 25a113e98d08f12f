"""usetop stat on loads whose counts are known."""

import os
import re
import signal
import subprocess

import pytest

from support import attached, probes, users
from support.probes import SPIN, build, notes
from support.processes import read_line
from support.samples import only_row
from support.usetop import Usetop

KNOWN = f"""#include <sys/mman.h>
    #include <sys/wait.h>
    #include <time.h>
    #include <unistd.h>
    int main(void) {{
        if (fork() != 0) return wait(0) < 0;
        long page = sysconf(_SC_PAGESIZE);
        for (int count = 0; count < 5000; count++)
            *(char *)mmap(0, page, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) = 1;
        for (int count = 0; count < 100; count++) usleep(1000);
        {SPIN}
        return 0;
    }}"""


@pytest.fixture(autouse=True, scope="module")
def can_count(usetop):
    probes.require(usetop, "stat")


def stat(usetop, *arguments):
    result = probes.result_of(usetop, "stat", *arguments)
    return result, {row["event"]: row for row in result["counter"]}


def listed(usetop):
    return [line.split()[0] for line in usetop.text("stat", "--list").splitlines()]


def test_the_counts_of_a_command_and_its_child(each_usetop, public_path):
    usetop = probes.require(each_usetop, "stat")
    result, rows = stat(usetop, "--", build(public_path / "known", KNOWN))
    assert 5000 <= rows["page-faults"]["count"] < 5400
    assert 0.28 < result["efficiency"]["cpu_seconds"] < result["interval_seconds"]
    switches = rows["context-switches"]
    if usetop.privileged or probes.paranoia() < 2:
        assert switches["count"] >= 100
    else:
        assert (switches["state"], switches["count"]) == ("not permitted", None)
        assert "perf_event_paranoid" in notes(result)


def test_a_running_process_with_its_threads(usetop, program, processes):
    target = processes.start(program("shares"), 60, 1)
    read_line(target)
    result, rows = stat(usetop, "-p", target.pid, "-t", 0.3, "-e", "task-clock", "-e", "cs, faults")
    assert list(rows) == ["task-clock", "context-switches", "page-faults"]
    assert 5 < result["efficiency"]["cpu_pct"] < 220


@pytest.mark.needs_root
def test_the_whole_machine(usetop):
    result, rows = stat(usetop, "-t", 0.3, "-e", "cpu-clock")
    assert rows["cpu-clock"]["count_per_s"] == pytest.approx(os.cpu_count() * 1e9, rel=0.2)
    assert result["efficiency"]["cpu_pct"] is None


def test_hardware_events_are_counted_or_unknown(usetop, program):
    result, rows = stat(usetop, "--", program("shares"), 0.1)
    columns = usetop.sample("-d", 0.1, "--tables", "cpu", "--fields", "ipc,cache_miss_pct")["cpu"]
    if "cycles" in listed(usetop):
        assert 0.05 < result["efficiency"]["ipc"] < 16
    else:
        assert (rows["cycles"]["state"], rows["cycles"]["count"]) == ("not supported", None)
        assert result["efficiency"]["ipc"] is None
        assert columns[0] == {"ipc": None, "cache_miss_pct": None}
        assert re.search(r"^cycles +not supported$", usetop.run("stat", "--", "true").stderr, re.M)


def test_every_listed_event_can_be_chosen(usetop):
    events = [event for event in listed(usetop) if ":" not in event]
    assert {"task-clock", "page-faults"} <= set(events)
    _, rows = stat(usetop, "-e", ",".join(events[:64]), "--", "true")
    assert list(rows) == events[:64]
    assert "not supported" not in {row["state"] for row in rows.values()}


@pytest.mark.needs_root
@pytest.mark.needs_command("setcap")
def test_a_command_that_gains_privileges_is_unknown(unprivileged_usetop, public_path):
    usetop = probes.require(unprivileged_usetop)
    command = build(public_path / "privileged", "int main(void) { return 0; }")
    probes.run_tool("setcap", "cap_wake_alarm+p", command)
    result, rows = stat(usetop, "--", command)
    assert (rows["page-faults"]["state"], rows["page-faults"]["count"]) == ("not permitted", None)
    assert "gains privileges" in notes(result)
    assert "gains privileges" in notes(probes.result_of(usetop, "profile", "--", command))


def test_a_sleeper_is_said_to_wait(usetop):
    result = usetop.run("stat", "--", "sh", "-c", "sleep 0.2; exit 3", status=3)
    assert "mostly waits" in result.stderr and result.stdout == ""
    assert "usetop waits" in result.stderr and "usetop thieves" in result.stderr


class Mounting(Usetop):
    """usetop in a mount namespace of its own, with that file system in the place of tracefs."""

    def __init__(self, usetop, *mount):
        super().__init__(usetop.binary, usetop.privileged)
        script = f'mount {" ".join(mount)} /sys/kernel/tracing && exec "$@"'
        self.prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
        if subprocess.run([*self.prefix, "true"], capture_output=True).returncode != 0:
            pytest.skip(f"needs to mount {' '.join(mount)}")

    def command(self, *arguments):
        return [*self.prefix, *super().command(*arguments)]


@pytest.mark.needs_command("unshare")
def test_tracepoints_are_listed_and_counted(usetop):
    tracing = Mounting(usetop, "-t", "tracefs", "none")
    assert "sched:sched_process_fork" in listed(tracing)
    events = "sched:sched_process_fork,sched:sched_process_exit"
    _, rows = stat(tracing, "-e", events, "--", "sh", "-c", "(:); (:); (:); :")
    assert rows["sched:sched_process_fork"]["count"] == 3
    assert rows["sched:sched_process_exit"]["count"] == 4
    refusal = tracing.error("stat", "-e", "sched:sched_proces_fork", "--", "true")
    assert "the nearest is 'sched:sched_process_fork'" in refusal


@pytest.mark.needs_command("unshare")
def test_a_tracepoint_without_tracefs(usetop):
    bare = Mounting(usetop, "-t", "tmpfs", "none")
    assert "mount -t tracefs" in bare.error("stat", "-e", "sched:sched_switch", "--", "true")


@pytest.mark.parametrize(
    "events, cause",
    [
        ("cycels", "the nearest is 'cycles'"),
        ("cycles:u", "no modifiers"),
        ("no:such", "tracepoint"),
        (",", "no event"),
        ("x" * 5000, "unknown event"),
        ("cs," * 65, "at most 64"),
    ],
    ids=lambda text: text[:12],
)
def test_bad_events(usetop, events, cause):
    assert cause in usetop.error("stat", "-e", events, "--", "true")


# At SIGUSR1 each thread touches one new page, and then the process exits.
TOUCHERS = """#include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/mman.h>
    #include <unistd.h>
    enum { THREADS = 10000 };
    static pthread_barrier_t ready, go, done;
    static void *touch(void *page) {
        pthread_barrier_wait(&ready);
        pthread_barrier_wait(&go);
        *(char *)page = 1;
        pthread_barrier_wait(&done);
        return page;
    }
    int main(void) {
        long size = sysconf(_SC_PAGESIZE);
        char *pages = mmap(0, THREADS * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, THREADS * size, MADV_NOHUGEPAGE);
        sigset_t awaited = {0};
        sigaddset(&awaited, SIGUSR1);
        sigprocmask(SIG_BLOCK, &awaited, 0);
        pthread_barrier_t *all[] = {&ready, &go, &done};
        for (int index = 0; index < 3; index++) pthread_barrier_init(all[index], 0, THREADS + 1);
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 128 << 10);
        pthread_attr_setguardsize(&small, 0);
        for (int index = 0; index < THREADS; index++)
            if (pthread_create(&(pthread_t){0}, &small, touch, pages + index * size) != 0)
                return puts("no room") < 0;
        pthread_barrier_wait(&ready);
        puts("ready");
        fflush(stdout);
        sigwait(&awaited, &(int){0});
        pthread_barrier_wait(&go);
        pthread_barrier_wait(&done);
        _exit(0);
    }"""


class WithFewDescriptors(Usetop):
    def command(self, *arguments):
        return ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", *super().command(*arguments)]


@pytest.mark.needs_quiet
def test_ten_thousand_threads_with_1024_descriptors(unprivileged_usetop, processes, public_path):
    """Alone, since other tests would have to read all these threads."""
    usetop = WithFewDescriptors(probes.require(unprivileged_usetop, "stat").binary, False)
    touchers = build(public_path / "touchers", TOUCHERS, "-pthread")
    target = processes.start(*users.unprivileged([str(touchers)]))
    if read_line(target) != "ready":
        pytest.skip("needs room for 10,000 threads")
    probe = attached.start(usetop, processes, "stat", "-p", target.pid)
    target.send_signal(signal.SIGUSR1)
    faults = only_row(attached.result_of(probe), "counter", event="page-faults")
    assert 10000 <= faults["count"] < 10500
