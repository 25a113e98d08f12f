"""A bad cgroup file, sysfs file or mountinfo makes its own fields unknown, and no others."""

import pytest

from support.fake_machine import sysroot_arguments
from support.strict_json import row

TABLES = ("--tables", "cpu,disk,net,numa,sensor,cgroup,filesystem,collector")
MOUNTINFO = "proc/self/mountinfo"
ROOT_MOUNT = "20 1 8:0 / / rw shared:1 - ext4 /dev/sda rw\n"
CGROUP_MOUNT = "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"
WEB = "sys/fs/cgroup/web"
STALLS = "some avg10=0.00 avg60=0.00 avg300=0.00 total=700"

# For each table: what picks the row of interest.
ROWS = {
    "cgroup": {"path": "/web"}, "cpu": {"cpu": 0}, "disk": {"name": "sda"},
    "net": {"name": "eth0"}, "numa": {"node": 0}, "sensor": {"label": "temp1"},
    "filesystem": {"mount": "/"},
}

# For each file: its line, and a field that comes from it alone, with its value.
FILES = {
    f"{WEB}/cpu.stat": ("usage_usec 5000", "cgroup", "cpu_pct", 0),
    f"{WEB}/cpu.max": ("50000 100000", "cgroup", "cpu_quota", 0.5),
    f"{WEB}/cpuset.cpus.effective": ("1", "cgroup", "cpuset_cpus", 1),
    f"{WEB}/memory.current": ("8192", "cgroup", "memory_bytes", 8192),
    f"{WEB}/memory.max": ("65536", "cgroup", "memory_max_bytes", 65536),
    f"{WEB}/memory.stat": ("anon 4096", "cgroup", "anonymous_bytes", 4096),
    f"{WEB}/memory.events": ("oom_kill 3", "cgroup", "oom_kills_ever", 3),
    f"{WEB}/pids.current": ("7", "cgroup", "pids", 7),
    f"{WEB}/pids.max": ("40", "cgroup", "pids_max", 40),
    f"{WEB}/io.max": ("8:0 rbps=1000", "cgroup", "read_max_bytes_per_s", 1000),
    f"{WEB}/io.pressure": (STALLS, "cgroup", "io_pressure_pct", 0),
    "sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq": ("800", "cpu", "frequency_hertz", 8e5),
    "sys/devices/system/node/node0/meminfo": ("Node 0 MemFree: 2 kB", "numa", "free_bytes", 2048),
    "sys/block/sda/queue/rotational": ("1", "disk", "rotational", True),
    "sys/block/sda/device/ioerr_cnt": ("0x2", "disk", "errors", 0),
    "sys/class/net/eth0/mtu": ("1500", "net", "mtu_bytes", 1500),
    "sys/class/net/eth0/speed": ("8", "net", "speed_bytes_per_s", 1e6),
    "sys/class/hwmon/hwmon0/temp1_crit": ("95000", "sensor", "critical_celsius", 95),
    "sys/fs/ext4/sda/errors_count": ("3", "filesystem", "errors_ever", 3),
}
VALUES = {path: value for path, (*_, value) in FILES.items()}


@pytest.fixture
def sample_with(unprivileged_usetop, machine):
    """sample_with(path, content) is a sample in which that file is so, or is forbidden."""
    machine.files.update({path: f"{line}\n" for path, (line, *_) in FILES.items()})
    machine.files.update({
        MOUNTINFO: ROOT_MOUNT + CGROUP_MOUNT,
        "sys/devices/system/node/online": "0-1\n",
        "sys/devices/system/node/node0/cpulist": "0\n",
        "sys/devices/system/node/node1/cpulist": "1\n",
        "sys/class/hwmon/hwmon0/name": "coretemp\n",
        "sys/class/hwmon/hwmon0/temp1_input": "50000\n",
    })

    def take(path, content, is_forbidden=False):
        machine.files[path] = content
        roots = []
        for _ in range(2):
            roots.append(machine.snapshot())
            machine.advance()
            if is_forbidden:
                (roots[-1] / path).chmod(0)
        return unprivileged_usetop.sample(*TABLES, *sysroot_arguments(*roots))

    return take


def values(sample):
    """What each file's field shows. A field without its row is unknown too."""
    def value(table, field):
        found = [each for each in sample[table] or [] if ROWS[table].items() <= each.items()]
        return found[0][field] if found else None

    return {path: value(table, field) for path, (_, table, field, _) in FILES.items()}


def values_without(*tables):
    return {path: None if table in tables else value
            for path, (_, table, _, value) in FILES.items()}


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("content", [None, "", b"\n\nwhat: is\0this \xff -1\n:\n"],
                         ids=["missing", "empty", "junk"])
def test_a_useless_file(sample_with, path, content):
    assert values(sample_with(path, content)) == {**VALUES, path: None}


@pytest.mark.parametrize("path", FILES)
def test_a_forbidden_file(sample_with, path):
    sample = sample_with(path, FILES[path][0], is_forbidden=True)
    assert values(sample) == {**VALUES, path: None}


@pytest.mark.parametrize("path, content", [
    (f"{WEB}/cpu.stat", "usage_usec "),
    (f"{WEB}/cpu.max", "50000 "),
    (f"{WEB}/memory.stat", "file 1\nano"),
    (f"{WEB}/memory.events", "oom 9\noom_kill"),
    (f"{WEB}/io.max", "8:0 rbps="),
    (f"{WEB}/io.pressure", STALLS.removesuffix("700")),
    ("sys/devices/system/node/node0/meminfo", "Node 0 MemFree: "),
    ("sys/block/sda/device/ioerr_cnt", "0x"),
])
def test_a_file_cut_before_its_number(sample_with, path, content):
    assert values(sample_with(path, content)) == {**VALUES, path: None}


@pytest.mark.parametrize("path", [path for path in FILES if "cpuset" not in path])
def test_extra_columns_and_lines_change_nothing(sample_with, path):
    assert values(sample_with(path, f"{FILES[path][0]} 99 new=98\nnew_key 97\n")) == VALUES


@pytest.mark.parametrize("content", ["", b"\n\nwhat: is\0this \xff -1\n:\n"], ids=["empty", "junk"])
def test_useless_mountinfo(sample_with, content):
    sample = sample_with(MOUNTINFO, content)
    assert values(sample) == values_without("cgroup", "filesystem")
    assert row(sample["collector"], name="cgroups")["state"] == "unavailable"


@pytest.mark.parametrize("content, state", [(None, "unavailable"), (ROOT_MOUNT, "not permitted")],
                         ids=["missing", "forbidden"])
def test_unreadable_mountinfo(sample_with, content, state):
    sample = sample_with(MOUNTINFO, content, is_forbidden=content is not None)
    assert values(sample) == values_without("cgroup", "filesystem")
    for name in ("cgroups", "filesystems"):
        collector = row(sample["collector"], name=name)
        assert collector["state"] == state and f"/{MOUNTINFO}" in collector["reason"]


@pytest.mark.parametrize("end", ["30 2", "0:", "/sys/fs/cg", "shared:4", " - ", "- cgro"])
def test_mountinfo_that_is_cut_keeps_its_whole_lines(sample_with, end):
    cut = CGROUP_MOUNT[:CGROUP_MOUNT.index(end) + len(end)]
    assert values(sample_with(MOUNTINFO, ROOT_MOUNT + cut)) == values_without("cgroup")


def test_mountinfo_with_extra_tags_and_columns(sample_with):
    lines = (ROOT_MOUNT + CGROUP_MOUNT).replace(" - ", " master:2 unbindable new:9 - ")
    assert values(sample_with(MOUNTINFO, lines.replace("\n", " new 7\n"))) == VALUES
