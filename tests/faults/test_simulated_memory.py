"""Shortage, paging, growth and OOM kills from sysroots, each beside a harmless twin."""

import re

import pytest

from support.fake_findings import alarms, culprits, findings_over, roots_over, set_cgroup
from support.fake_machine import BOOT_TIME, sysroot_arguments

MIB = 1 << 20
GIB = 1 << 30
PAGES_PER_MIB = 256


def set_memory(machine, **mebibytes):
    machine.meminfo.update({name: size * 1024 for name, size in mebibytes.items()})


def without_pressure(machine):
    machine.files.update({f"proc/pressure/{name}": None for name in ("cpu", "io", "memory")})


@pytest.mark.parametrize("available, expected", [
    (1500, []), (150, [("memory.low", "warning", "memory")]),
])
def test_memory_is_judged_outside_the_huge_pages(usetop, machine, available, expected):
    set_memory(machine, MemTotal=65536, Hugetlb=63488, MemFree=100, MemAvailable=available)
    assert alarms(findings_over(usetop, machine)) == expected


@pytest.mark.parametrize("stat, is_low", [
    (f"shmem {800 * MIB}\nfile {800 * MIB}", True),
    (f"file {800 * MIB}\nactive_file 0\ninactive_file {MIB}\nunevictable {799 * MIB}", True),
    (f"sock {500 * MIB}\nslab_unreclaimable {300 * MIB}", True),
    (f"shmem 0\nfile {800 * MIB}\nactive_file {700 * MIB}\ninactive_file {100 * MIB}", False),
    (f"slab_reclaimable {800 * MIB}", False),
], ids=["tmpfs", "locked", "kernel", "cache", "dentries"])
def test_what_cannot_be_dropped_fills_a_cgroup(usetop, machine, stat, is_low):
    machine.add_process(200, "bystander", cgroup="/app", res_bytes=170 * MIB)
    set_cgroup(machine, "app", 0, memory_max=1000 * MIB, memory_current=970 * MIB,
               memory_stat=f"anon {170 * MIB}\n{stat}")
    findings = findings_over(usetop, machine)
    assert alarms(findings) == [("memory.low", "warning", "/app")] * is_low
    assert not any(map(culprits, findings))


@pytest.mark.parametrize("available, mebibytes_per_s, warns", [
    (40960, 1.2, False), (40960, 10, False), (40960, 80, True), (8000, 1.2, True),
])
def test_refaults_without_pressure_files(usetop, machine, available, mebibytes_per_s, warns):
    without_pressure(machine)
    set_memory(machine, MemTotal=65536, MemFree=300, MemAvailable=available)
    machine.vmstat.grow(workingset_refault_file=mebibytes_per_s * PAGES_PER_MIB, pgscan_kswapd=9000)
    expected = [("memory.thrashing", "warning", "memory")] * warns
    assert alarms(findings_over(usetop, machine)) == expected


@pytest.mark.parametrize("available, warns", [(40960, False), (8000, True)])
def test_refaults_that_stall_nobody_need_a_shortage(usetop, machine, available, warns):
    set_memory(machine, MemTotal=65536, MemFree=300, MemAvailable=available)
    machine.vmstat.grow(workingset_refault_file=20 * PAGES_PER_MIB, pgscan_kswapd=9000)
    expected = [("memory.thrashing", "warning", "memory")] * warns
    assert alarms(findings_over(usetop, machine)) == expected


def crowded(usetop, machine, stat, each_second=None, seconds=3, **files):
    """The findings about a cgroup of 1000 MiB. stat(second) gives its figures in MiB."""
    def set_files(second):
        if each_second:
            each_second(second)
        text = "\n".join(f"{name} {round(size * MIB)}" for name, size in stat(second).items())
        set_cgroup(machine, "app", second, memory_max=1000 * MIB, memory_current=990 * MIB,
                   memory_stat=text, **{name: file(second) for name, file in files.items()})

    return findings_over(usetop, machine, set_files, seconds)


def one(findings, wanted):
    (finding,) = [each for each in findings if each["id"] == wanted]
    return finding


@pytest.mark.parametrize("anon, shmem, expected", [
    (900, 50, ["largest"]), (520, 430, []), (300, 650, []),
])
def test_tmpfs_that_rivals_the_largest_process_spares_it(usetop, machine, anon, shmem, expected):
    machine.add_process(200, "largest", cgroup="/app", res_bytes=anon * MIB)
    found = crowded(usetop, machine, lambda _: dict(anon=anon, shmem=shmem))
    assert culprits(one(found, "memory.low")) == expected


def test_mapped_files_that_can_be_dropped_make_no_culprit(usetop, machine):
    set_memory(machine, MemFree=100, MemAvailable=400)
    machine.add_process(200, "hog", res_bytes=6000 * MIB)
    machine.add_process(300, "mapper", res_bytes=7000 * MIB, shared_bytes=6990 * MIB)
    assert culprits(findings_over(usetop, machine)[0]) == ["hog"]


@pytest.mark.parametrize("mebibytes_per_s", [1, 70])
def test_the_one_that_grows_is_named_and_not_the_largest(usetop, machine, mebibytes_per_s):
    machine.add_process(200, "database", cgroup="/app", res_bytes=720 * MIB)
    leaker = machine.add_process(300, "leaker", cgroup="/app")

    def size(second):
        return 250 - mebibytes_per_s * (3 - second)

    def each_second(second):
        leaker.res_bytes = size(second) * MIB

    found = crowded(usetop, machine, lambda second: dict(anon=720 + size(second)), each_second)
    assert culprits([each for each in found if each["id"] == "memory.low"][-1]) == ["leaker"]


@pytest.mark.parametrize("meminfo, words", [
    (dict(Slab=5200, SReclaimable=200), "is the kernel's"),
    (dict(Hugetlb=5000, HugePages_Total=2500 / 1024, HugePages_Free=2500 / 1024), "nobody uses"),
    (dict(Shmem=5000), "is tmpfs or shared memory"),
    ({}, "No process's size explains"),
])
def test_memory_that_no_process_has(usetop, machine, meminfo, words):
    set_memory(machine, MemFree=50, MemAvailable=100)
    machine.meminfo.update({name: round(size * 1024) for name, size in meminfo.items()})
    machine.add_process(200, "largest", res_bytes=2000 * MIB)
    finding = one(findings_over(usetop, machine), "memory.low")
    assert words in finding["summary"] and culprits(finding) == []


@pytest.mark.parametrize("start_seconds, expected", [(5, ["spooler"]), (900, [])])
def test_a_segment_is_put_down_to_its_creator(usetop, machine, start_seconds, expected):
    """The process that has the id now may have started after the segment was made."""
    set_memory(machine, MemFree=50, MemAvailable=300, Shmem=5000)
    machine.add_process(200, "largest", res_bytes=2000 * MIB)
    machine.add_process(300, "spooler", start_ticks=start_seconds * 100)
    machine.files["proc/sysvipc/shm"] = (
        f"key shmid\n-7 32768 600 {5000 * MIB} 300 300 0 0 0 0 0 0 0 {BOOT_TIME + 10} "
        f"{5000 * MIB} 0\n")
    finding = one(findings_over(usetop, machine), "memory.low")
    assert "is in System V segment 32768." in finding["summary"] and culprits(finding) == expected


@pytest.mark.parametrize("anon, shmem, culprit, victim", [
    (20, 0, ["reader"], []), (900, 0, ["hog"], ["reader"]), (100, 800, [], ["reader"]),
])
def test_a_reader_whose_cache_is_squeezed_out_is_a_victim(
    usetop, machine, anon, shmem, culprit, victim
):
    machine.add_process(200, "hog", cgroup="/app", res_bytes=anon * MIB)
    machine.add_process(300, "reader", cgroup="/app").main.io.grow(read_bytes=80 * MIB)
    found = crowded(usetop, machine, lambda second: dict(
        anon=anon, shmem=shmem, workingset_refault_file=80 * PAGES_PER_MIB * second / MIB))
    finding = one(found, "memory.thrashing")
    assert (culprits(finding), victims(finding)) == (culprit, victim)


def victims(finding):
    return [victim["name"] for victim in finding["victims"]]


@pytest.mark.parametrize("counter, stall_pct, severity, words", [
    ("allocstall_normal", 30, "warning", "direct reclaim for 30%"),
    ("compact_stall", 30, "warning", "compaction for 30%"),
    ("allocstall_normal", 8, "note", "direct reclaim"),
    ("allocstall_normal", 1, None, ""), ("pgfree", 30, None, ""),
])
def test_stalls_name_who_allocates(usetop, machine, counter, stall_pct, severity, words):
    machine.vmstat.grow(**{counter: 400})
    machine.pressure["memory"].grow(some=stall_pct * 10_000)
    machine.add_process(200, "largest", res_bytes=1500 * MIB).main.stat.grow(minflt=100)
    machine.add_process(300, "allocator").main.stat.grow(minflt=90_000)
    found = [each for each in findings_over(usetop, machine) if each["id"] == "memory.stalls"]
    assert [(each["severity"], culprits(each), words in each["summary"]) for each in found] == [
        (severity, ["allocator"], True)] * bool(severity)


@pytest.mark.parametrize("has_neighbour", [False, True])
def test_stalls_at_a_limit_warn_sooner_where_another_suffers(usetop, machine, has_neighbour):
    machine.add_process(200, "copy", cgroup="/app").main.io.grow(write_bytes=200 * MIB)
    machine.add_process(300, "service", cgroup="/app").main.stat.grow(minflt=500 * has_neighbour)
    found = crowded(usetop, machine, lambda _: dict(anon=16),
                    memory_events=lambda second: f"max {900 * second}",
                    memory_pressure=lambda second: f"some total={100_000 * second}")
    finding = one(found, "memory.stalls")
    assert (finding["severity"], culprits(finding), victims(finding)) == (
        "warning" if has_neighbour else "note", ["copy"], ["service"] * has_neighbour)


def test_a_long_stall_counts_though_it_hits_the_limit_only_once(usetop, machine):
    machine.add_process(200, "copy", cgroup="/app").main.io.grow(write_bytes=200 * MIB)
    found = crowded(usetop, machine, lambda _: dict(anon=16),
                    memory_events=lambda second: f"max {900 * min(second, 1)}",
                    memory_pressure=lambda second: f"some total={900_000 * max(second - 1, 0)}")
    assert alarms(found) == [("memory.stalls", "warning", "/app")]


@pytest.mark.parametrize("shmem, expected", [(0, ["largest"]), (700, [])])
def test_a_kill_for_tmpfs_is_no_fault_of_the_victim(usetop, machine, shmem, expected):
    kill = ("3,8,1001500000,-;Memory cgroup out of memory: Killed process 300 (largest) "
            f"total-vm:9kB, anon-rss:{(990 - shmem) * 1024}kB, file-rss:0kB\n")

    def each_second(second):
        machine.files["dev/kmsg"] = "4,7,5000000,-;booted\n" + kill * (second >= 2)

    found = crowded(usetop, machine, lambda _: dict(anon=5, shmem=shmem), each_second,
                    memory_events=lambda second: events(int(second >= 2), int(second >= 2)))
    finding = one(found, "memory.oom_kill")
    assert (culprits(finding), victims(finding)) == (expected, ["largest"])


@pytest.mark.parametrize("is_reaped", [True, False])
def test_the_largest_is_killed_for_those_that_grew(usetop, machine, is_reaped):
    largest = machine.add_process(200, "largest", cgroup="/app", res_bytes=500 * MIB)
    grower = machine.add_process(300, "grower", cgroup="/app")

    def each_second(second):
        grower.res_bytes = (10 + 160 * min(second, 2)) * MIB
        if second == 2 and is_reaped:
            del machine.processes[200]
        elif second == 2:
            largest.main.state = "Z"
            largest.main.use_cpu(system_pct=1)
            largest.res_bytes = largest.shared_bytes = 0

    def stat(_):
        return dict(anon=sum(each.res_bytes for each in machine.processes.values()) / MIB)

    found = crowded(usetop, machine, stat, each_second,
                    memory_events=lambda second: events(int(second >= 2), int(second >= 2)))
    assert culprits(one(found, "memory.oom_kill")) == ["grower"]


def test_a_bystander_is_not_listed_behind_a_hog(usetop, machine):
    set_memory(machine, MemFree=100, MemAvailable=400)
    machine.add_process(200, "hog", res_bytes=6000 * MIB)
    machine.add_process(300, "bystander", res_bytes=1000 * MIB)
    assert culprits(findings_over(usetop, machine)[0]) == ["hog"]


@pytest.mark.parametrize("device, mebibytes_per_s, stall_pct, warns", [
    ("zram0", 1.6, 0.15, False), ("zram0", 30, 1, False), ("zram0", 1.6, None, False),
    ("zram0", 30, 12, True), ("sda2", 1.6, 0.15, False), ("sda2", 1.6, None, True),
    ("sda2", 30, 1, True),
])
def test_swapping_warns_when_it_hurts(usetop, machine, device, mebibytes_per_s, stall_pct, warns):
    set_memory(machine, MemFree=200, MemAvailable=1500)
    machine.files["proc/swaps"] = f"Filename Type\n/dev/{device} partition 900000 400000 100\n"
    pages = mebibytes_per_s * PAGES_PER_MIB
    machine.vmstat.grow(pswpin=pages, pswpout=pages, workingset_refault_anon=pages,
                        pgscan_kswapd=4 * pages)
    if stall_pct is None:
        without_pressure(machine)
    else:
        machine.pressure["memory"].grow(some=stall_pct * 10_000)
    expected = [("memory.swapping", "warning", "swap")] * warns
    assert alarms(findings_over(usetop, machine))[:1] == expected


@pytest.mark.parametrize("busy, warns", [("zram0", False), ("sda", True)])
def test_zram_beside_a_swap_file(usetop, machine, busy, warns):
    set_memory(machine, MemFree=200, MemAvailable=1500)
    machine.files["proc/swaps"] = (
        "Filename Type\n/dev/zram0 partition 900000 400000 100\n/swapfile file 900000 256 -2\n")
    machine.add_disk("zram0", 251, 0)
    pages = 30 * PAGES_PER_MIB
    machine.disks[busy].grow(reads=pages, read_sectors=8 * pages, writes=pages,
                             write_sectors=8 * pages)
    machine.vmstat.grow(pswpin=pages, pswpout=pages, workingset_refault_anon=pages,
                        pgscan_kswapd=4 * pages)
    assert bool(alarms(findings_over(usetop, machine))) == warns


@pytest.mark.parametrize("shared, resident, expected", [(6000, 500, []), (64, 6000, ["largest"])])
def test_swapping_is_not_laid_on_a_bystander(usetop, machine, shared, resident, expected):
    set_memory(machine, MemFree=200, MemAvailable=1500, Shmem=shared)
    machine.add_process(200, "largest", res_bytes=resident * MIB)
    machine.vmstat.grow(pswpin=9000, pswpout=9000, pgscan_kswapd=30000)
    [finding] = [each for each in findings_over(usetop, machine) if each["id"] == "memory.swapping"]
    assert culprits(finding)[:1] == expected


def test_a_stalled_cgroup_is_not_hidden_by_one_that_rereads_more(usetop, machine):
    def each_second(second):
        for name, pages, stalled in (("calm", 2000, 0), ("stalled", 400, 300_000)):
            set_cgroup(machine, name, second, memory_max=GIB, memory_current=GIB,
                       memory_stat=f"anon {MIB}\nworkingset_refault_file {pages * second}",
                       memory_pressure=f"some total={stalled * second}")

    assert alarms(findings_over(usetop, machine, each_second)) == [
        ("memory.thrashing", "warning", "/stalled")]


@pytest.mark.parametrize("age_seconds, final_mebibytes, warns", [
    (1, 400, False), (1, 860, True), (600, 400, True),
])
def test_a_program_may_grow_while_it_starts(usetop, machine, age_seconds, final_mebibytes, warns):
    started = (machine.uptime_seconds - age_seconds) * 100
    java = machine.add_process(200, "java", cgroup="/app", start_ticks=round(started))

    def each_second(second):
        java.res_bytes = (final_mebibytes - 100 * (3 - second)) * MIB
        set_cgroup(machine, "app", second, memory_max=GIB, memory_stat=f"anon {java.res_bytes}")

    expected = [("memory.growth", "warning", "java (200)")] * warns
    assert alarms(findings_over(usetop, machine, each_second)) == expected


def events(ooms, kills):
    return f"max {ooms}\noom {ooms}\noom_kill {kills}"


@pytest.mark.parametrize("has_local_file", [True, False])
@pytest.mark.parametrize("at_fault", ["memory", "/pod", "/pod/app"])
def test_a_kill_is_put_down_to_the_limit_that_ran_out(usetop, machine, at_fault, has_local_file):
    def each_second(second):
        killed = int(second >= 2)
        machine.vmstat["oom_kill"] = killed
        for path in ("/pod", "/pod/app"):
            files = {"memory_events": events(killed * at_fault.startswith(path), killed)}
            if has_local_file:
                files["memory_events_local"] = events(killed * (at_fault == path), 0)
            set_cgroup(machine, path[1:], second, memory_max=6 * GIB, memory_current=GIB, **files)

    findings = findings_over(usetop, machine, each_second)
    assert alarms(findings) == [("memory.oom_kill", "critical", at_fault)]
    assert "ended 1 process" in findings[0]["summary"]
    assert ("Raise the limit" in findings[0]["next"]) == (at_fault != "memory")


def test_a_parents_limit_is_not_blamed_once_the_child_is_gone(usetop, machine):
    def each_second(second):
        killed = int(second >= 2)
        set_cgroup(machine, "pods", second, memory_max=6 * GIB,
                   memory_events=events(killed, killed), memory_events_local=events(0, 0))

    assert alarms(findings_over(usetop, machine, each_second)) == [
        ("memory.oom_kill", "critical", "memory")]


@pytest.mark.parametrize("counter, subject", [
    (None, "memory"), ("failcnt", "/app"), ("memsw.failcnt", "/app"),
])
def test_v1_blames_only_a_limit_that_was_hit(usetop, machine, counter, subject):
    machine.files["proc/self/mountinfo"] = "9 1 0:9 / /sys/fs/cgroup/m rw - cgroup c rw,memory\n"

    def each_second(second):
        files = {"limit_in_bytes": 6 * GIB, "usage_in_bytes": GIB + second, "failcnt": 0,
                 "memsw.failcnt": 0, "oom_control": f"oom_kill {int(second >= 2)}",
                 counter or "failcnt": 9 * (second >= 2) * bool(counter)}
        for name, text in files.items():
            machine.files[f"sys/fs/cgroup/m/app/memory.{name}"] = f"{text}\n"

    assert alarms(findings_over(usetop, machine, each_second)) == [
        ("memory.oom_kill", "critical", subject)]


def test_kills_under_two_limits_are_two_findings(usetop, machine):
    def each_second(second):
        machine.vmstat["oom_kill"] = 3 * (second >= 2)
        for name, count in (("a", 1), ("b", 2)):
            kills = count * (second >= 2)
            set_cgroup(machine, name, second, memory_max=GIB, memory_events=events(kills, kills))

    assert [each["summary"] for each in findings_over(usetop, machine, each_second)] == [
        "The OOM killer ended 2 processes in cgroup b.",
        "The OOM killer ended 1 process in cgroup a."]


@pytest.mark.parametrize("victim_mebibytes, culprit", [(100, "hog"), (4000, "victim")])
def test_a_small_victim_is_not_the_culprit(usetop, machine, victim_mebibytes, culprit):
    machine.add_process(200, "hog", res_bytes=3000 * MIB)
    kill = ("3,8,1001500000,-;Out of memory: Killed process 300 (victim) total-vm:9kB, "
            f"anon-rss:{victim_mebibytes * 1024}kB, file-rss:0kB\n")

    def each_second(second):
        machine.files["dev/kmsg"] = "4,7,5000000,-;booted\n" + kill * (second >= 2)

    (finding,) = findings_over(usetop, machine, each_second)
    assert culprits(finding) == [culprit]


def growers(usetop, machine, each_second, seconds, *command):
    """Who is said to grow, in any sample."""
    roots = roots_over(machine, each_second, seconds)
    samples = usetop.json(*command, "--format", "json", "--tables", "finding", *roots, status=None)
    return {culprit for sample in samples for each in sample["finding"]
            if each["id"] == "memory.growth" for culprit in culprits(each)}


@pytest.mark.parametrize("command", ["-b", "check"])
def test_a_leak_is_found_among_processes_that_rise_and_fall(usetop, machine, command):
    leaker = machine.add_process(200, "leaker")
    others = [machine.add_process(300 + number, "cache") for number in range(10)]

    def each_second(second):
        leaker.res_bytes = (50 + 8 * second) * MIB
        for number, other in enumerate(others):
            other.res_bytes = (100 + 20 * ((second + number) % (4 + number % 5))) * MIB

    assert growers(usetop, machine, each_second, 24, command) == {"leaker"}


@pytest.mark.parametrize("command, tooth_seconds", [("-b", 5), ("-b", 9), ("check", 20)])
def test_a_sawtooth_is_no_growth(usetop, machine, command, tooth_seconds):
    process = machine.add_process(200, "collected")

    def each_second(second):
        process.res_bytes = 100 * MIB + 20 * MIB * (second % tooth_seconds) // tooth_seconds

    assert growers(usetop, machine, each_second, 38, command) == set()


def test_touching_shared_buffers_is_no_growth(usetop, machine):
    backend = machine.add_process(200, "postgres")

    def each_second(second):
        backend.shared_bytes = (2 + 30 * second) * MIB
        backend.res_bytes = backend.shared_bytes + 6 * MIB

    assert growers(usetop, machine, each_second, 14, "check") == set()


def growth_by_step(usetop, machine, steps, seconds, **sizes):
    """The findings of each sample. `sizes` gives each process its mebibytes at a step."""
    processes = {name: machine.add_process(200 + index, name) for index, name in enumerate(sizes)}
    roots = []
    for step in range(steps):
        for name, process in processes.items():
            process.res_bytes = sizes[name](step) * MIB
        roots.append(machine.snapshot())
        machine.advance(seconds)
    samples = usetop.samples("--tables", "finding", *sysroot_arguments(*roots))
    return [sample["finding"] for sample in samples]


def test_an_early_peak_hides_no_leak(usetop, machine):
    samples = growth_by_step(usetop, machine, 40, 10,
                             leaker=lambda step: 3000 if step == 1 else 100 + 20 * step,
                             collected=lambda step: 3000 if step == 1 else 100 + 20 * (step % 20))
    assert {each["subject"] for findings in samples for each in findings} == {"leaker (200)"}
    assert samples[-1]


def test_a_leak_under_a_sawtooth_is_one_episode(usetop, machine):
    samples = growth_by_step(usetop, machine, 80, 120,
                             leaker=lambda step: 200 + 2 * step + 40 * (step % 5))
    started = [each["started"] for findings in samples[-20:] for each in findings]
    assert started == started[:1] * 20 != []


def test_a_slow_leak_is_followed_for_hours(usetop, machine):
    leaker = machine.add_process(200, "leaker")
    collected = machine.add_process(300, "collected")
    roots = []
    for step in range(48):
        leaker.res_bytes = (500 + 3 * step + 4 * (step % 3)) * MIB
        collected.res_bytes = (500 + 60 * (step % 3)) * MIB
        roots.append(machine.snapshot())
        machine.advance(300)
    last = usetop.samples("--tables", "finding", *sysroot_arguments(*roots))[-1]
    (finding,) = last["finding"]
    assert re.match(r"leaker \(200\) grows steadily, by (9|1[01])(\.\d)? KiB/s", finding["summary"])
