"""The cgroup that we are in, below which tests and benchmarks make theirs."""

import contextlib
import errno
import itertools
import os
from pathlib import Path

from support.waiting import wait_until

_numbers = itertools.count()


class NoCgroup(Exception):
    """Says what is needed to make one."""


def own_cgroup(controller):
    """The folder of the test's own cgroup for that controller, and the hierarchy's version."""
    paths = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths.update(dict.fromkeys(controllers.split(","), path.lstrip("/")))
    v1_name = {"io": "blkio"}.get(controller, controller)
    if v1_name in paths:
        return Path("/sys/fs/cgroup", v1_name, paths[v1_name]), 1
    return Path("/sys/fs/cgroup", paths.get("", "")), 2


def remove_cgroup(folder):
    def is_removed():
        try:
            folder.rmdir()
        except OSError as error:
            assert error.errno == errno.EBUSY, error
        return not folder.exists()

    wait_until(is_removed, f"{folder} to empty")


@contextlib.contextmanager
def temporary_cgroup(controller, v1, v2):
    """The folder of a cgroup under our own. `v1` and `v2` are the files to write, if they exist."""
    parent, version = own_cgroup(controller)
    folder = parent / f"usetop-test-{os.getpid()}-{next(_numbers)}"
    try:
        if version == 2 and controller not in (parent / "cgroup.subtree_control").read_text():
            raise NoCgroup(f"needs the {controller} controller enabled below {parent}")
        folder.mkdir()
    except OSError as error:
        raise NoCgroup(f"needs to make a {controller} cgroup: {error}") from error
    try:
        for name, value in (v1 if version == 1 else v2).items():
            if (folder / name).exists():
                (folder / name).write_text(str(value))
        yield folder
    finally:
        remove_cgroup(folder)


@contextlib.contextmanager
def cgroup_of_our_own():
    """The folder of a cgroup to make others in. They are removed with it."""
    folder = own_cgroup("cpuacct")[0] / f"usetop-bench-{os.getpid()}"
    folder.mkdir()
    try:
        yield folder
    finally:
        for each in [*filter(Path.is_dir, folder.iterdir()), folder]:
            remove_cgroup(each)


def memory_limit(mib):
    """The arguments for a cgroup that has so much memory, and no swap."""
    limit = mib << 20
    return ("memory", {"memory.limit_in_bytes": limit, "memory.memsw.limit_in_bytes": limit},
            {"memory.max": limit, "memory.swap.max": 0})


def joining(folder, command):
    """The command, run in that cgroup."""
    return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', folder, *command]
