"""The cgroup that we are in, below which tests and benchmarks make theirs."""

import errno
from pathlib import Path

from support.waiting import wait_until


def own_cgroup(controller):
    """The folder of the test's own cgroup for that controller, and the hierarchy's version."""
    paths = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths.update(dict.fromkeys(controllers.split(","), path.lstrip("/")))
    if controller in paths:
        return Path("/sys/fs/cgroup", controller, paths[controller]), 1
    return Path("/sys/fs/cgroup", paths.get("", "")), 2


def remove_cgroup(folder):
    def is_removed():
        try:
            folder.rmdir()
        except OSError as error:
            assert error.errno == errno.EBUSY, error
        return not folder.exists()

    wait_until(is_removed, f"{folder} to empty")
