"""The disk table, with figures worked out by hand."""

import pytest

from support.fake_changes import samples_through, values
from support.strict_json import row


def diskstats(*lines):
    return {"proc/diskstats": "".join(line + "\n" for line in lines)}


def test_every_column_of_iostat(usetop, machine):
    machine.disks["sda"]["in_flight"] = 3
    machine.disks["sda"].grow(
        reads=100, reads_merged=25, read_sectors=1600, read_ms=200,
        writes=50, writes_merged=150, write_sectors=6400, write_ms=500,
        discards=10, discards_merged=10, discard_sectors=20480, discard_ms=100,
        flushes=4, flush_ms=20, busy_ms=600, queue_ms=820)
    expected = dict(
        reads_per_s=100, read_bytes_per_s=819_200, read_merges_per_s=25, read_merge_pct=20,
        read_await_seconds=0.002, read_size_bytes=8192,
        writes_per_s=50, write_bytes_per_s=3_276_800, write_merges_per_s=150, write_merge_pct=75,
        write_await_seconds=0.01, write_size_bytes=65536,
        discards_per_s=10, discard_bytes_per_s=10 << 20, discard_merges_per_s=10,
        discard_merge_pct=50, discard_await_seconds=0.01, discard_size_bytes=1 << 20,
        flushes_per_s=4, flush_await_seconds=0.005, requests_per_s=160, await_seconds=0.005,
        queue_length=0.82, busy_pct=60, in_flight=3, errors=None,
        major=8, minor=0, kind="disk", rotational=False)
    (disk,) = usetop.sample(*machine.sysroots(seconds=2))["disk"]
    assert {name: disk[name] for name in expected} == expected


def test_a_time_wraps_while_the_others_rise(usetop, machine):
    (sample,) = samples_through(
        usetop, machine,
        diskstats(f"8 0 sda 100 0 800 {2**32 - 30} 0 0 0 0 0 {2**32 - 100} {2**32 - 1}"),
        diskstats("8 0 sda 110 0 880 20 0 0 0 0 0 150 1999"))
    assert values(sample["disk"][0], "read_await_seconds", "busy_pct", "queue_length") == (
        0.005, 25, 2)


def test_a_disk_made_anew_has_no_rate_for_one_interval(usetop, machine):
    first, second = samples_through(
        usetop, machine,
        diskstats("8 0 sda 9000 0 0 0 5 0 0 0 0 4000 0", "8 16 sdb 0 0 0 0 0 0 0 0 0 0 0"),
        diskstats("8 0 sda 20 0 0 0 7000 0 0 0 0 10 0", "8 16 sdb 5 0 0 0 0 0 0 0 0 0 0"),
        diskstats("8 0 sda 30 0 0 0 7001 0 0 0 0 20 0", "8 16 sdb 10 0 0 0 0 0 0 0 0 0 0"))
    assert values(first["disk"][0], "reads_per_s", "writes_per_s", "busy_pct") == (None,) * 3
    assert values(second["disk"][0], "reads_per_s", "writes_per_s", "busy_pct") == (10, 1, 1)
    assert [each["system"]["disk_requests_per_s"] for each in (first, second)] == [5, 16]


def test_another_device_under_an_old_name_has_no_rate(usetop, machine):
    (sample,) = samples_through(usetop, machine, diskstats("8 0 sda 1 0 0 0 0 0 0 0 0 0 0"),
                                diskstats("8 32 sda 5000 0 0 0 0 0 0 0 0 0 0"))
    assert [values(disk, "minor", "reads_per_s") for disk in sample["disk"]] == [(32, None)]


def test_busy_time_is_at_most_all_the_time(usetop, machine):
    machine.disks["sda"].grow(busy_ms=1040)
    sample = usetop.sample(*machine.sysroots())
    assert (sample["disk"][0]["busy_pct"], sample["system"]["busiest_disk_pct"]) == (100, 100)


def test_old_and_future_kernels_lines(usetop, machine):
    def lines(count):
        return diskstats("8 0 sda" + f" {count}" * 11, "", "what?", "8 16 sdb" + f" {count}" * 25)

    (sample,) = samples_through(usetop, machine, lines(1), lines(4))
    assert [values(disk, "reads_per_s", "requests_per_s", "flushes_per_s")
            for disk in sample["disk"]] == [(3, 6, None), (3, 9, 3)]


@pytest.mark.parametrize("has_sysfs", [True, False])
def test_totals_count_a_write_once(usetop, machine, has_sysfs):
    kinds = {"sda": "disk", "sda1": "partition", "sdp": "disk", "sdp1": "partition",
             "nvme0n1": "disk", "nvme0n1p1": "partition", "nvme0n10": "disk",
             "nvme1c0n1": "disk", "nvme1n1": "stacked", "md1": "stacked", "md10": "stacked",
             "dm-0": "stacked", "loop1": "loop", "loop10": "loop", "zram0": "memory"}
    if has_sysfs:
        kinds["cache0"] = "stacked"
        machine.files["sys/block/cache0/slaves/sdp/dev"] = ""
    for minor, name in enumerate(kinds):
        machine.add_disk(name, 8, minor).grow(writes=10, write_sectors=2)
    if not has_sysfs:
        machine.files.update({f"sys/block/{name}/queue/rotational": None for name in kinds})
    sample = usetop.sample(*machine.sysroots())
    assert {disk["name"]: disk["kind"] for disk in sample["disk"]} == kinds
    assert values(sample["system"], "disk_requests_per_s", "disk_write_bytes_per_s") == (50, 5120)
    below = {disk["name"]: disk["below"] for disk in sample["disk"]}
    assert values(below, "sdp1", "nvme0n1p1", "nvme1n1") == ("sdp", "nvme0n1", "nvme1c0n1")


def test_what_stands_below_a_device(usetop, machine):
    machine.add_disk("sda1", 8, 1, partition_of="sda")
    machine.add_disk("dm-0", 253, 0)
    machine.add_disk("loop0", 7, 0)
    machine.add_disk("loop1", 7, 1)
    machine.add_disk("cciss/c0d0", 104, 0)
    machine.files.update({
        "sys/block/dm-0/dm/name": "vg-data\n",
        "sys/block/dm-0/slaves/sda10/dev": "",
        "sys/block/dm-0/slaves/sda2/dev": "",
        "sys/block/loop0/loop/backing_file": "/srv/my data/a.img\n",
        "sys/block/loop1/loop/backing_file": "/srv/my database.img\n",
        "sys/block/cciss!c0d0/queue/rotational": "1\n",
        "proc/self/mountinfo": "1 0 0:31 / / rw - btrfs /dev/sda1 rw\n"
                               "2 1 253:0 / /srv/my\\040data rw - xfs /dev/mapper/vg-data rw\n",
    })
    disks = usetop.sample(*machine.sysroots())["disk"]
    assert values(row(disks, name="dm-0"), "mapper_name", "below") == ("vg-data", "sda2 sda10")
    assert values(row(disks, name="loop0"), "backing_file", "below") == (
        "/srv/my data/a.img", "dm-0")
    assert row(disks, name="loop1")["below"] == "sda1"
    assert row(disks, name="cciss/c0d0")["rotational"] is True


def test_only_new_errors_count(usetop, machine):
    machine.add_disk("md0", 9, 0)

    def counters(scsi, timeouts, corrected, degraded):
        return {"sys/block/sda/device/ioerr_cnt": f"{scsi:#x}\n",
                "sys/block/sda/device/iotmo_cnt": f"{timeouts:#x}\n",
                "sys/block/md0/md/dev-sda/errors": f"{corrected}\n",
                "sys/block/md0/md/dev-sdb/errors": "4\n",
                "sys/block/md0/md/degraded": f"{degraded}\n"}

    quiet, failing = samples_through(
        usetop, machine, counters(9, 1, 2, 0), counters(9, 1, 2, 0), counters(26, 3, 7, 1))
    assert (quiet["system"]["disk_errors"], failing["system"]["disk_errors"]) == (0, 22)
    assert values(row(failing["disk"], name="sda"), "errors", "timeouts") == (17, 2)
    assert values(row(failing["disk"], name="md0"), "errors", "missing_members") == (5, 1)


def test_thousands_of_disks_come_and_go(usetop, machine):
    def disks(numbers, reads):
        return diskstats(*(f"259 {n} nvme{n}n1 {reads} 0 0 0 0 0 0 0 0 0 0" for n in numbers))

    (sample,) = samples_through(usetop, machine, disks(range(5000), 0), disks(range(1000, 6000), 2))
    assert len(sample["disk"]) == 5000
    assert sample["system"]["disk_requests_per_s"] == 8000
