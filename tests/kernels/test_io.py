"""The io table on older kernels, and through device-mapper and md."""

import pytest

from kernels.guest import DATA_DISK, DISKS, Watch
from support.charges import MIB, charged
from support.samples import only_row

MAKERS = {"ext4": "/bin/mke2fs -q -F -t ext4", "xfs": "mkfs.xfs -q -f", "btrfs": "mkfs.btrfs -q -f"}
TABLES = {
    "delay": f"delay /dev/{DATA_DISK} 0 5",
    "crypt": f"crypt aes-xts-plain64 {'0123456789abcdef' * 2}{'fedcba9876543210' * 2} 0 "
             f"/dev/{DATA_DISK} 0",
}


def mount(guest, kind, disk, size=""):
    guest.run(f"{MAKERS[kind]} /dev/{disk} {size} && mount -t {kind} /dev/{disk} /mnt",
              undo="umount /mnt")


def lacks(guest, what):
    """Whether the kernel is the one that cannot follow that, where usetop has to say so."""
    if guest.series != "5.10":
        return False
    collector = only_row(guest.sample("--tables", "io,collector"), "collector", name="io")
    assert collector["state"] == "partial" and what in collector["reason"]
    return True


def dd(guest, operands):
    """Its pid, once it has ended."""
    return int(guest.run(f"sh -c 'echo $$; exec dd bs=64k {operands} 2>/dev/null'"))


def use_files(guest):
    """The samples, and for each load its pid, its field, its file and how much it moved."""
    for name in "first", "second":
        dd(guest, f"if=/dev/zero of=/mnt/{name} count=96 conv=fsync")
    guest.run("echo 1 >/proc/sys/vm/drop_caches")
    watch = Watch(guest, "--tables", "io")
    loads = [
        (dd(guest, "if=/dev/zero of=/mnt/buffered count=48"), "write_bytes", "buffered", 3),
        (dd(guest, "if=/dev/zero of=/mnt/direct count=16 oflag=direct"), "write_bytes", "direct",
         1),
        (dd(guest, "if=/mnt/first of=/dev/null iflag=direct"), "read_bytes", "first", 6),
        (dd(guest, "if=/mnt/second of=/dev/null"), "read_bytes", "second", 6),
        (dd(guest, "if=/dev/zero of=/mnt/log count=16 conv=fsync"), "write_bytes", "log", 1),
    ]
    guest.run("sync")
    watch.catch_up()
    return watch.samples, [(pid, field, f"/mnt/{name}", mib * MIB)
                           for pid, field, name, mib in loads]


def assert_charged(samples, loads, disks, passed_on=False, copies=1):
    """Each of `copies` disks gets a write, and only one a read."""
    for pid, field, file, amount in loads:
        found = sum(charged(samples, field, pid=pid, file=file, disk=disk, passed_on=passed_on)
                    for disk in disks)
        expected = amount * (copies if field == "write_bytes" else 1)
        assert found == pytest.approx(expected, rel=0.05), (field, file, disks)
        assert sum(charged(samples, "requests", pid=pid, disk=disk) for disk in disks) > 0
    assert sum(charged(samples, "syncs", file="/mnt/log", disk=disk) for disk in disks) == \
        (0 if passed_on else 1)


@pytest.mark.parametrize("kind", MAKERS)
def test_filesystems(guest, kind):
    mount(guest, kind, DATA_DISK)
    assert_charged(*use_files(guest), [DATA_DISK])


def test_compressed_data_has_its_process_and_file(guest):
    mount(guest, "btrfs", DATA_DISK)
    guest.run("mount -o remount,compress-force=lzo /mnt")
    watch = Watch(guest, "--tables", "io")
    pid = dd(guest, "if=/dev/zero of=/mnt/zeros count=16")
    guest.run("sync")
    watch.catch_up()
    written = charged(watch.samples, "write_bytes", pid=pid, file="/mnt/zeros")
    assert written == 0 if lacks(guest, "compressed") else 0 < written < MIB / 4


@pytest.mark.parametrize("target", TABLES)
def test_device_mapper(guest, target):
    guest.run(f"dmsetup create top --table '0 65536 {TABLES[target]}'",
              undo="dmsetup remove --retry top")
    mount(guest, "ext4", "dm-0")
    samples, loads = use_files(guest)
    assert_charged(samples, loads, ["dm-0"])
    assert_charged(samples, loads, [DATA_DISK], passed_on=True)


def test_a_volume_on_a_mirror(guest, mirror):
    guest.run(f"dmsetup create top --table '0 65536 linear /dev/{mirror} 0'",
              undo="dmsetup remove --retry top")
    mount(guest, "ext4", "dm-0")
    samples, loads = use_files(guest)
    assert_charged(samples, loads, ["dm-0"])
    assert_charged(samples, loads, [mirror], passed_on=True)
    assert_charged(samples, loads, DISKS, passed_on=True, copies=2)


def test_stripes(guest, stripes):
    mount(guest, "ext4", stripes, "32M")
    samples, loads = use_files(guest)
    assert_charged(samples, loads, [stripes])
    if not lacks(guest, "stripes"):
        assert_charged(samples, loads, DISKS, passed_on=True)


def test_multipath(guest, multipath):
    watch = Watch(guest, "--tables", "io")
    pid = dd(guest, f"if=/dev/zero of=/dev/{multipath} count=32 oflag=direct")
    watch.catch_up()
    for disks in [multipath], ["sda", "sdb"]:
        assert sum(charged(watch.samples, "write_bytes", pid=pid, disk=disk, file="/dev/dm-0")
                   for disk in disks) == 2 * MIB


def test_a_loop_device(guest):
    mount(guest, "ext4", DATA_DISK)
    guest.run("truncate -s 8M /mnt/image && losetup /dev/loop0 /mnt/image",
              undo="losetup -d /dev/loop0")
    watch = Watch(guest, "--tables", "io")
    pid = dd(guest, "if=/dev/zero of=/dev/loop0 count=32 oflag=direct conv=fsync")
    watch.catch_up()
    above = charged(watch.samples, "write_bytes", pid=pid, disk="loop0", file="/dev/loop0")
    below = charged(watch.samples, "write_bytes", pid=pid, disk=DATA_DISK, file="/mnt/image")
    assert (above, below) == (2 * MIB, 0 if lacks(guest, "loop") else 2 * MIB)
