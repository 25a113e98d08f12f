"""Floors that rise toward a ceiling, from sysroots, each beside a twin that is harmless."""

import re

import pytest

from support.fake_findings import alarms, culprits, findings_over, set_cgroup
from support.fake_machine import sysroot_arguments

KIB = 1 << 10
MIB = 1 << 20


def findings_by_step(usetop, machine, each_step, steps, seconds, *command):
    roots = []
    for step in range(steps):
        each_step(step)
        roots.append(machine.snapshot())
        machine.advance(seconds)
    samples = usetop.json(*command, "--format", "json", "--tables", "finding",
                          *sysroot_arguments(*roots), status=None)
    return [sample["finding"] for sample in samples]


@pytest.mark.parametrize("room_mebibytes, severity", [(57, "warning"), (500, "note"), (9000, None)])
def test_a_slow_leak_is_judged_by_the_time_left(usetop, machine, room_mebibytes, severity):
    leaker = machine.add_process(200, "leaker", cgroup="/app", start_ticks=99_900)

    def each_second(second):
        leaker.res_bytes = 8 * MIB + 300 * KIB * second
        set_cgroup(machine, "app", second, memory_max=(8 + room_mebibytes) * MIB,
                   memory_stat=f"anon {leaker.res_bytes}")

    found = findings_over(usetop, machine, each_second, 15)
    assert [(each["id"], each["severity"], culprits(each)) for each in found] == [
        ("memory.growth", severity, ["leaker"])] * bool(severity)
    assert [(each["action"], each["action_pid"]) for each in found] == [("leaks", 200)] * len(found)
    assert severity != "warning" or re.search(r"(29\d|30\d) KiB/s .* in 3 min", found[0]["summary"])


def test_a_leak_that_goes_to_swap(usetop, machine):
    leaker = machine.add_process(200, "leaker", cgroup="/app", res_bytes=100 * MIB)

    def each_second(second):
        leaker.swap_bytes = (20 + 4 * second) * MIB
        machine.meminfo["SwapFree"] = 2048 * KIB - leaker.swap_bytes // KIB
        set_cgroup(machine, "app", second, memory_max=200 * MIB, memory_stat=f"anon {170 * MIB}")

    (finding,) = findings_over(usetop, machine, each_second, 12)
    assert culprits(finding) == ["leaker"] and finding["severity"] == "warning"
    assert "4.0 MiB/s" in finding["summary"] and "68 MiB of it has gone" in finding["summary"]


def test_pages_that_only_move_to_swap_and_back_are_no_growth(usetop, machine):
    process = machine.add_process(200, "waking")

    def each_second(second):
        process.res_bytes, process.swap_bytes = (50 + 8 * second) * MIB, (200 - 8 * second) * MIB
        machine.meminfo["SwapFree"] = 2048 * KIB - process.swap_bytes // KIB

    assert findings_over(usetop, machine, each_second, 12) == []


@pytest.mark.parametrize("tooth_seconds, seconds", [(6, 1), (120, 10)])
def test_a_first_tooth_is_taken_back_however_steep(usetop, machine, tooth_seconds, seconds):
    process = machine.add_process(200, "collected", cgroup="/app")

    def each_step(step):
        process.res_bytes = (200 + 600 * (step * seconds % tooth_seconds) // tooth_seconds) * MIB
        set_cgroup(machine, "app", step, memory_max=1000 * MIB,
                   memory_stat=f"anon {process.res_bytes}")

    steps = 2 * tooth_seconds // seconds + 3
    assert findings_by_step(usetop, machine, each_step, steps, seconds, "check") == [[]]


def test_growth_is_called_steady_only_once_it_has_lasted(usetop, machine):
    leaker = machine.add_process(200, "leaker")

    def each_step(step):
        leaker.res_bytes = (100 + 5 * step) * MIB

    samples = findings_by_step(usetop, machine, each_step, 16, 5, "-b")
    assert "has grown by 1.0 MiB/s for 20 s." in samples[3][0]["summary"]
    assert "grows steadily, by 1.0 MiB/s." in samples[-1][0]["summary"]


def test_a_sawtooth_on_a_leak_leaves_its_rate_alone(usetop, machine):
    leaker = machine.add_process(200, "leaker")

    def each_step(step):
        leaker.res_bytes = (100 + 4 * step + 12 * (step % 8)) * MIB

    samples = findings_by_step(usetop, machine, each_step, 40, 2, "-b")
    rates = [float(re.search(r"by ([\d.]+) MiB/s", each["summary"])[1])
             for findings in samples[22:] for each in findings]
    assert len(rates) >= 12 and max(rates) <= 2.2 and min(rates) >= 1.8


@pytest.mark.parametrize("part, words", [("shmem", "is tmpfs"), ("sock", "is the kernel's")])
def test_a_cgroup_grows_by_what_no_process_has(usetop, machine, part, words):
    machine.add_process(200, "largest", cgroup="/app", res_bytes=300 * MIB)

    def each_second(second):
        set_cgroup(machine, "app", second, memory_max=600 * MIB,
                   memory_stat=f"anon {300 * MIB}\n{part} {(50 + 2 * second) * MIB}")

    (finding,) = findings_over(usetop, machine, each_second, 12)
    assert alarms([finding]) == [("memory.growth", "warning", "/app")]
    assert words in finding["summary"] and culprits(finding) == []


def test_the_kernel_grows(usetop, machine):
    machine.meminfo.grow(Slab=2 * KIB, MemAvailable=-2 * KIB)
    (finding,) = findings_over(usetop, machine, seconds=12)
    assert (finding["id"], finding["subject"], culprits(finding)) == ("memory.growth", "kernel", [])


@pytest.mark.parametrize("limit, plateau, severity", [
    (1024, 99, "warning"), (1 << 20, 99, "note"), (1024, 6, None),
])
def test_descriptors(usetop, machine, limit, plateau, severity):
    machine.add_process(200, "server")
    machine.files["proc/200/limits"] = f"Max open files {limit} {limit} files\n"

    def each_second(second):
        machine.files.update({f"proc/200/fd/{number}": ""
                              for number in range(10 + 6 * min(second, plateau))})

    found = findings_over(usetop, machine, each_second, 12)
    assert [(each["id"], each["severity"], culprits(each)) for each in found] == [
        ("limit.growth", severity, ["server"])] * bool(severity)


@pytest.mark.parametrize("leaks_threads", [True, False])
def test_tasks_near_a_pids_limit(usetop, machine, leaks_threads):
    machine.add_process(100, "pool", cgroup="/app", threads=30)
    machine.add_process(200, "leaker", cgroup="/app")

    def each_second(second):
        if leaks_threads:
            machine.add_process(200, "leaker", cgroup="/app", start_ticks=100, threads=1 + second)
        elif second > 0:
            machine.add_process(200 + second, "child", cgroup="/app", ppid=200)
        set_cgroup(machine, "app", second, pids_max=200, pids_current=31 + second)

    (finding,) = findings_over(usetop, machine, each_second, 14)
    assert (finding["id"], finding["severity"]) == ("limit.growth", "warning")
    assert culprits(finding) == ["leaker"]


@pytest.mark.parametrize("pool, first, steps, expected", [
    (130, 20, 4, (["leaker"], "measured")),
    (130, 20, 18, (["leaker"], "measured")),  # The rise has dropped out of sight.
    (130, 70, 3, ([], "inferred")),
    (140, 60, 3, (["pool"], "inferred")),
    (190, 4, 3, (["pool"], "measured")),
])
def test_a_pids_limit_is_blamed_on_who_adds_tasks(usetop, machine, pool, first, steps, expected):
    machine.add_process(1000, "pool", cgroup="/app", threads=pool).only_files = ("stat", "cgroup")

    def each_step(step):
        threads = min(first + 20 * step, 200 - pool)
        leaker = machine.add_process(2000, "leaker", cgroup="/app", start_ticks=100,
                                     threads=threads)
        leaker.only_files = ("stat", "cgroup")
        set_cgroup(machine, "app", step, pids_max=200, pids_current=pool + threads)

    found = findings_by_step(usetop, machine, each_step, steps, 5, "-b")[-1]
    (finding,) = [each for each in found if each["id"] == "limit.pids"]
    assert (culprits(finding), finding["basis"]) == expected
