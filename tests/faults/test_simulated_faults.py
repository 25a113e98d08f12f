"""Faults that a test cannot provoke, and their harmless look-alikes, from sysroots."""

import re

import pytest

from support import paths
from support.fake_machine import sysroot_arguments

MIB = 1 << 20
GIB_IN_KIB = 1 << 20


def check(usetop, machine, samples=3):
    roots = machine.sysroots(samples)
    return usetop.json("check", "--format", "json", *roots, status=None)[0]["finding"]


def steal(machine):
    for cpu in machine.cpus:
        cpu.grow(user=70, steal=28)
    machine.stat["procs_running"] = 7


def interrupt_overload(machine):
    machine.cpus[1].grow(irq=20, softirq=65)
    machine.interrupts["25"].grow(cpu1=90_000)


def low_memory(machine):
    machine.meminfo.update(MemAvailable=400 * 1024, MemFree=100 * 1024)
    machine.add_process(200, "hog", res_bytes=6000 * MIB)
    machine.add_process(100, "small")


def swapping(machine):
    low_memory(machine)
    machine.vmstat.grow(pswpin=3000, pswpout=4000)


def swapping_that_saturates_a_disk(machine):
    swapping(machine)
    machine.disks["sda"].grow(writes=50, write_ms=40_000, busy_ms=1000, queue_ms=40_000)


def refaults_beside_free_memory(machine):
    machine.vmstat.grow(workingset_refault_file=20_000, pgscan_kswapd=30_000)
    machine.add_process(200, "hog").main.io.grow(read_bytes=80 * MIB)


def machine_thrashing(machine):
    refaults_beside_free_memory(machine)
    machine.meminfo["MemFree"] = 100 * 1024


def hung_disk(machine):
    machine.disks["sda"].grow(busy_ms=1000)
    machine.disks["sda"]["in_flight"] = 12


def flooded_in_bursts(machine):
    machine.disks["sda"].grow(writes=550, write_ms=8000, busy_ms=650, queue_ms=8000)


def busy_disk(disk):
    disk.grow(writes=500, write_sectors=200_000, write_ms=20_000, busy_ms=1000, queue_ms=20_000)


def saturated_volume(machine):
    busy_disk(machine.disks["sda"])
    busy_disk(machine.add_disk("dm-0", 253, 0))
    machine.links["sys/block/dm-0/slaves/sda"] = "../../sda"
    machine.add_process(200, "hog").main.io.grow(write_bytes=50 * MIB)
    machine.add_process(90, "kworker/u4:1", command=[]).main.io.grow(write_bytes=90 * MIB)


def degraded_array(machine):
    machine.add_disk("md0", 9, 0)
    machine.files["sys/block/md0/md/degraded"] = "1\n"


def saturated_link(machine):
    machine.network.interfaces["eth0"].grow(tx_bytes=121e6, tx_packets=80_000)


def link_errors(machine):
    machine.network.interfaces["eth0"].grow(rx_packets=5000, rx_errors=40, rx_frame=40)


def input_queue_drops(machine):
    machine.network.softnet[0].grow(processed=90_000, dropped=800)


def conntrack_full(machine):
    machine.files["proc/sys/net/netfilter/nf_conntrack_count"] = "65536\n"
    machine.files["proc/sys/net/netfilter/nf_conntrack_max"] = "65536\n"


def files_full(machine):
    machine.files["proc/sys/fs/file-nr"] = "790000\t0\t800000\n"


def pids_full(machine):
    machine.files["proc/sys/kernel/threads-max"] = "42\n"
    machine.add_process(200, "hog", threads=40)


SIMULATED = [
    (steal, "cpu.steal", "warning", "all CPUs", None),
    (interrupt_overload, "irq.overload", "warning", "CPU 1", None),
    (low_memory, "memory.low", "warning", "memory", 200),
    (swapping, "memory.swapping", "warning", "swap", 200),
    (swapping_that_saturates_a_disk, "memory.swapping", "critical", "swap", 200),
    (machine_thrashing, "memory.thrashing", "warning", "memory", 200),
    (hung_disk, "disk.saturated", "critical", "sda", None),
    (flooded_in_bursts, "disk.saturated", "warning", "sda", None),
    (saturated_volume, "disk.saturated", "warning", "dm-0", 200),
    (degraded_array, "disk.errors", "warning", "md0", None),
    (saturated_link, "net.saturated", "warning", "eth0", None),
    (link_errors, "net.errors", "warning", "eth0", None),
    (input_queue_drops, "net.drops", "warning", "input queue", None),
    (conntrack_full, "limit.conntrack", "critical", "nf_conntrack_max", None),
    (files_full, "limit.files", "warning", "fs.file-max", None),
    (pids_full, "limit.pids", "warning", "kernel.pid_max", 200),
]


@pytest.mark.parametrize("samples", [1, 3])
@pytest.mark.parametrize("case", SIMULATED, ids=lambda case: case[0].__name__)
def test_the_fault_comes_first(usetop, machine, case, samples):
    fault, *expected = case
    fault(machine)
    first = check(usetop, machine, samples)[0]
    culprit = first["culprits"][0]["pid"] if first["culprits"] else None
    assert [first["id"], first["severity"], first["subject"], culprit] == expected
    assert first["summary"] and first["evidence"] and first["next"]


def test_a_symptom_names_its_cause(usetop, machine):
    swapping_that_saturates_a_disk(machine)
    causes = {finding["id"]: finding["cause"] for finding in check(usetop, machine)}
    assert causes["disk.saturated"] == "memory.swapping" and causes["memory.swapping"] is None


def test_a_volume_speaks_for_the_disk_below(usetop, machine):
    saturated_volume(machine)
    (finding,) = check(usetop, machine)
    assert [culprit["name"] for culprit in finding["culprits"]] == ["hog"]


@pytest.mark.parametrize("queue_ms, blamed", [(1200, ["hidden"]), (3400, [])])
def test_a_lone_waiter_is_blamed_only_for_a_queue_that_it_explains(usetop, machine, queue_ms,
                                                                   blamed):
    machine.disks["sda"].grow(writes=15, write_sectors=16_000, write_ms=queue_ms, busy_ms=1000,
                              queue_ms=queue_ms)
    waiter = machine.add_process(200, "hidden").main
    waiter.use_cpu(system_pct=1)
    waiter.state = "D"
    machine.files.update({"proc/200/io": None, "proc/200/task/200/io": None})
    (finding,) = (each for each in check(usetop, machine) if each["id"] == "disk.saturated")
    assert [culprit["name"] for culprit in finding["culprits"]] == blamed


def test_usetop_spares_itself_but_not_a_namesake(usetop, machine):
    machine.links["proc/self"] = "200"
    for cpu in machine.cpus:
        cpu.grow(user=100)
    machine.add_process(200, "usetop").main.use_cpu(user_pct=100, wait_pct=50)
    machine.add_process(300, "usetop").main.use_cpu(user_pct=60, wait_pct=40)
    assert check(usetop, machine)[0]["culprits"] == [
        {"pid": 300, "name": "usetop", "container": None, "pod": None, "start_seconds": 1}]


def test_many_small_siblings_outweigh_one_larger_bystander(usetop, machine):
    for cpu in machine.cpus:
        cpu.grow(user=100)
    machine.add_process(100, "bystander").main.use_cpu(user_pct=40, wait_pct=10)
    machine.add_process(200, "pool")
    for pid in range(201, 217):
        machine.add_process(pid, "worker", ppid=200).main.use_cpu(user_pct=10, wait_pct=20)
    first = check(usetop, machine)[0]
    assert "80% of the load comes from worker (201) and 15 more started by pool" in first["summary"]
    assert first["culprits"][0]["name"] == "worker"


def test_a_saturated_disk_comes_before_the_steal_that_goes_with_it(usetop, machine):
    steal(machine)
    busy_disk(machine.disks["sda"])
    assert [each["id"] for each in check(usetop, machine)][:2] == ["disk.saturated", "cpu.steal"]


@pytest.mark.parametrize("swap, fate", [(0, "runs out of memory"), (GIB_IN_KIB, "has to swap")])
def test_growth_towards_the_end_of_memory_is_a_warning(usetop, machine, swap, fate):
    machine.meminfo["SwapFree"] = swap
    leaker = machine.add_process(200, "leaker", res_bytes=3000 * MIB)
    roots = []
    for _ in range(4):
        roots.append(machine.snapshot())
        machine.advance()
        leaker.res_bytes += 100 * MIB
    (report,) = usetop.json("check", "--format", "json", *sysroot_arguments(*roots), status=1)
    assert [finding["id"] for finding in report["finding"]] == ["memory.growth"]
    assert report["finding"][0]["summary"].endswith(f"the machine {fate} in 61 s.")


def test_a_slow_leak_stays_in_view_among_hundreds_of_busy_processes(usetop, machine):
    leaker = machine.add_process(200, "leaker", res_bytes=100 * MIB)
    for pid in range(1000, 1400):
        reader = machine.add_process(pid, "reader", only_files=["stat", "io"])
        reader.main.io.grow(read_bytes=4096)
    roots = []
    for _ in range(14):
        roots.append(machine.snapshot())
        machine.advance()
        leaker.res_bytes += MIB
    last = usetop.json("--tables", "finding", "--format", "json", *sysroot_arguments(*roots))[-1]
    assert [finding["id"] for finding in last["finding"]] == ["memory.growth"]


@pytest.mark.parametrize("reads_per_s, held_at", [
    ({"8:0": 70}, None),
    ({"8:0": 98}, 100),
    ({"8:0": 400}, None),
    ({"8:16": 50}, 50),
    ({"8:32": 100}, None),
    ({"8:0": 100, "8:32": 5000}, 100),
    ({"8:0": 100, "8:16": 49}, 100),
    ({"8:0": 60, "8:16": 30}, None),
    ({"9:0": 20, "8:32": 20, "8:48": 20}, 20),
    ({"9:0": 10, "8:32": 10, "8:48": 10}, None),
], ids=str)
def test_a_cgroup_is_held_only_at_a_device_s_own_limit(usetop, machine, reads_per_s, held_at):
    machine.add_disk("md0", 9, 0)
    machine.files["proc/self/mountinfo"] = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
    machine.files["sys/fs/cgroup/db/io.max"] = "".join(
        f"{device} rbps=max wbps=9000 riops={most} wiops=max\n"
        for device, most in {"8:0": 100, "8:16": 50, "9:0": 20}.items())
    roots = []
    for second in range(4):
        machine.files["sys/fs/cgroup/db/cpu.stat"] = f"usage_usec {1000 * (second + 1)}\n"
        machine.files["sys/fs/cgroup/db/io.stat"] = "".join(
            f"{device} wbytes=0 rios={rate * second}\n"
            for device, rate in reads_per_s.items() if second > 0)
        roots.append(machine.snapshot())
        machine.advance()
    (report,) = usetop.json("check", "--format", "json", *sysroot_arguments(*roots), status=None)
    summary = f"An I/O limit holds the read requests of cgroup db at {held_at}/s."
    assert [each["summary"] for each in report["finding"]] == [summary] * bool(held_at)


def report_on_change_of_file(usetop, machine, path, before, after):
    machine.files[path] = before
    first = machine.snapshot()
    machine.advance()
    machine.files[path] = after
    roots = sysroot_arguments(first, machine.snapshot())
    return usetop.json("check", "--format", "json", *roots, status=None)[0]


def change_of_file(*arguments):
    report = report_on_change_of_file(*arguments)
    return [(each["id"], each["severity"], each["subject"]) for each in report["finding"]]


def test_a_logged_disk_error_marks_the_dmesg_step(usetop, machine):
    old = "4,7,5000000,-;a warning at boot\n"
    new = f"{old}3,8,1000500000,-;I/O error, dev vdb, sector 8\n"
    steps = report_on_change_of_file(usetop, machine, "dev/kmsg", old, new)["step"]
    assert [step["verdict"] for step in steps if step["command"] == "dmesg"] == ["critical"]


def test_a_bystander_is_not_blamed_for_load_that_is_out_of_sight(usetop, machine):
    for cpu in machine.cpus:
        cpu.grow(user=100)
    machine.stat["procs_running"] = 12
    machine.add_process(200, "bystander").main.use_cpu(user_pct=2)
    first = check(usetop, machine)[0]
    assert (first["id"], first["culprits"]) == ("cpu.saturated", [])


def test_only_a_rise_of_the_error_count_is_a_fault(usetop, make_machine):
    path = "sys/block/sda/device/ioerr_cnt"
    assert change_of_file(usetop, make_machine(), path, "0x1f\n", "0x1f\n") == []
    found = change_of_file(usetop, make_machine(), path, "0x1f\n", "0x2f\n")
    assert found == [("disk.errors", "warning", "sda")]


@pytest.mark.parametrize(
    "record, expected",
    [
        ("3,8,1000500000,-;nic0: queue timed out", [("kernel.errors", "warning", "kernel")]),
        ("3,8,1000500000,-;I/O error, dev vdb, sector 8", [("disk.errors", "critical", "vdb")]),
        ("4,8,1000500000,-;a mere warning", []),
    ],
)
def test_only_a_new_kernel_error_is_a_fault(usetop, machine, record, expected):
    old = "2,7,5000000,-;an error at boot\n"
    assert change_of_file(usetop, machine, "dev/kmsg", old, f"{old}{record}\n") == expected


def busy_ssd(machine):
    machine.disks["sda"].grow(reads=9000, read_ms=1000, busy_ms=1000, queue_ms=1000)


def iowait_alone(machine):
    machine.cpus[0].grow(iowait=80)


def stale_load_average(machine):
    machine.load = (40, 30, 20)


def full_page_cache(machine):
    machine.meminfo.update(MemFree=64 * 1024, Cached=6 * GIB_IN_KIB)


def full_zfs_cache(machine):
    machine.meminfo.update(MemFree=64 * 1024, MemAvailable=128 * 1024)
    sizes = f"name type data\nc_min 4 {256 * MIB}\nsize 4 {6000 * MIB}\n"
    machine.files["proc/spl/kstat/zfs/arcstats"] = f"9 1 0x01 2 0 0 0\n{sizes}"


def scans_without_refaults(machine):
    machine.vmstat.grow(pgscan_kswapd=200_000, pgsteal_kswapd=200_000)


def swap_in_use(machine):
    machine.meminfo["SwapFree"] = 0


def old_oom_kills(machine):
    machine.vmstat["oom_kill"] = 12


def stray_packets(machine):
    machine.network.interfaces["eth0"].grow(rx_packets=40, rx_dropped=10)


def few_retransmits(machine):
    machine.network.snmp["Tcp"].grow(OutSegs=50_000, RetransSegs=50)


@pytest.mark.parametrize(
    "state",
    [
        busy_ssd, iowait_alone, stale_load_average, full_page_cache, full_zfs_cache,
        scans_without_refaults, swap_in_use, old_oom_kills, stray_packets, few_retransmits,
        refaults_beside_free_memory,
    ],
)
def test_a_look_alike_gets_no_warning(usetop, machine, state):
    state(machine)
    assert {finding["severity"] for finding in check(usetop, machine)} <= {"note"}


def ids_over_time(usetop, machine, steal_by_second):
    roots = [machine.snapshot()]
    for stolen in steal_by_second:
        for cpu in machine.cpus:
            cpu.grow(steal=stolen)
        machine.advance()
        roots.append(machine.snapshot())
    samples = usetop.samples("--tables", "finding", *sysroot_arguments(*roots))
    return "".join("x" if sample["finding"] else "." for sample in samples)


@pytest.mark.parametrize(
    "steal_by_second, shown",
    [
        ([0, 0, 0, 90, 0, 0], "......"),
        ([0, 0, 0, 30, 30, 30, 0, 0, 0, 0, 0, 0, 0], "....xxxxxxx.."),
        ([0, 0, 0, 11, 11] + [9] * 8, "....xxxxxxxxx"),
        ([9] * 6, "......"),
    ],
    ids=["a blip", "held after it ends", "hovering", "never reached"],
)
def test_findings_do_not_flicker(usetop, machine, steal_by_second, shown):
    assert ids_over_time(usetop, machine, steal_by_second) == shown


def test_every_finding_has_a_test_and_its_documentation():
    def read(*names):
        return "".join((paths.TOP / name).read_text() for name in names)

    ids = re.findall(r'KIND\(\w+, +"([\w.]+)"', read("src/diagnose/kinds.h"))
    thresholds = re.findall(r"^ +THRESHOLD\((\w+),", read("src/diagnose/thresholds.h"), re.M)
    tests = read(*(paths.TOP / "tests/faults").glob("*.py"), "tests/cli/test_alerting.py")
    manual = read("docs/findings.md")
    assert len(ids) == read("src/diagnose/kinds.h").count("    KIND(") and thresholds
    assert [name for name in ids if f'"{name}"' not in tests] == []
    assert [name for name in ids + thresholds if f"`{name}`" not in manual] == []
