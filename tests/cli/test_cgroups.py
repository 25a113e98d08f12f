"""The cgroup table from sysroots, with figures worked out by hand."""

import pytest

from support.fake_machine import sysroot_arguments

MIB = 1 << 20
NO_V1_LIMIT = 9223372036854771712
ID = "0123456789abcdef" * 4
POD = "11111111-2222-3333-4444-555555555555"
V2_MOUNT = "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"


def v1_mounts(*names, root="/"):
    return "".join(
        f"{40 + index} 1 0:{40 + index} {root} /sys/fs/cgroup/{name} rw - cgroup cgroup rw,{name}\n"
        for index, name in enumerate(names)
    )


def cgroups(usetop, machine, mounts, before, changes=None):
    """The rows by path, when the files under /sys/fs/cgroup change so over two seconds."""
    machine.files["proc/self/mountinfo"] = mounts
    roots = []
    for files in (before, changes or {}):
        for name, text in files.items():
            machine.files[f"sys/fs/cgroup/{name}"] = None if text is None else f"{text}\n"
        roots.append(machine.snapshot())
        machine.advance(2)
    rows = usetop.sample("--tables", "cgroup", *sysroot_arguments(*roots))["cgroup"]
    assert len({row["path"] for row in rows}) == len(rows)
    return {row["path"]: row for row in rows}


def assert_holds(row, **expected):
    assert {name: row[name] for name in expected} == expected


def pressure(some, full):
    averages = "avg10=0.00 avg60=0.00 avg300=0.00"
    return f"some {averages} total={some}\nfull {averages} total={full}"


def test_v2(usetop, machine):
    rows = cgroups(usetop, machine, V2_MOUNT, {
        "a/cpu.max": "50000 100000", "a/memory.max": 400 * MIB, "a/pids.max": 40,
        "a/b/cpu.max": "max 100000", "a/b/memory.max": "max", "a/b/memory.high": 800 * MIB,
        "a/b/pids.max": "max", "a/b/pids.current": 10, "a/b/pids.events": "max 1",
        "a/b/cpu.stat": "usage_usec 1000\nnr_periods 10\nnr_throttled 1\nthrottled_usec 0",
        "a/b/memory.current": 300 * MIB,
        "a/b/memory.stat": "workingset_refault_anon 0\nworkingset_refault_file 10",
        "a/b/memory.events": "low 0\nhigh 1\nmax 2\noom 3\noom_kill 4\noom_group_kill 9",
        "a/b/io.stat": "8:0 rbytes=100 wbytes=0 rios=1 wios=0\n8:16 ",
        "a/b/io.pressure": pressure(0, 0),
    }, {
        "a/b/cpu.stat": "usage_usec 501000\nnr_periods 30\nnr_throttled 6\nthrottled_usec 200000",
        "a/b/pids.events": "max 7",
        "a/b/memory.stat": f"anon {50 * MIB}\nfile {250 * MIB}\ninactive_file {200 * MIB}\n"
                           "workingset_refault_anon 2\nworkingset_refault_file 18",
        "a/b/memory.events": "low 0\nhigh 3\nmax 8\noom 9\noom_kill 6\noom_group_kill 99",
        "a/b/io.stat": "8:0 rbytes=1100 wbytes=600 rios=5 wios=2\n8:16 rbytes=1000 wbytes=0 rios=2",
        "a/b/io.pressure": pressure(1_000_000, 500_000),
    })
    assert_holds(
        rows["/a/b"], parent="/a", depth=2, name="b", cpu_pct=25, cpu_limit=0.5, cpu_limit_pct=50,
        cpu_quota=None, throttled_pct=25, throttled_time_pct=10, working_set_bytes=100 * MIB,
        memory_limit_bytes=400 * MIB, memory_limit_pct=25, memory_max_bytes=None,
        anonymous_bytes=50 * MIB, limit_hits_per_s=4, oom_kills=2, refault_bytes_per_s=5 * 4096,
        read_bytes_per_s=1000, write_bytes_per_s=300, reads_per_s=3, pids_limit_pct=25,
        refused_forks_per_s=3, io_pressure_pct=50, io_full_pressure_pct=25, cpu_pressure_pct=None)
    assert_holds(rows["/"], parent=None, depth=0, cpu_limit=None, own_container=False)


@pytest.mark.parametrize("name, major", [("dm-0", 253), ("md0", 9), ("loop0", 7)])
def test_io_through_an_upper_device_counts_once(usetop, machine, name, major):
    machine.add_disk(name, major, 0)
    rows = cgroups(usetop, machine, V2_MOUNT, {"a/io.stat": f"{major}:0 rbytes=0\n8:0 rbytes=0"},
                   {"a/io.stat": f"{major}:0 rbytes=4000\n8:0 rbytes=4000"})
    assert rows["/a"]["read_bytes_per_s"] == 2000


@pytest.mark.parametrize("at_the_root, rate", [
    ("8:0 Read 0\nTotal 0", 0), ("Total 0", None), ("7:0 Read 9\nTotal 9", None)])
def test_v1_io_is_unknown_where_no_disk_counts_it(usetop, machine, at_the_root, rate):
    machine.add_disk("loop0", 7, 0)
    name = "blkio.throttle.io_service_bytes_recursive"
    rows = cgroups(usetop, machine, v1_mounts("blkio"),
                   {f"blkio/{name}": at_the_root, f"blkio/a/{name}": "Total 0"})
    assert_holds(rows["/a"], read_bytes_per_s=rate, write_bytes_per_s=rate)


def test_v1_io_is_unknown_in_a_container_too(usetop, machine):
    mounts = "30 1 0:26 /docker/abc /sys/fs/cgroup/blkio rw - cgroup cgroup rw,blkio\n"
    rows = cgroups(usetop, machine, mounts,
                   {"blkio/blkio.throttle.io_service_bytes_recursive": "Total 0"})
    assert_holds(rows["/docker/abc"], read_bytes_per_s=None, write_bytes_per_s=None)


def test_a_v1_limit_on_a_mapped_device_is_held_against_that_device(usetop, machine):
    machine.add_disk("dm-0", 253, 0)
    counts = "blkio/a/blkio.throttle.io_service_bytes_recursive"
    rows = cgroups(usetop, machine, v1_mounts("blkio"), {
        "blkio/a/blkio.throttle.write_bps_device": "253:0 1000",
        counts: "253:0 Read 7\n253:0 Write 100\n253:0 Total 107\nTotal 107",
    }, {counts: "8:0 Write 9000\n253:0 Read 7\n253:0 Write 1700\n253:0 Total 1707\nTotal 10707"})
    assert_holds(rows["/a"], write_max_bytes_per_s=1000, write_max_pct=80, read_max_pct=None)


def test_v1_joins_its_hierarchies_by_path(usetop, machine):
    mounts = v1_mounts("cpu,cpuacct", "memory", "blkio", "cpuset")
    rows = cgroups(usetop, machine, mounts, {
        "cpu,cpuacct/a/cpuacct.usage": 0, "cpu,cpuacct/a/cpu.cfs_quota_us": 75000,
        "cpu,cpuacct/a/cpu.cfs_period_us": 50000, "cpuset/a/cpuset.cpus": "1",
        "cpu,cpuacct/a/cpu.stat": "nr_periods 0\nnr_throttled 0\nthrottled_time 0",
        "cpu,cpuacct/free/cpu.cfs_quota_us": -1, "cpu,cpuacct/free/cpu.cfs_period_us": 100000,
        "cpuset/free/cpuset.effective_cpus": "0-1",
        "memory/free/memory.limit_in_bytes": NO_V1_LIMIT,
        "memory/a/memory.limit_in_bytes": 64 * MIB, "memory/a/memory.usage_in_bytes": 60 * MIB,
        "memory/a/memory.stat": f"inactive_file 1\ntotal_inactive_file {12 * MIB}",
        "memory/a/memory.failcnt": 5,
        "memory/a/memory.oom_control": "oom_kill_disable 0\noom_kill 0",
        "blkio/a/blkio.throttle.io_service_bytes": "Total 0",
    }, {
        "cpu,cpuacct/a/cpuacct.usage": 1_600_000_000,
        "cpu,cpuacct/a/cpu.stat": "nr_periods 40\nnr_throttled 4\nthrottled_time 100000000",
        "memory/a/memory.failcnt": 25,
        "memory/a/memory.oom_control": "oom_kill_disable 0\noom_kill 1",
        "blkio/a/blkio.throttle.io_service_bytes":
            "8:0 Read 400\n8:0 Write 200\n8:0 Sync 600\n8:0 Total 600\nTotal 600",
    })
    assert_holds(
        rows["/a"], cpu_pct=80, cpu_quota=1.5, cpu_limit=1, cpu_limit_pct=80, throttled_pct=10,
        throttled_time_pct=5, memory_limit_pct=75, limit_hits_per_s=10, oom_kills=1,
        read_bytes_per_s=200, write_bytes_per_s=100, pids=None)
    assert_holds(rows["/free"], cpu_limit=None, memory_limit_bytes=None)


def test_hybrid_takes_time_and_pressure_from_v2(usetop, machine):
    mounts = v1_mounts("pids") + V2_MOUNT.replace("/sys/fs/cgroup", "/sys/fs/cgroup/unified")
    rows = cgroups(usetop, machine, mounts, {
        "pids/a/pids.current": 3, "pids/a/pids.max": 4, "pids/v1 only/pids.current": 1,
        "unified/a/cpu.stat": "usage_usec 0", "unified/a/cpu.pressure": pressure(0, 0),
    }, {"unified/a/cpu.stat": "usage_usec 3000000", "unified/a/cpu.pressure": pressure(400000, 0)})
    assert_holds(rows["/a"], cpu_pct=150, cpu_pressure_pct=20, pids_limit_pct=75)
    assert_holds(rows["/v1 only"], cpu_pct=None, pids=1)


def test_a_cgroup_made_anew_gives_no_spike(usetop, machine):
    rows = cgroups(
        usetop, machine, V2_MOUNT,
        {"a/cpu.stat": "usage_usec 9000", "a/io.stat": "8:0 rbytes=1", "gone/pids.current": 1},
        {"a/cpu.stat": "usage_usec 10", "a/io.stat": "8:0 rbytes=999", "gone/pids.current": None,
         "found/cpu.stat": "usage_usec 99000000"})
    assert set(rows) == {"/", "/a", "/found"}
    assert_holds(rows["/a"], cpu_pct=None, read_bytes_per_s=None)
    assert_holds(rows["/found"], cpu_pct=None)


POD_SLICE = f"kubepods-burstable-pod{POD.replace('-', '_')}.slice"


@pytest.mark.parametrize("path, name, unit, container, pod", [
    (r"system.slice/my\x2dapp.service", "my-app.service", r"my\x2dapp.service", None, None),
    (f"system.slice/docker-{ID}.scope", "docker-0123456789ab", f"docker-{ID}.scope", ID, None),
    (f"kubepods/pod{POD}/{ID}", "0123456789ab", None, ID, POD),
    (f"kubepods.slice/{POD_SLICE}", "pod-11111111", POD_SLICE, None, POD),
    (f"{POD_SLICE}:cri-containerd:{ID}", "cri-containerd:0123456789ab", None, ID, POD),
    ("lxc.payload.web/init.scope", "init.scope", "init.scope", "web", None),
])
def test_names(usetop, machine, path, name, unit, container, pod):
    rows = cgroups(usetop, machine, V2_MOUNT, {f"{path}/pids.current": 1})
    assert_holds(rows[f"/{path}"], name=name, unit=unit, container_id=container, pod_id=pod)


@pytest.mark.parametrize("mounts, lines, files, own, container", [
    (V2_MOUNT, "0::/a:b\n", {"a:b/pids.current": 1}, "/a:b", None),
    (V2_MOUNT, "0::/\n", {"cgroup.events": "populated 1", "memory.max": MIB}, "/", "/"),
    (V2_MOUNT, f"1:cpu:/\n0::/{ID}/x\n", {f"{ID}/memory.max": MIB, f"{ID}/x/pids.current": 1},
     f"/{ID}/x", f"/{ID}"),
    (v1_mounts("memory", root="/jobs/7"), "4:memory:/jobs/7\n0::/\n",
     {"memory/memory.limit_in_bytes": NO_V1_LIMIT,
      "memory/memory.stat": f"hierarchical_memory_limit {MIB}"}, "/jobs/7", "/jobs/7"),
], ids=["host", "namespace", "host's tree", "v1 subtree"])
def test_where_usetop_runs(usetop, machine, mounts, lines, files, own, container):
    machine.files["proc/self/cgroup"] = lines
    rows = cgroups(usetop, machine, mounts, files).values()
    assert [row["path"] for row in rows if row["own"]] == [own]
    inside = [(row["path"], row["memory_limit_bytes"]) for row in rows if row["own_container"]]
    assert inside == ([(container, MIB)] if container else [])


@pytest.mark.parametrize("capture, path, expected", [
    ("pcp-cgroup-v2", "/system.slice/crond.service",
     {"working_set_bytes": 8732672 - 180224, "pids": 1, "pids_limit": 18722}),
    ("pcp-cgroup-v1-systemd", "/system.slice", {"memory_bytes": 9977856}),
    ("pcp-cgroup-v1-rhel6", "/", {"memory_bytes": 1389240320, "memory_limit_bytes": None}),
])
def test_real_machines(usetop, captures, capture, path, expected):
    roots = sysroot_arguments(captures / capture, captures / capture)
    rows = usetop.sample("--tables", "cgroup", *roots)["cgroup"]
    assert_holds(next(row for row in rows if row["path"] == path), **expected)
