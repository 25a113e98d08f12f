"""The faults and the healthy loads. Each sets itself up in a Lab, with sizes from its dice."""

import contextlib
import dataclasses
import os
from pathlib import Path

import pytest

from faults.lab import FAR
from support.waiting import wait_until

PORT = 7000
LOOPBACK = "127.0.0.1"


@dataclasses.dataclass
class Expected:
    id: str
    culprits: list  # The first culprit is one of these pids.
    subject: str = ""  # A part of it.
    severities: tuple = ("warning", "critical")
    # The kernel tells only root, or the owner, who holds a descriptor.
    culprit_needs_root: bool = False
    # They only suffer, so they are the finding's victims, and it has no culprit.
    are_victims: bool = False


def needs_cpus(lab, count):
    if len(lab.cpus) < count:
        pytest.skip(f"needs {count} CPUs")


def more_spinners_than_cpus(lab):
    count = len(lab.cpus) + lab.dice.randint((len(lab.cpus) + 1) // 2, 2 * len(lab.cpus))
    return Expected("cpu.saturated", [lab.start("spinner", "spin") for _ in range(count)])


def hot_thread(lab):
    needs_cpus(lab, 2)
    pid = lab.start("server", "hot_thread", lab.dice.randint(4, 60))
    return Expected("cpu.hot_thread", [pid], severities=("note",))


def pinned_to_one_cpu(lab):
    needs_cpus(lab, 2)
    cpu = lab.dice.choice(lab.cpus)
    pids = [lab.start("pinned", "spin", cpu) for _ in range(lab.dice.randint(2, 5))]
    return Expected("cpu.pinned", pids, f"CPU {cpu}")


def cpu_quota(lab):
    quota = lab.dice.randint(20, 50) * 1000
    cgroup = lab.cgroup("cpu", v1={"cpu.cfs_quota_us": quota}, v2={"cpu.max": quota})
    pids = [lab.start("capped", "spin", cgroup=cgroup) for _ in range(lab.dice.randint(1, 3))]
    return Expected("cpu.throttled", pids, cgroup.name)


def fork_storm(lab):
    count = lab.dice.randint(3, 5) * len(lab.cpus)
    pids = [lab.start("forker", "fork_storm", 10_000) for _ in range(count)]
    return Expected("cpu.fork_storm", pids)


def leak(lab):
    pid = lab.start("leaker", "leak", lab.dice.randint(3, 30))
    return Expected("memory.growth", [pid], severities=("note", "warning", "critical"))


def oom_kills(lab):
    mib = lab.dice.randint(32, 96)
    cgroup = lab.memory_cgroup(mib)
    pid = lab.start("breeder", "breed_gluttons", 2 * mib, cgroup=cgroup)
    return Expected("memory.oom_kill", [pid], cgroup.name)


def cache_thrashing(lab):
    mib = lab.dice.randint(24, 40)
    path = lab.ext4(4 * mib) / "data"
    cgroup = lab.memory_cgroup(mib)
    pid = lab.start("rereader", "reread", path, 2 * mib, cgroup=cgroup)
    return Expected("memory.thrashing", [pid], cgroup.name)


def saturated_disk(lab):
    device = lab.loop_device(64)
    lab.start("bystander", "spin")
    threads, kib = lab.dice.randint(8, 32), lab.dice.choice([512, 1024])
    pid = lab.start("writer", "write_directly", device, 64, threads, kib)
    return Expected("disk.saturated", [pid], device.name)


def full_filesystem(lab):
    mount = lab.tmpfs(f"size={lab.dice.randint(8, 64)}m")
    pid = lab.start("filler", "fill_filesystem", mount / "log")
    return Expected("fs.full", [pid], str(mount), culprit_needs_root=True)


def no_inodes(lab):
    mount = lab.tmpfs(f"size=16m,nr_inodes={lab.dice.randint(100, 3000)}")
    pid = lab.start("litterer", "use_up_inodes", mount)
    return Expected("fs.inodes", [pid], str(mount), culprit_needs_root=True)


def frozen_filesystem(lab):
    mount = lab.ext4(16)
    with contextlib.ExitStack() as frozen:
        lab.here.run("fsfreeze", "--freeze", mount)
        frozen.callback(lab.here.run, "fsfreeze", "--unfreeze", mount)
        count = lab.dice.randint(1, 4)
        pids = [lab.start("logger", "append_line", mount / "log") for _ in range(count)]
        # The writers cannot be ended before the thaw, so that has to come first.
        lab.push(frozen.pop_all())
    wait_until(lambda: all(") D " in Path(f"/proc/{pid}/stat").read_text() for pid in pids))
    return Expected("task.blocked", pids, are_victims=True)


def qdisc_drops(lab):
    there = lab.link()
    shaper = ("tbf", "rate", f"{lab.dice.randint(1, 4)}mbit", "burst", "8k", "limit", "16k")
    lab.here.run("tc", "qdisc", "add", "dev", "near", "root", *shaper, needs="the tbf qdisc")
    lab.start("receiver", "read_udp", FAR, PORT, 10**6, namespace=there)
    pid = lab.start("flooder", "send_udp", FAR, PORT, lab.dice.randint(1500, 5000))
    return Expected("net.drops", [pid], "near", culprit_needs_root=True)


def tcp_loss(lab):
    there = lab.link()
    lab.start("receiver", "read_tcp", FAR, PORT, namespace=there)
    pid = lab.start("sender", "send_tcp", FAR, PORT, lab.dice.randint(2, 8), 4)
    lose = f"tcp dport {PORT} numgen random mod 100 < {lab.dice.randint(4, 12)} drop"
    chain = f"chain input {{ type filter hook input priority 0; {lose}; }}"
    there.run("nft", f"table inet lossy {{ {chain}; }}", needs="nftables")
    return Expected("tcp.retransmits", [pid], culprit_needs_root=True, are_victims=True)


def listen_overflow(lab):
    pid = lab.start("deaf", "never_accept", LOOPBACK, PORT, lab.dice.randint(1, 16))
    lab.start("caller", "connect", LOOPBACK, PORT, lab.dice.randint(30, 200))
    return Expected("tcp.listen_overflow", [pid], str(PORT), culprit_needs_root=True)


def slow_udp_reader(lab):
    pid = lab.start("dawdler", "read_udp", LOOPBACK, PORT, lab.dice.randint(10, 200))
    lab.start("talker", "send_udp", LOOPBACK, PORT, lab.dice.randint(1000, 5000))
    return Expected("udp.drops", [pid], str(PORT), culprit_needs_root=True)


def zombies(lab):
    return Expected("task.zombies", [lab.start("neglecter", "zombies", lab.dice.randint(30, 300))])


def out_of_descriptors(lab):
    pid = lab.start("hoarder", "use_up_descriptors", lab.dice.randint(32, 1024))
    return Expected("limit.files", [pid])


def pids_limit(lab):
    limit = {"pids.max": lab.dice.randint(8, 60)}
    cgroup = lab.cgroup("pids", v1=limit, v2=limit)
    pid = lab.start("spawner", "fork_to_the_limit", cgroup=cgroup)
    return Expected("limit.pids", [pid], cgroup.name)


FAULTS = [
    more_spinners_than_cpus, hot_thread, pinned_to_one_cpu, cpu_quota, fork_storm, leak, oom_kills,
    cache_thrashing, saturated_disk, full_filesystem, no_inodes, frozen_filesystem, qdisc_drops,
    tcp_loss, listen_overflow, slow_udp_reader, zombies, out_of_descriptors, pids_limit,
]


def quota_on_short_commands(lab):
    cgroup = lab.cgroup("cpu", v1={"cpu.cfs_quota_us": 30000}, v2={"cpu.max": 30000})
    pid = lab.script("while :; do sha256sum /bin/bash /bin/bash /bin/bash; done", cgroup)
    return Expected("cpu.throttled", [pid], cgroup.name)


def script_in_a_directory_without_inodes(lab):
    mount = lab.tmpfs("size=16m,nr_inodes=300")
    lab.script(f"cd {mount}; exec sleep 40")
    pid = lab.script(f"cd {mount}; while :; do true >$((n += 1)) || /bin/sleep 0.05; done")
    return Expected("fs.inodes", [pid], str(mount), culprit_needs_root=True)


# The same troubles from scripts, whose commands are gone before anybody looks.
SCRIPTED_FAULTS = [quota_on_short_commands, script_in_a_directory_without_inodes]


def io_limit(lab):
    device = lab.loop_device(64)
    number = device.stat().st_rdev
    disk, rate = f"{os.major(number)}:{os.minor(number)}", lab.dice.randint(2, 8) << 20
    cgroup = lab.cgroup("io", v1={"blkio.throttle.write_bps_device": f"{disk} {rate}"},
                        v2={"io.max": f"{disk} wbps={rate}"})
    pid = lab.start("writer", "write_directly", device, 64, 4, 64, cgroup=cgroup)
    return Expected("disk.saturated", [pid], cgroup.name)


def half_busy(lab):
    for _ in lab.cpus:
        lab.start("worker", "spin_half_the_time")


def full_page_cache(lab):
    """A cgroup stands in for the machine, whose cache would take too long to fill."""
    mib = lab.dice.randint(24, 40)
    path = lab.ext4(4 * mib) / "data"
    lab.start("cacher", "fill_cache", path, 2 * mib, cgroup=lab.memory_cgroup(mib))


def thousands_of_sleepers(lab):
    for _ in range(4):
        lab.start("sleeper", "sleepers", lab.dice.randint(500, 1000))


def moderate_traffic(lab):
    lab.start("writer", "write_directly", lab.loop_device(32), 32, 1, 64, lab.dice.randint(20, 100))
    there = lab.link()
    lab.start("receiver", "read_tcp", FAR, PORT, namespace=there)
    lab.start("sender", "send_tcp", FAR, PORT, 2, lab.dice.randint(2, 10))


def configure_script(lab):
    lab.start("configure", "fork_storm", lab.dice.randint(500, 900))


def niced_batch_beside_a_service(lab):
    lab.script("nice -n 19 sha256sum /dev/zero & " * 3 * len(lab.cpus) + "wait")
    lab.start("service", "spin_half_the_time")


HEALTHY_LOADS = [
    half_busy, full_page_cache, thousands_of_sleepers, moderate_traffic, configure_script,
    niced_batch_beside_a_service,
]
