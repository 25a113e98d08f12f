"""Boots each kernel once, for all the tests."""

import pytest

from kernels import images
from kernels.guest import DATA_DISK, SWAP_DISK, Guest
from support.processes import Processes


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
