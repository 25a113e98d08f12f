"""Paging through a disk so slow that the rate alone looks harmless."""

import pytest

from support.fake_findings import alarms, culprits, findings_over, set_cgroup

KIB = 1 << 10
MIB = 1 << 20
PAGE = 4 * KIB


def serve(disk, bytes_per_s, seconds_each, way="read"):
    """One request at a time, all the time."""
    disk.grow(**{f"{way}s": round(1 / seconds_each), f"{way}_sectors": bytes_per_s // 512,
                 f"{way}_ms": 1000}, busy_ms=1000, queue_ms=1000)


def squeeze(machine, bytes_per_s):
    machine.meminfo.update(MemFree=50 * KIB, MemAvailable=2000 * KIB)
    machine.add_process(200, "hog", res_bytes=5000 * MIB)
    reader = machine.add_process(300, "reader")
    reader.main.io.grow(read_bytes=bytes_per_s)
    reader.main.stat.grow(majflt=bytes_per_s // PAGE)


def test_slow_swapping_comes_before_the_disk_that_it_saturates(usetop, machine):
    squeeze(machine, 160 * KIB)
    machine.vmstat.grow(pswpin=40, pgscan_kswapd=200)
    serve(machine.disks["sda"], 160 * KIB, 0.025)
    findings = findings_over(usetop, machine)
    assert alarms(findings) == [("memory.swapping", "warning", "swap"),
                                ("disk.saturated", "warning", "sda")]
    assert [culprits(finding) for finding in findings] == [["hog"], []]


@pytest.mark.parametrize("way, has_swap_disk", [("write", False), ("read", True)])
def test_a_trickle_of_swap_does_not_answer_for_another_load(usetop, machine, way, has_swap_disk):
    machine.vmstat.grow(pswpin=40, pgscan_kswapd=200)
    if has_swap_disk:
        machine.add_disk("sdb", 8, 16).grow(reads=40, read_sectors=320, read_ms=9, busy_ms=9)
    serve(machine.disks["sda"], 240 * KIB, 0.025, way)
    machine.add_process(200, "user").main.io.grow(**{f"{way}_bytes": 240 * KIB})
    (finding,) = findings_over(usetop, machine)
    assert (finding["id"], culprits(finding)) == ("disk.saturated", ["user"])


def rereading_cgroup(usetop, machine, held_mib, seconds_each):
    machine.add_process(200, "hog", cgroup="/app", res_bytes=held_mib * MIB)
    machine.add_process(300, "reader", cgroup="/app").main.io.grow(read_bytes=3 * MIB)
    serve(machine.disks["sda"], 3 * MIB, seconds_each)
    machine.vmstat.grow(workingset_refault_file=3 * MIB // PAGE)

    def each_second(second):
        set_cgroup(machine, "app", second, memory_max=1000 * MIB, memory_current=990 * MIB,
                   memory_pressure="some total=0",
                   memory_stat=f"anon {held_mib * MIB}\n"
                               f"workingset_refault_file {3 * MIB // PAGE * second}")

    return findings_over(usetop, machine, each_second)


@pytest.mark.parametrize("held_mib, blamed", [(20, [["reader"], ["reader"]]), (850, [["hog"], []])])
def test_refaults_without_pressure_come_before_the_disk_that_they_saturate(usetop, machine,
                                                                           held_mib, blamed):
    findings = rereading_cgroup(usetop, machine, held_mib, seconds_each=0.025)
    assert alarms(findings) == [("memory.thrashing", "warning", "/app"),
                                ("disk.saturated", "warning", "sda")]
    assert [culprits(finding) for finding in findings] == blamed


def test_refaults_that_a_disk_keeps_up_with_raise_nothing(usetop, machine):
    assert alarms(rereading_cgroup(usetop, machine, 20, seconds_each=0.001)) == []


def reread_on_the_machine(machine, free_mib, available_mib):
    machine.meminfo.update(MemFree=free_mib * KIB, MemAvailable=available_mib * KIB)
    machine.vmstat.grow(workingset_refault_file=3 * MIB // PAGE, pgscan_kswapd=900)
    serve(machine.disks["sda"], 3 * MIB, 0.025)


@pytest.mark.parametrize("free_mib", [100, 6000])
def test_a_backup_with_memory_to_spare_is_the_disk_s_culprit(usetop, machine, free_mib):
    reread_on_the_machine(machine, free_mib, available_mib=7000)
    machine.add_process(300, "backup").main.io.grow(read_bytes=3 * MIB)
    findings = findings_over(usetop, machine)
    assert alarms(findings) == [("disk.saturated", "warning", "sda")]
    assert culprits(findings[0]) == ["backup"]


def test_a_squeezed_reader_that_shows_only_its_faults_is_no_culprit(usetop, machine):
    reread_on_the_machine(machine, 50, available_mib=1500)
    machine.add_process(200, "hog", res_bytes=6000 * MIB)
    machine.add_process(300, "reader").main.stat.grow(majflt=40)
    thrashing, disk = findings_over(usetop, machine)
    assert (thrashing["id"], culprits(thrashing)) == ("memory.thrashing", ["hog"])
    assert disk["summary"].endswith("evicted pages that are read back.")


def test_swapping_to_zram_does_not_answer_for_a_disk(usetop, machine):
    machine.files["proc/swaps"] = "Filename Type Size Used Priority\n/dev/zram0 partition 9 5 1\n"
    machine.vmstat.grow(pswpout=2 * MIB // PAGE, pgscan_kswapd=900)
    serve(machine.disks["sda"], 2 * MIB, 0.025, "write")
    machine.add_process(200, "writer").main.io.grow(write_bytes=2 * MIB)
    findings = findings_over(usetop, machine)
    assert alarms(findings) == [("disk.saturated", "warning", "sda")]
    assert culprits(findings[0]) == ["writer"]
