"""usetop latency on a program whose events are known."""

import math
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from faults.lab import Lab
from support import attached, probes, strict_json
from support.latency import WORK, counts, touches_target_alone
from support.processes import environment, read_line
from support.waiting import wait_until


@pytest.fixture(scope="module")
def tracer(usetop):
    return probes.require_bpf(usetop)


@pytest.fixture
def marked(program):
    return program("marked")


@pytest.fixture
def timed(tracer, marked):
    """timed("burst 5", ARGUMENTS...) is the result for that scene."""
    return lambda scene, *arguments: probes.result_of(
        tracer, "latency", *arguments, "--", marked, *scene.split()
    )


def start_waiting(processes, *command):
    process = processes.start(*command, "wait", stdin=subprocess.PIPE)
    assert read_line(process) == "ready"
    return process


def test_both_peaks_with_exact_counts(tracer, marked):
    run = tracer.run("latency", "--format", "json", *WORK, "--", marked, "peaks", 10)
    (result,) = strict_json.parse_lines(run.stderr)
    assert counts(result) == (60, 0, 0)
    rows = {row["name"]: row for row in result["latency"]}
    assert (rows["marked"]["count"], rows["slow"]["count"]) == (50, 10)
    assert rows["marked"]["tid"] == rows["marked"]["pid"] == rows["slow"]["pid"]

    # The program's own clock brackets every event, however late a busy machine wakes it.
    events = [line.split() for line in run.stdout.splitlines()]
    for row, kind in ((rows["marked"], "quick"), (rows["slow"], "slow")):
        inner, outer = (
            sorted(float(event[column]) / 1000 for event in events if event[0] == kind)
            for column in (1, 2)
        )
        for field, share in (("min", 0.001), ("p50", 0.5), ("p99", 0.99), ("max", 1)):
            rank = math.ceil(share * len(inner)) - 1
            slack = 0.032 if field.startswith("p") else 0.0001
            assert inner[rank] * (1 - slack) <= row[f"{field}_seconds"] <= outer[rank] * (1 + slack)
        assert sum(inner) * 0.9999 <= row["mean_seconds"] * row["count"] <= sum(outer) * 1.0001
        for bucket in row["histogram"]:
            low, high = bucket["from_seconds"], bucket["to_seconds"]
            assert high == pytest.approx(2 * low)
            spans = list(zip(inner, outer))
            surely = sum(low <= least and most < high for least, most in spans)
            possibly = sum(low <= most and least < high for least, most in spans)
            assert surely <= bucket["count"] <= possibly
    assert sum(bucket["count"] for bucket in result["latency_total"]["histogram"]) == 60


@pytest.mark.parametrize("options, histograms", [([], 1), (["-H"], 2)])
def test_text_has_the_figures_and_the_bars(tracer, marked, options, histograms):
    text = tracer.run("latency", *options, *WORK, "--", marked, "peaks", 1).stderr
    assert re.search(r"^6 events: min \S+ ms, mean .* median .* p99 .* max ", text, re.MULTILINE)
    assert re.search(r"TID +COUNT +MIN +MEAN +P50 +P99 +MAX +TOTAL +NAME", text)
    bars = re.findall(r"^ *\S+s - \S+s +(\d+) +([\d.]+)%  #+$", text, re.MULTILINE)
    assert sum(int(count) for count, _ in bars) == 6
    assert sum(float(share) for _, share in bars) == pytest.approx(100 * histograms, abs=1)


def test_the_slowest_show_their_text_as_it_was_at_the_start(timed):
    result = timed("peaks 2", "marked:work-start", "work-done", "--text", "arg2", "--slowest", 12)
    slowest = result["slow_event"]
    assert sorted(event["text"] for event in slowest) == ["quick"] * 10 + ["slow"] * 2
    durations = [event["duration_seconds"] for event in slowest]
    assert durations == sorted(durations, reverse=True)
    assert sum(durations) == pytest.approx(result["latency_total"]["total_seconds"], rel=1e-4)


def test_a_burst_loses_nothing(timed):
    result = timed("burst 50000", *WORK, "--text", 2, "--slowest", 100)
    assert counts(result) == (50000, 0, 0)
    assert len(result["slow_event"]) == 100
    assert result["slow_event"][0]["duration_seconds"] == result["latency_total"]["max_seconds"]


def test_a_text_with_a_length(timed):
    result = timed("burst 5", *WORK, "--text", "2:1")
    assert {event["text"] for event in result["slow_event"]} == {None, "b", "bu", "bur", "burs"}


def test_a_start_without_an_end_is_counted_and_spoils_no_later_event(timed):
    result = timed("abandoned 40", *WORK)
    assert counts(result) == (1, 40, 1)
    assert result["latency_total"]["max_seconds"] < 0.2


def test_abandoned_starts_make_room(timed):
    result = timed(f"abandoned {40000 + 256 * os.cpu_count()}", *WORK, "--match", 1)
    assert counts(result) == (1, 40000 + 256 * os.cpu_count(), 2)
    assert "drops the oldest" in probes.notes(result)


def test_threads_beyond_the_table_stay_in_the_total(timed):
    result = timed("threads 8200", *WORK)
    assert counts(result) == (8200, 0, 0)
    assert len(result["latency"]) <= 8192 + os.cpu_count()
    assert f"no room for {8200 - len(result['latency'])} events" in probes.notes(result)


def test_matching_by_argument(timed):
    result = timed("overlap", *WORK, "--match", 1, "--text", 2)
    assert counts(result) == (2, 1, 1)
    assert [event["text"] for event in result["slow_event"]] == ["long", "short"]
    assert counts(timed("overlap", *WORK, "--match", "1:1", "--any-thread")) == (3, 0, 0)
    assert counts(timed("overlap", *WORK, "--match", "1,2")) == (0, 3, 3)


def test_from_one_firing_to_the_next(timed):
    assert counts(timed("burst 10", "work__start", "work__start")) == (9, 1, 1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's forms of address")
def test_markers_with_indexed_and_symbolic_arguments(tracer, timed, marked):
    awkward = ("awkward__start", "work__done")
    assert counts(timed("awkward", *awkward)) == (4, 0, 0)
    assert counts(timed("awkward", *awkward, "--match", 1)) == (4, 0, 0)
    assert "numbers(%rip)" in tracer.error("latency", *awkward, "--match", 2, "--", marked)


@pytest.mark.parametrize("options, events", [([], 15), (["--no-children"], 5)])
def test_later_forks_count_and_strangers_do_not(tracer, marked, processes, options, events):
    target = start_waiting(processes, marked, "family", 5)
    probe = attached.start(tracer, processes, "latency", "-p", target.pid, *WORK, *options)
    assert processes.start(marked, "family", 7).wait() == 0
    target.stdin.close()
    result = attached.result_of(probe)
    assert counts(result) == (events, 0, 0)
    assert len({row["pid"] for row in result["latency"]}) == events // 5


@pytest.mark.needs_command("unshare")
def test_a_child_in_a_container_whose_file_is_not_ours(tracer, marked, processes, tmp_path):
    script = f'mount -t tmpfs none {tmp_path} && cp {marked} {tmp_path} && {tmp_path}/marked "$@"'
    unshare = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", script, "sh"]
    target = start_waiting(processes, *unshare, "family", 5)
    assert f"{tmp_path}/marked\n  marked:" in tracer.text("markers", target.pid)
    probe = attached.start(tracer, processes, "latency", "-p", target.pid, *WORK)
    target.stdin.close()
    assert counts(attached.result_of(probe)) == (15, 0, 0)


@pytest.mark.needs_command("unshare")
def test_from_inside_a_pid_namespace(tracer, marked):
    command = tracer.command("latency", "--format", "json", *WORK, "--", marked, "family", 5)
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", *command]
    run = subprocess.run(unshare, env=environment(), capture_output=True, text=True, check=True)
    (result,) = strict_json.parse_lines(run.stderr)
    assert counts(result) == (15, 0, 0)
    # usetop's two threads and two helpers have the ids between the command and its child.
    assert sorted(row["tid"] for row in result["latency"]) == [2, 7, 8]


def test_a_semaphore_switches_the_marker_on(timed):
    assert counts(timed("guarded 3", "guarded__start", "work__done")) == (3, 0, 0)


@pytest.mark.skipif(not touches_target_alone(), reason="needs Linux 6.12")
def test_a_bystander_keeps_its_semaphore(tracer, marked, processes):
    target, bystander = (start_waiting(processes, marked, "guarded", 3) for _ in range(2))
    markers = ("guarded__start", "work__done")
    probe = attached.start(tracer, processes, "latency", "-p", target.pid, *markers)
    for process, semaphore in ((bystander, "0"), (target, "1")):
        process.stdin.close()
        assert read_line(process) == semaphore
    assert counts(attached.result_of(probe)) == (3, 0, 0)


def test_relatives_that_share_a_cpu_and_exit_lose_nothing(tracer, marked):
    script = f"for each in 1 2 3 4 5 6; do {marked} family 300 & done; wait"
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script]
    result = probes.result_of(tracer, "latency", *WORK, "--file", marked, "--", *pinned)
    assert counts(result) == (6 * 3 * 300, 0, 0)


@pytest.mark.needs_command("setpriv")
def test_a_descendant_that_gains_privileges(tracer, marked, public_path):
    if os.statvfs(public_path).f_flag & os.ST_NOSUID:
        pytest.skip("needs a folder in which programs can gain privileges")
    copy = shutil.copy(marked, public_path)
    os.chown(copy, 65533, -1)
    os.chmod(copy, 0o4755)
    script = f"(sleep 0.5; echo) | setpriv --reuid 65534 {copy} burst 5 wait"
    result = probes.result_of(tracer, "latency", *WORK, "--file", copy, "--", "sh", "-c", script)
    assert counts(result) == (5, 0, 0)


def defined_uprobes():
    script = "mount -t tracefs none /sys/kernel/tracing; cat /sys/kernel/tracing/uprobe_events"
    listing = subprocess.run(["unshare", "--mount", "sh", "-c", script], capture_output=True)
    return set(re.findall(rb"usetop_\d+", listing.stdout))


@pytest.mark.needs_command("bpftool")
def test_nothing_stays_attached_after_kill_9(tracer, marked, processes):
    target = start_waiting(processes, marked, "guarded", 3)
    markers = ("guarded__start", "work__done")
    before = defined_uprobes()
    probe = attached.start(tracer, processes, "latency", "-p", target.pid, *markers)
    own = defined_uprobes() - before
    details = [
        Path(f"/proc/{probe.pid}/fdinfo/{number}").read_text()
        for number in attached.descriptors(probe.pid)
    ]
    programs = set(re.findall(r"prog_id:\s*(\d+)", "".join(details)))
    assert len(programs) == 4 and own
    probe.kill()
    probe.wait()

    def is_loaded(number):
        show = ["bpftool", "prog", "show", "id", number]
        return subprocess.run(show, env=environment(), capture_output=True).returncode == 0

    wait_until(lambda: not any(map(is_loaded, programs)), "the programs to go")
    wait_until(lambda: not own & defined_uprobes(), "the uprobes to go")
    target.stdin.close()
    assert read_line(target) == "0"


def test_a_marker_that_never_fired(timed):
    result = timed("burst 3", "guarded__start", "work__done")
    assert (counts(result), probes.notes(result)) == ((0, 0, 3), "guarded__start never fired.")
    assert result["latency_total"]["p50_seconds"] is None


def test_a_function_that_recurses_and_is_jumped_out_of(timed):
    result = timed("calls 30", "--function", "descend", "--text", 1, "--slowest", 30)
    assert counts(result) == (30, 1, 0)
    assert {event["text"] for event in result["slow_event"]} == {"returns"}
    assert result["latency_total"]["min_seconds"] >= 0.001
    assert result["latency_total"]["max_seconds"] >= 0.030


@pytest.mark.needs_command("gcc")
def test_a_function_of_a_library(tracer, tmp_path):
    probes.build(tmp_path / "libown.so", "void own(void) {}", "-shared", "-fPIC")
    source = "void own(void); int main(void) { own(); own(); }"
    caller = probes.build(tmp_path / "a", source, f"-L{tmp_path}", "-lown", "-Wl,-rpath,$ORIGIN")
    result = probes.result_of(tracer, "latency", "--function", "own", "--", caller)
    assert counts(result) == (2, 0, 0)


def test_no_throw_is_still_accepted(timed):
    assert counts(timed("calls 1", "--function", "descend", "--no-throw")) == (1, 1, 0)


@pytest.mark.needs_command("gcc")
def test_a_go_program_without_a_register_for_its_goroutine_is_left_alone(tracer, tmp_path):
    source = '__attribute__((section(".go.buildinfo"))) int info = 1; int main(void) {}'
    command = probes.build(tmp_path / "a", source)
    assert "Go program" in tracer.error("latency", "--function", "main", "--", command)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["work_strat", "work__done"], "'work_strat'; the nearest are work__start, work__done"),
        (["other:work__start", "work__done"], "the nearest are marked:work__start"),
        ([*WORK, "--match", 3], "work__start has no argument 3"),
        (["--function", "decsend"], "unknown function 'decsend'; the nearest are descend"),
        (["--function", "strlen", "--no-children"], "one of several versions"),
    ],
)
def test_what_cannot_be_timed(tracer, marked, arguments, cause):
    assert cause in tracer.error("latency", *arguments, "--", marked)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "name one thing"),
        (["start"], "name one thing"),
        (["--disk", *WORK], "name one thing"),
        ([*WORK], "name a target"),
        (["--disk", "--text", 1], "only for markers and functions"),
        ([*WORK, "--any-thread"], "needs --match"),
        ([*WORK, "--match", "1,2,3,4"], "at most 3"),
        ([*WORK, "--text", "0"], "from 1 to 12"),
    ],
)
def test_wrong_command_lines(usetop, arguments, cause):
    assert cause in usetop.error("latency", *arguments)


def test_without_privileges(unprivileged_usetop):
    assert re.search("needs (root|libbpf)", unprivileged_usetop.error("latency", "--run-queue"))


def test_the_run_queue_agrees_with_the_scheduler(tracer, processes):
    """The victim is born after the probe's start, so the two count the same turns."""
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c"]
    work = "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; echo $$; read end"
    script = f"echo; read go; sh -c '{work}'; true"
    parent = processes.start(*pinned, script, stdin=subprocess.PIPE)
    read_line(parent)
    probe = attached.start(tracer, processes, "latency", "-p", parent.pid, "--run-queue")
    processes.start(*pinned, "while :; do :; done")
    os.write(parent.stdin.fileno(), b"\n")
    victim = Path("/proc", read_line(parent))

    # Its state changes before it has left the CPU, and this file only afterwards.
    wait_until(lambda: (victim / "wchan").read_text() != "0", "the victim to sleep")
    nanoseconds, turns = map(int, (victim / "schedstat").read_text().split()[1:])
    probe.terminate()
    result = attached.result_of(probe)
    (row,) = [row for row in result["latency"] if row["tid"] == int(victim.name)]
    assert (row["count"], result["latency_total"]["lost_events"]) == (turns, 0)
    assert row["total_seconds"] == pytest.approx(nanoseconds / 1e9, rel=0.1)


@pytest.mark.needs_command("losetup")
def test_disk_requests(tracer, tmp_path):
    with Lab(tmp_path, None) as lab:
        device = lab.loop_device(4)
        read = ["dd", f"if={device}", "of=/dev/null", "iflag=direct", "bs=8k", "count=25"]
        arguments = ["latency", "--disk", "--slowest", 100, "--", *read, "status=none"]
        result = probes.result_of(tracer, *arguments)
    (row,) = [row for row in result["latency"] if row["name"] == device.name]
    # Some kernels do not report every completion, and usetop must then say so.
    total = result["latency_total"]
    unreported = total["lost_events"] + total["unmatched_starts"]
    assert 20 < 25 - unreported <= row["count"] <= 25 and row["tid"] is None
    texts = {event["text"] for event in result["slow_event"] if event["name"] == device.name}
    assert texts == {"read 8.0 KiB"}
