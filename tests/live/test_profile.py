"""usetop profile on programs whose shares are known."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import attached, probes, users
from support.probes import SPIN, build, notes, share
from support.processes import read_line
from support.usetop import Usetop
from support.waiting import wait_until


@pytest.fixture(autouse=True, scope="module")
def can_profile(usetop):
    probes.require(usetop)


def profile(usetop, *arguments, **options):
    return probes.result_of(usetop, "profile", *arguments, **options)


def start_running(processes, *command):
    process = processes.start(*command)
    assert read_line(process) == "running"
    return process


def cpu_ticks(process):
    return int(Path(f"/proc/{process.pid}/stat").read_text().rsplit(")")[-1].split()[11])


def let_it_run(process, ticks=20):
    start = cpu_ticks(process)
    wait_until(lambda: cpu_ticks(process) >= start + ticks, "the target to run")


def test_shares_and_whole_stacks_without_frame_pointers(each_usetop, program):
    result = profile(probes.require(each_usetop), "-F", 4999, "--", program("shares"), 2)
    for symbol, known in {"sixty": 60, "thirty": 30, "ten": 10, "forty": 40}.items():
        assert share(result, symbol) == pytest.approx(known, abs=3)
    assert share(result, "forty", "self_pct") < 1
    assert share(result, "main") >= 99
    assert sum(row["self_pct"] for row in result["function"]) == pytest.approx(100, abs=0.01)
    first = result["function"][0]
    assert [first[key] for key in ("symbol", "object", "command", "kind")] == [
        "sixty", "shares", "shares", "user"
    ]


def test_callers_and_callees(usetop, program):
    result = profile(usetop, "--", program("shares"), 0.4)
    (forty,) = [row for row in result["function"] if row["symbol"] == "forty"]
    assert [call["symbol"] for call in forty["callers"]] == ["work"]
    assert [call["symbol"] for call in forty["callees"][:2]] == ["thirty", "ten"]
    assert forty["callees"][0]["total_pct"] == share(result, "thirty")

    text = usetop.run("profile", "--calls", "--top", 2, "--", program("shares"), 0.4).stderr
    assert re.search(r"user +sixty\n +[\d.]+  called by work\n", text)
    assert re.search(r"user +thirty\n +[\d.]+  called by forty\n", text)
    assert "more; --top N shows them" in text


def test_folded_stacks(usetop, program, tmp_path):
    path = tmp_path / "folded"
    usetop.run("profile", "--format=folded", "--output", path, "--", program("shares"), 0.4)
    weights = Counter()
    for line in path.read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        assert stack not in weights
        weights[stack] = int(weight)
    assert re.fullmatch(r"shares;_start;.*;main;work;sixty", weights.most_common(1)[0][0])


def test_new_threads_and_children_count(usetop, program):
    script = f"{program('shares')} 0.5 2 & {program('shares')} 0.5; wait"
    result = profile(usetop, "-H", "--", "sh", "-c", script)
    busy = [row for row in result["sampled_thread"] if row["total_pct"] > 3]
    assert sorted(row["name"] for row in busy) == ["shares", "shares", "worker", "worker"]
    assert len({row["pid"] for row in busy}) == 2
    commands = {row["command"] for row in result["function"] if row["symbol"] == "sixty"}
    assert commands >= {f"{row['name']}/{row['tid']}" for row in busy}


def test_a_pid_includes_the_children_that_it_has(usetop, program, processes):
    parent = start_running(processes, "sh", "-c", f"{program('shares')} 60 1; true")
    result = profile(usetop, "-p", parent.pid, "-t", 0.4)
    assert {row["name"] for row in result["sampled_thread"]} == {"shares", "worker"}
    assert share(result, "work") > 98
    assert result["interval_seconds"] >= 0.4


def test_a_thread_id_means_that_thread_alone(usetop, program, processes):
    target = start_running(processes, program("shares"), 60, 1)
    (tid,) = {int(name) for name in os.listdir(f"/proc/{target.pid}/task")} - {target.pid}
    result = profile(usetop, "-p", tid, "-t", 0.3)
    assert [row["tid"] for row in result["sampled_thread"]] == [tid]


MANY_THREADS = """
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *rest(void *unused) { pause(); return unused; }
int main(void) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (int count = 0; count < 4200; count++) pthread_create(&(pthread_t){0}, &small, rest, 0);
    puts("running");
    fflush(stdout);
    for (;;) {}
}
"""


@pytest.mark.needs_root
def test_thousands_of_threads_take_few_descriptors(usetop, program, processes, tmp_path):
    start_running(processes, program("shares"), 60)
    target = start_running(processes, build(tmp_path / "many", MANY_THREADS, "-pthread"))
    profiler = attached.start(usetop, processes, "profile", "-p", target.pid)
    assert len(os.listdir(f"/proc/{profiler.pid}/fd")) < 20 + 2 * os.cpu_count()
    let_it_run(target)
    profiler.send_signal(signal.SIGINT)
    result = attached.result_of(profiler)
    assert {row["pid"] for row in result["sampled_thread"]} == {target.pid}
    assert share(result, "main") > 95


@pytest.mark.needs_root
def test_the_kernel_stands_on_top_of_its_caller(usetop):
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=8000", "status=none"]
    result = profile(usetop, "--", *copy)
    assert result["profile"]["kernel_pct"] > 80
    assert result["function"][0]["kind"] == "kernel"
    assert share(result, "vfs_read") > 50
    assert share(result, "read") > 50


def test_a_target_that_exits_early_still_gives_its_profile(usetop, program, processes):
    target = start_running(processes, program("shares"), 60)
    profiler = attached.start(usetop, processes, "profile", "-p", target.pid, "-t", 600)
    let_it_run(target)
    target.kill()
    assert share(attached.result_of(profiler), "main") > 95


def test_lost_samples_are_counted(usetop, program, processes):
    target = start_running(processes, program("shares"), 60)
    profiler = attached.start(usetop, processes, "profile", "-p", target.pid, "-F", 5000)
    profiler.send_signal(signal.SIGSTOP)
    let_it_run(target, ticks=50)
    profiler.send_signal(signal.SIGCONT)
    let_it_run(target)
    profiler.send_signal(signal.SIGINT)
    result = attached.result_of(profiler)
    assert result["profile"]["lost_samples"] > 1000
    assert "samples were lost" in notes(result)


def test_cut_stacks_are_counted_and_a_larger_copy_mends_them(usetop, tmp_path):
    source = f"""#include <time.h>
        void deep(void) {{
            volatile char room[30000];
            for (int index = 0; index < 30000; index++) room[index] = 0;
            {SPIN}
        }}
        int main(void) {{ deep(); return 0; }}"""
    target = build(tmp_path / "deep", source)
    result = profile(usetop, "--", target)
    assert share(result, "deep") > 95 and share(result, "main") < 5
    assert result["profile"]["cut_stacks"] > 0.95 * result["profile"]["samples"]
    assert "--stack-bytes" in notes(result)
    assert share(profile(usetop, "--stack-bytes", 40000, "--", target), "main") > 95


def test_stacks_pass_through_signal_handlers_and_recursion(usetop, tmp_path):
    source = f"""#include <signal.h>
        #include <time.h>
        void handler(int number) {{ {SPIN} }}
        int descend(int depth) {{ return depth > 0 ? descend(depth - 1) + 1 : raise(SIGUSR1); }}
        int main(void) {{ signal(SIGUSR1, handler); return descend(50) != 50; }}"""
    result = profile(usetop, "--", build(tmp_path / "handler", source))
    for symbol in ("handler", "descend", "main"):
        assert 95 < share(result, symbol) <= 100


def test_an_idle_target_is_said_to_be_so(usetop, processes):
    target = start_running(processes, "sh", "-c", "echo running; kill -STOP $$")
    wait_until(lambda: " T " in Path(f"/proc/{target.pid}/stat").read_text())
    assert "no samples" in usetop.text("profile", "-p", target.pid, "-t", 0.05)


def test_the_command_keeps_its_streams_and_status(usetop, tmp_path):
    result = usetop.run("profile", "--", "sh", "-c", "cat; exit 7", input=b"kept\n", status=7)
    assert result.stdout == "kept\n"
    assert result.stderr.startswith("CPU profile of sh over ")
    usetop.run("profile", "--", "sh", "-c", "kill -9 $$", status=128 + 9)
    assert "cannot run" in usetop.error("profile", "--", tmp_path / "missing", status=127)
    assert "Permission denied" in usetop.error("profile", "--", "/dev/null", status=126)


def test_the_command_inherits_no_descriptor(usetop):
    assert usetop.text("profile", "--", "ls", "/proc/self/fd").split() == ["0", "1", "2", "3"]


def test_the_command_does_not_run_when_the_report_cannot_be_written(usetop, tmp_path):
    ran = tmp_path / "ran"
    assert "cannot write" in usetop.error("profile", "--output", tmp_path, "--", "touch", ran)
    assert not ran.exists()


def test_a_command_outlasts_the_time_and_gets_sigterm(usetop, processes):
    command = usetop.command("profile", "-t", 0.05, "--", "sleep", 600)
    profiler = processes.start(*command, stderr=subprocess.STDOUT)
    assert read_line(profiler).startswith("CPU profile of sleep")
    assert profiler.poll() is None
    profiler.terminate()
    assert profiler.wait(20) == 128 + signal.SIGTERM


def test_an_ordinary_user_is_told_what_is_missing(unprivileged_usetop, usetop, program, processes):
    if probes.paranoia() != 2 or not usetop.privileged:
        pytest.skip("needs root, and kernel.perf_event_paranoid at 2")
    assert "CAP_PERFMON" in unprivileged_usetop.error("profile", "-t", 0.1)
    roots = start_running(processes, program("shares"), 60)
    assert "another user's" in unprivileged_usetop.error("profile", "-p", roots.pid)
    result = profile(unprivileged_usetop, "--", "true")
    assert result["profile"]["kernel_pct"] is None
    assert "perf_event_paranoid" in notes(result)


@pytest.mark.needs_root
@pytest.mark.needs_command("setcap")
def test_file_capabilities_are_not_used(unprivileged_usetop, program, processes, public_path):
    if probes.paranoia() != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2")
    copy = users.public_copy(unprivileged_usetop.binary, public_path)
    probes.run_tool("setcap", "cap_perfmon,cap_sys_ptrace,cap_dac_read_search+ep", copy)
    capable = Usetop(copy, privileged=False)
    roots = start_running(processes, program("shares"), 60)
    assert "another user's" in capable.error("profile", "-p", roots.pid, "-t", 0.1)
    result = profile(capable, "--", program("shares"), 0.3)
    assert share(result, "main") > 95 and result["profile"]["kernel_pct"] is None


def test_progress_shows_on_a_terminal_until_ctrl_c(usetop, program, processes, terminal):
    target = start_running(processes, program("shares"), 60)
    screen = terminal(*usetop.command("profile", "-p", target.pid, "--top", 3))
    screen.wait_for(re.compile(r"CPU profile: \d+ s, \d{3} samples. Ctrl-C ends it"))
    screen.press("C-c")
    assert "Ctrl-C" not in screen.wait_for("sixty")
    assert screen.wait_for_exit() == 0


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["-p", 2**31 - 1], "there is no process"),
        (["-p", 1, "--", "true"], "not both"),
        (["-p", "1,2"], "one process"),
        (["-t", "soon"], "soon"),
        (["-F", 0], "-F"),
        (["--format", "flame"], "unknown format"),
        (["--"], "a command must follow"),
    ],
)
def test_bad_arguments(usetop, arguments, cause):
    assert cause in usetop.error("profile", *arguments)


def test_batch_mode_does_not_offer_its_tables(usetop):
    assert "unknown table" in usetop.error("-b", "--tables", "function")
