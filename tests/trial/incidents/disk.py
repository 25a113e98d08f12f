"""Slow disks. A bigger user of a quick disk stands by, and a service with small reads suffers."""

import os

from trial import bystanders, gauges
from trial.score import Truth

DISK = ("disk.",)


def swamped_by(stage, device, *culprits, details=()):
    victim = stage.act("service", "read_blocks", device, 32, 10)
    stage.slow_down()
    stage.prove(gauges.disk_busy(device), least=0.8)
    return Truth(DISK, culprits, [victim], (device.name,), details=details)


def slow_disk_beside_a_quick_one(stage):
    bystanders.big_writer(stage)
    device = stage.slow_disk(seek_seconds=0.0025)
    depth = stage.dice.randint(12, 32)
    writer = stage.fio(device, "rw=randwrite", "direct=1", "ioengine=libaio", f"iodepth={depth}")
    stage.prove(gauges.disk_traffic(device), most=2)
    return swamped_by(stage, device, writer)


def log_synced_after_every_record(stage):
    """No other process is at fault, so the logger may be named as culprit or as victim.

    Each sync makes ext4 flush the disk twice, and so takes 30 ms.
    """
    bystanders.big_writer(stage)
    device = stage.slow_disk(seek_seconds=0, mib_per_second=500, sync_seconds=0.015)
    logger = stage.act("logger", "append", stage.format(device) / "journal.log", 1, 1000, 1)
    stage.slow_down()
    stage.prove(gauges.disk_flushes(device), least=20)
    stage.prove(gauges.io_of(logger, "syscw"), least=20, most=35)
    return Truth(DISK, [logger], [logger], details=("sync",))


def sqlite_commits_each_row(stage):
    bystanders.big_writer(stage)
    device = stage.slow_disk(seek_seconds=0, mib_per_second=500, sync_seconds=0.025)
    database = stage.format(device) / "orders.db"
    stage.here.run("sqlite3", database, "create table orders (item)")
    script = stage.run("sh", "-c", f"yes 'insert into orders values (1);' | sqlite3 {database}")
    stage.slow_down()
    stage.prove(gauges.disk_flushes(device), least=20)
    return Truth(DISK, [script], [script], details=("sync",))


def short_lived_writers(stage):
    """Each is gone within a third of a second."""
    bystanders.big_writer(stage)
    device = stage.slow_disk()
    write = f"dd if=/dev/zero of={stage.format(device)}/part$n bs=256k count=1 oflag=direct"
    script = stage.repeat(f"for n in 1 2 3 4 5 6 7 8; do {write} & done; wait")
    stage.prove(gauges.forks(), least=20)
    return swamped_by(stage, device, script)


def mapped_file_writer(stage):
    bystanders.big_writer(stage)
    device = stage.slow_disk()
    path = stage.format(device) / "table.db"
    stage.shell(f"dd if=/dev/zero of={path} bs=1M count=16 conv=fsync")
    writer = stage.fio(path, "ioengine=mmap", "rw=randwrite", "size=16m", "fsync=100",
                       "invalidate=0", "fadvise_hint=0")
    stage.prove(gauges.io_of(writer, "read_bytes"), most=1 << 16)
    return swamped_by(stage, device, writer, details=(path.name,))


def backup_reads_a_slow_disk(stage):
    bystanders.big_reader(stage)
    device = stage.slow_disk(mib_per_second=5)
    mount = stage.format(device)
    stage.shell(f"cd {mount}; for n in 1 2 3 4; do dd if=/dev/zero of=$n bs=1M count=10 "
                "oflag=direct; done; sync -f .")
    stage.slow_down()
    return swamped_by(stage, device, stage.run("sh", "-c", f"tar -c -C {mount} . | gzip -1"))


def rsync_to_btrfs(stage):
    """Its pages are written by the filesystem's own threads."""
    bystanders.big_writer(stage)
    device = stage.slow_disk(mib=256, mib_per_second=8)
    mount, source = stage.format(device, "btrfs"), stage.tmpfs("size=64m")
    stage.shell(f"head -c 4M /dev/zero >{source}/photo")
    copy = f"rsync --fsync --ignore-times {source}/photo {mount}"
    return swamped_by(stage, device, stage.repeat(copy))


def container_writes_through_overlayfs(stage):
    bystanders.big_writer(stage)
    device = stage.slow_disk(mib=320, mib_per_second=8)
    below = stage.format(device, "xfs")
    stage.shell(f"cd {below}; mkdir lower upper work")
    layers = f"lowerdir={below}/lower,upperdir={below}/upper,workdir={below}/work"
    root = stage.mount("-t", "overlay", "-o", layers, "container")
    writer = stage.run("unshare", "--mount", "--pid", "--fork", "fio", "--name=job", "--thread",
                       f"--filename={root}/cache", "--rw=write", "--bs=64k", "--size=32m",
                       "--fsync=64", "--time_based", "--runtime=30")
    return swamped_by(stage, device, writer)


def seeks_beside_a_stream(stage):
    """On the same disk, the stream has most of the bytes and little of the time."""
    device = stage.slow_disk(seek_seconds=0.005, mib_per_second=200)
    stream = stage.act("stream", "read_blocks", device, 32, 10, 128)
    seeker = stage.fio(device, "rw=randread", "bs=512", "direct=1", "ioengine=libaio", "iodepth=12")
    stage.prove(gauges.io_of(stream, "read_bytes"), least=1 << 19)
    stage.prove(gauges.io_of(seeker, "read_bytes"), most=1 << 17)
    return swamped_by(stage, device, seeker)


def written_back_later(stage, written_after_seconds, flushed_after_seconds):
    """`sync` stands in for the kernel's timer, which would take half a minute or more."""
    bystanders.big_writer(stage)
    device = stage.slow_disk(mib=256, mib_per_second=10)
    path = stage.format(device) / "export.csv"
    exporter = stage.act("exporter", "hold_file", path, 64, written_after_seconds)
    stage.slow_down()
    victim = stage.act("service", "read_blocks", device, 32, 2)
    stage.stand_in(stage.run("sh", "-c", f"sleep {flushed_after_seconds}; sync -f {path}"))
    stage.prove(gauges.disk_traffic(device), least=2)
    return Truth(DISK, [exporter], [victim], (device.name,), details=(path.name,))


def pages_dirtied_before_the_check(stage):
    return written_back_later(stage, 0, 0)


def pages_dirtied_early_in_the_check(stage):
    stage.seconds = 7
    return written_back_later(stage, 2, 4)


def read_limit_used_up_by_a_sibling(stage):
    bystanders.big_reader(stage)
    device = stage.quick_disk()
    number = device.stat().st_rdev
    disk, rate = f"{os.major(number)}:{os.minor(number)}", stage.dice.randint(100, 200)
    container = stage.cgroup("io", v1={"blkio.throttle.read_iops_device": f"{disk} {rate}"},
                             v2={"io.max": f"{disk} riops={rate}"})
    victim = stage.act("service", "read_blocks", device, 32, 10, cgroup=container)
    scanner = stage.fio(device, "rw=randread", "direct=1", "numjobs=8", cgroup=container)
    stage.prove(gauges.io_of(scanner, "syscr"), least=rate / 2, most=rate * 1.5)
    return Truth(DISK, [scanner], [victim], (container.name, device.name))


INCIDENTS = [
    slow_disk_beside_a_quick_one, log_synced_after_every_record, sqlite_commits_each_row,
    short_lived_writers, mapped_file_writer, backup_reads_a_slow_disk, rsync_to_btrfs,
    container_writes_through_overlayfs, seeks_beside_a_stream, pages_dirtied_before_the_check,
    pages_dirtied_early_in_the_check, read_limit_used_up_by_a_sibling,
]
