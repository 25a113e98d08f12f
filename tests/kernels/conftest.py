"""Boots each kernel once, for all the tests."""

import pytest

from kernels import images
from kernels.guest import DATA_DISK, DISKS, SWAP_DISK, Guest
from support.processes import Processes

SCSI_DEBUG = "/sys/bus/pseudo/drivers/scsi_debug"


@pytest.fixture(scope="session", params=images.SERIES)
def booted(request, tmp_path_factory):
    with Processes() as processes:
        guest = Guest(processes, request.param, tmp_path_factory.mktemp("guest"))
        assert guest.run("uname -r").startswith(f"{request.param}.")
        guest.run(f"mkswap /dev/{SWAP_DISK}")
        yield guest


@pytest.fixture
def guest(booted):
    """The running kernel. What a test starts or sets up there ends with it."""
    yield booted
    booted.tidy()


@pytest.fixture
def swap(guest):
    guest.run(f"swapon /dev/{SWAP_DISK}", undo=f"swapoff /dev/{SWAP_DISK}")


@pytest.fixture
def swapping_cgroup(guest, swap):
    """It has 12 MiB. At memory.max, a process that outruns the swap device would be killed."""
    return guest.cgroup("tight", {"memory.high": "12M"})


@pytest.fixture
def slow_disk(guest):
    """The path of a 32 MiB disk, dm-0, that holds each request for 50 ms."""
    guest.run(f"dmsetup create slow --table '0 65536 delay /dev/{DATA_DISK} 0 50'",
              undo="dmsetup remove --retry slow")
    return "/dev/dm-0"


@pytest.fixture
def multipath(guest):
    """dm-0, over sda and sdb."""
    guest.run(f"echo 1 >{SCSI_DEBUG}/add_host", undo=f"echo -1 >{SCSI_DEBUG}/add_host")
    guest.run("until test -b /dev/sdb; do sleep 0.1; done",
              undo="echo running >/sys/block/sda/device/state")
    table = "0 16384 multipath 0 0 1 1 round-robin 0 2 1 /dev/sda 1 /dev/sdb 1"
    guest.run(f"dmsetup create paths --table '{table}'", undo="dmsetup remove --retry paths")
    return "dm-0"


def make_array(guest, level, *more_settings):
    """md0, set up through sysfs and without superblocks."""
    settings = [("metadata_version", "none"), ("level", level), ("raid_disks", 2), *more_settings]
    for slot, disk in enumerate(DISKS):
        settings += [("new_dev", f"$(cat /sys/block/{disk}/dev)"), (f"dev-{disk}/slot", slot),
                     (f"dev-{disk}/size", 65536)]
    settings += [("component_size", 65536), ("resync_start", "none"), ("array_state", "active")]
    guest.run("test -d /sys/block/md0 || echo md0 >/sys/module/md_mod/parameters/new_array")
    guest.run(" && ".join(f"echo {value} >/sys/block/md0/md/{name}" for name, value in settings),
              undo=f"echo clear >/sys/block/md0/md/array_state && mkswap /dev/{SWAP_DISK}")
    return "md0"


@pytest.fixture
def mirror(guest):
    return make_array(guest, "raid1")


@pytest.fixture
def stripes(guest):
    return make_array(guest, "raid0", ("chunk_size", 32768))
