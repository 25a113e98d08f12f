"""A cgroup's I/O counts once, however many devices list it."""

import pytest

from support.fake_machine import sysroot_arguments

NUMBERS = {"sda": (8, 0), "sdb": (8, 16), "sdc": (8, 32), "md0": (9, 0), "dm-0": (253, 0),
           "dm-1": (253, 1), "dm-2": (253, 2), "loop0": (7, 0), "zd0": (230, 0),
           "nvme0n1": (259, 0), "nvme0c0n1": (259, 1)}
MEMBERS = {"md0": ["sda1", "sdb1"], "dm-0": ["md0"], "dm-1": ["sda", "sdb"], "dm-2": ["sdc"]}


def number(name):
    return "{}:{}".format(*NUMBERS[name]) if name in NUMBERS else name


def v2_files(written):
    return {"io.stat": "".join(
        f"{number(name)} " + (f"rbytes=0 wbytes={count} rios=0 wios=1\n" if count else "")
        for name, count in written.items())}


def v1_files(written):
    lines = "".join(f"{number(name)} Read 0\n" + "".join(
        f"{number(name)} {kind} {count}\n" for kind in ("Write", "Sync", "Total"))
        for name, count in written.items())
    return {"blkio.throttle.io_service_bytes_recursive": f"{lines}Total {sum(written.values())}\n"}


def write_rates(usetop, machine, mount, files_by_second):
    for name, (major, minor) in NUMBERS.items():
        machine.add_disk(name, major, minor)
    for name, members in MEMBERS.items():
        machine.links.update({f"sys/block/{name}/slaves/{each}": each for each in members})
    machine.files["proc/self/mountinfo"] = f"30 1 0:26 / /sys/fs/cgroup rw - {mount}\n"
    roots = []
    for files in files_by_second:
        for name, text in files.items():
            machine.files[f"sys/fs/cgroup/{name}"] = machine.files[f"sys/fs/cgroup/a/{name}"] = text
        roots.append(machine.snapshot())
        machine.advance()
    samples = usetop.samples("--tables", "cgroup", *sysroot_arguments(*roots))
    return [row["write_bytes_per_s"] for sample in samples for row in sample["cgroup"]
            if row["path"] == "/a"]


@pytest.mark.parametrize("mount, files", [("cgroup2 cgroup2 rw", v2_files),
                                          ("cgroup cgroup rw,blkio", v1_files)], ids=["v2", "v1"])
@pytest.mark.parametrize("rates, expected", [
    ({"dm-1": 100}, 100),
    ({"sda": 0, "sdb": 0, "dm-1": 100}, 100),
    ({"zd0": 100}, 100),
    ({"loop0": 100}, 100),
    ({"loop0": 0, "sda": 100}, 100),
    ({"sda": 50, "sdb": 50, "dm-1": 100}, 100),
    ({"sda": 100, "sdb": 100, "md0": 100, "dm-0": 100}, 100),
    ({"sda": 100, "sdb": 100, "dm-0": 100}, 100),
    ({"sdc": 100, "dm-2": 100, "loop0": 100}, 100),
    ({"nvme0n1": 100, "nvme0c0n1": 100, "(unknown)": 100}, 100),
    ({"dm-1": 100, "sdc": 30}, 130),
    ({"dm-2": 100, "sdc": 130}, 130),
    ({"dm-1": 100, "dm-2": 30, "sdc": 30}, 130),
], ids=str)
def test_io_counts_once(usetop, machine, mount, files, rates, expected):
    history = [files({name: rate * second for name, rate in rates.items()}) for second in (1, 2)]
    assert write_rates(usetop, machine, mount, history) == [expected]


def test_old_io_at_a_path_hides_none_above(usetop, machine):
    history = [v2_files({"sda": 9000, "dm-1": count}) for count in (0, 100, 200)]
    assert write_rates(usetop, machine, "cgroup2 cgroup2 rw", history) == [100, 100]


def test_a_loop_device_s_later_writeback_is_not_counted_again(usetop, machine):
    history = [{**v2_files({"sda": disk, "loop0": loop}), "memory.stat": f"file_dirty {dirty}\n"}
               for disk, loop, dirty in [(0, 0, 0), (0, 500, 500), (500, 500, 0), (570, 500, 0)]]
    assert write_rates(usetop, machine, "cgroup2 cgroup2 rw", history) == [500, 0, 70]


def test_a_row_that_is_repeated_counts_once(usetop, machine):
    history = [{"io.stat": 2 * f"8:0 wbytes={count}\n8:16 wbytes={count}\n"} for count in (5, 55)]
    assert write_rates(usetop, machine, "cgroup2 cgroup2 rw", history) == [100]
