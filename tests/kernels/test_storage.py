"""Arrays, multipath, an empty drive and a failing ext4, which the machine's own kernel may lack."""

import pytest

from kernels.guest import CGROUPS, DATA_DISK, Watch
from support.samples import rows

MIB = 1 << 20
OF_STORAGE = ("disk.errors", "kernel.errors", "fs.failed")


def alarms_after(guest, watch, line):
    guest.attempt(line)
    return {(each["id"], each["severity"], each["subject"])
            for sample in watch.catch_up() for each in sample["finding"]
            if each["id"] in OF_STORAGE and each["severity"] != "note"}


@pytest.mark.parametrize("device", ["multipath", "mirror"])
def test_a_cgroup_s_io_counts_once(guest, request, device):
    name = request.getfixturevalue(device)
    guest.cgroup("writer", {})
    watch = Watch(guest, "--tables", "cgroup")
    guest.run(f"(echo 0 >{CGROUPS}/writer/cgroup.procs; "
              f"exec dd if=/dev/zero of=/dev/{name} bs=64k count=64 oflag=direct)")
    written = sum(row["write_bytes_per_s"] * sample["interval_seconds"]
                  for sample in watch.catch_up() for row in rows(sample, "cgroup", path="/writer"))
    assert written == pytest.approx(4 * MIB, rel=0.2)


def test_only_the_loss_of_the_last_path_is_an_alarm(guest, multipath):
    watch = Watch(guest, "--tables", "finding")
    lose = ("echo offline >/sys/block/{}/device/state; "
            "dd if=/dev/dm-0 of=/dev/null bs=4k count=9 iflag=direct")
    assert alarms_after(guest, watch, lose.format("sda")) == set()
    assert ("disk.errors", "critical", "dm-0") in alarms_after(guest, watch, lose.format("sdb"))


def test_an_empty_floppy_drive_is_no_alarm(guest):
    watch = Watch(guest, "--tables", "finding")
    assert alarms_after(guest, watch, "dd if=/dev/fd0 of=/dev/null count=1") == set()
    assert "error, dev fd0" in guest.run("dmesg")


def test_an_array_says_that_it_is_being_checked(guest, mirror):
    guest.run("cd /sys/block/md0/md; echo 1000 >sync_speed_max; echo check >sync_action; cd /",
              undo="echo idle >/sys/block/md0/md/sync_action")
    assert rows(guest.sample("--tables", "disk"), "disk", name="md0", sync_action="check")


@pytest.mark.parametrize("forget", ["true", "mount --bind /dev/null /dev/kmsg"],
                         ids=["with the log", "without it"])
def test_ext4_is_failed_from_its_error_until_it_is_mounted_again(guest, forget):
    def failures():
        found = guest.usetop("check", "-t", 0.5, "--tables", "finding")["finding"]
        return [each["subject"] for each in found if each["id"] == "fs.failed"]

    mount = f"mount -t ext4 -o errors=remount-ro /dev/{DATA_DISK} /mnt"
    guest.run(f"/bin/mke2fs -q -F -t ext4 /dev/{DATA_DISK} 16M && {mount}", undo="umount /mnt")
    guest.run(f"{forget}; sleep 2", undo="umount /dev/kmsg; true")
    assert failures() == []
    guest.run(f"echo test >/sys/fs/ext4/{DATA_DISK}/trigger_fs_error")
    assert failures() == ["/mnt"]
    guest.run(f"umount /mnt && {mount}")
    assert failures() == []
