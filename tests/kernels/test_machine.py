"""Eight CPUs in two NUMA nodes, and cgroup v2's figures."""

import re

from pytest import approx

from kernels.guest import CGROUPS, EXACT_SECONDS, NODE_CPUS, Workload, Watch
from support.samples import amount, only_row

MIB = 1 << 20


def test_no_collector_fails(guest):
    tables = "collector,system,cpu,memory,disk,net,tcp,softnet,irq,cgroup,filesystem,socket," \
             "swap,numa,sensor,limits,kernel_message,process"
    sample = guest.sample("--tables", tables, "--top", 1)
    states = {row["name"]: row["state"] for row in sample["collector"]}
    assert "failed" not in states.values(), sample["collector"]
    for name in "stat pressure interrupts disks links tasks cgroups kmsg sockets numa".split():
        assert states[name] == "ok", only_row(sample, "collector", name=name)


def assert_online(sample, cpus):
    assert sorted(row["cpu"] for row in sample["cpu"] if row["busy_pct"] is not None) == cpus
    assert [row["cpus"] for row in sample["numa"]] == [len(cpus) // 2] * 2
    assert sample["system"]["cpus"] == len(cpus)
    assert {row["cpu"] for row in sample["irq_cpu"]} <= set(cpus)


def has_every_rate(sample):
    """An emulated CPU can go without a tick for a whole interval."""
    return all(cpu["busy_pct"] is not None for cpu in sample["cpu"])


def test_cpus_go_off_and_on_line(guest):
    fields = "cpu.cpu,cpu.busy_pct,cpu.idle_pct,system.cpus,system.busy_pct,numa.node,numa.cpus," \
             "numa.busy_pct,irq_cpu.name,irq_cpu.cpu,irq_cpu.count_per_s,softnet.cpu"
    watch = Watch(guest, "--fields", fields)
    for online, cpus in ((0, [0, 1, 3, 4, 5, 6]), (1, list(range(8)))):
        for cpu in (2, 7):
            switch = f"/sys/devices/system/cpu/cpu{cpu}/online"
            guest.run(f"echo {online} >{switch}", undo=f"echo 1 >{switch}")
        watch.catch_up()
        assert_online(watch.until(has_every_rate), cpus)
    for sample in watch.samples:
        for row in (sample["system"], *sample["cpu"], *sample["numa"]):
            assert row["busy_pct"] is None or 0 <= row["busy_pct"] <= 100, sample
        assert all((row["count_per_s"] or 0) < 1e5 for row in sample["irq_cpu"]), sample


def test_numa_rows_show_where_the_work_is(guest):
    bound = guest.cgroup("bound", {"cpuset.cpus": NODE_CPUS[1], "cpuset.mems": 1})
    Workload(guest, bound).do("main", "allocate", 32)
    watch = Watch(guest, "--tables", "numa")
    # A starved emulator loses a busy CPU's ticks but no idle time, so none of the node's may idle.
    for cpu in range(4, 8):
        guest.start(f"taskset {1 << cpu:x} toucher 1", bound)
    nodes = watch.until(lambda sample: (sample["numa"][1]["busy_pct"] or 0) >= 90)["numa"]
    assert [(row["node"], row["cpu_list"]) for row in nodes] == list(enumerate(NODE_CPUS))
    assert nodes[0]["anonymous_bytes"] < 32 * MIB <= nodes[1]["anonymous_bytes"]
    for node in nodes:
        meminfo = guest.run(f"cat /sys/devices/system/node/node{node['node']}/meminfo")
        assert node["total_bytes"] == 1024 * int(re.search(r"MemTotal: +(\d+)", meminfo)[1])


def test_a_cgroup_s_limits_and_use(guest, slow_disk):
    limits = {"cpu.max": "150000 100000", "cpuset.cpus": "1-3", "memory.max": 96 * MIB,
              "memory.high": 80 * MIB, "pids.max": 30}
    guest.cgroup("shop", limits)
    workload = Workload(guest, "shop")
    workload.do("main", "allocate", 16)
    watch = Watch(guest, "--tables", "cgroup", "-d", EXACT_SECONDS)
    row = only_row(watch.samples[-1], "cgroup", path="/shop")
    names = "cpu_quota cpuset_cpus memory_max_bytes memory_high_bytes pids_max pids".split()
    assert [row[name] for name in names] == [1.5, 3, 96 * MIB, 80 * MIB, 30, 1]
    assert row["anonymous_bytes"] == approx(16 * MIB, abs=2 * MIB)
    assert row["cpu_pressure_pct"] is not None and row["io_pressure_pct"] is not None

    def used_seconds():
        return int(guest.run(f"cat {CGROUPS}/shop/cpu.stat").split()[1]) / 1e6

    before = used_seconds()
    # The kernel counts this both at the mapped device and at the disk below it.
    guest.run(f"(echo 0 >{CGROUPS}/shop/cgroup.procs; "
              f"exec dd if={slow_disk} of=/dev/null bs=1M count=4 iflag=direct)")
    workload.do("main", "burn", 300)
    samples = watch.catch_up()
    cpu_seconds = amount(samples, "cpu_pct", "cgroup", path="/shop") / 100
    assert cpu_seconds == approx(used_seconds() - before, rel=0.2)
    read_bytes = amount(samples, "read_bytes_per_s", "cgroup", path="/shop")
    assert read_bytes == approx(4 * MIB, rel=0.2)
