"""Faults that need cgroup v2, or a machine that may be ruined."""

from kernels.guest import DATA_DISK, SWAP_DISK, Workload
from support.samples import only_row

MIB = 1 << 20
BUILD_UP_SECONDS = 2
# A starved emulator brings these about by itself.
OF_EMULATION = ("cpu.saturated", "cpu.steal", "cpu.fork_storm", "irq.overload", "kernel.errors",
                "task.blocked")


def diagnose(guest, wanted, subject, culprit=None, after=()):
    """The first finding but for those `after`, which has to be that warning."""
    guest.run(f"sleep {BUILD_UP_SECONDS}")
    findings = guest.usetop("check", "-t", 3, "--tables", "finding")["finding"]
    print([f"{each['severity']} {each['id']}: {each['summary']}" for each in findings])
    first = next(each for each in findings if each["id"] not in OF_EMULATION + after)
    blamed = first["culprits"][0]["pid"] if first["culprits"] else None
    assert (first["id"], first["subject"], blamed) == (wanted, subject, culprit)
    assert first["severity"] != "note"
    return first


def test_a_cpu_quota(guest):
    pid = guest.start("toucher 1", guest.cgroup("capped", {"cpu.max": 5000}))
    diagnose(guest, "cpu.throttled", "/capped", pid)


def test_a_pids_limit(guest):
    cgroup = guest.cgroup("crowded", {"pids.max": 9})
    pid = guest.start("sh -c 'for _ in 1 2 3 4 5 6 7 8; do sleep 100 & done; wait'", cgroup)
    diagnose(guest, "limit.pids", "/crowded", pid)


def test_an_io_limit(guest):
    device = guest.run(f"cat /sys/block/{DATA_DISK}/dev").strip()
    cgroup = guest.cgroup("slowed", {"io.max": f"{device} rbps={MIB // 2}"})
    pid = guest.start(f"dd if=/dev/{DATA_DISK} of=/dev/null bs=16k iflag=direct", cgroup)
    diagnose(guest, "disk.saturated", "/slowed", pid)


def test_oom_kills_in_a_cgroup(guest):
    cgroup = guest.cgroup("starved", {"memory.max": 8 * MIB})
    pid = guest.start("sh -c 'while :; do toucher 32; sleep 0.5; done'", cgroup)
    assert "toucher" in diagnose(guest, "memory.oom_kill", "/starved", pid)["summary"]


def test_a_cache_that_does_not_fit_its_cgroup(guest):
    cgroup = guest.cgroup("small", {"memory.max": 12 * MIB})
    pid = guest.start(f"toucher 24 /dev/{DATA_DISK}", cgroup)
    diagnose(guest, "memory.thrashing", "/small", pid)


def test_a_cgroup_that_swaps_at_its_limit(guest, swapping_cgroup):
    Workload(guest).do("main", "allocate", 32)  # It is larger, and innocent.
    pid = guest.start("toucher 24", swapping_cgroup)
    diagnose(guest, "memory.swapping", "/tight", pid)


def test_a_machine_that_swaps(guest, swap):
    available = guest.sample("--fields", "memory.available_bytes")["memory"]["available_bytes"]
    pid = guest.start(f"toucher {available // MIB + 96}")
    guest.until(lambda: int(guest.run("sleep 0.3; tail -n 1 /proc/swaps").split()[3]) > 32 * 1024,
                "swap to fill")
    diagnose(guest, "memory.swapping", "swap", pid, after=("memory.low", "memory.growth"))
    device = only_row(guest.sample("--tables", "swap"), "swap", name=f"/dev/{SWAP_DISK}")
    assert device["used_bytes"] > 16 * MIB


def test_swapping_through_a_slow_disk(guest, slow_disk):
    """A page at a time, it lets less through than the rate that is a finding by itself."""
    guest.run("echo 0 >/proc/sys/vm/page-cluster", undo="echo 3 >/proc/sys/vm/page-cluster")
    guest.run(f"mkswap {slow_disk} && swapon {slow_disk}", undo=f"swapoff {slow_disk}")
    pid = guest.start("toucher 16", guest.cgroup("tight", {"memory.high": "12M"}))
    read_sectors = "sleep 0.3; awk '{print $3}' /sys/block/dm-0/stat"
    before = int(guest.run(read_sectors))
    guest.until(lambda: int(guest.run(read_sectors)) > before + 100, "pages to come back")
    diagnose(guest, "memory.swapping", "/tight", pid)


def test_a_slow_disk(guest, slow_disk):
    pid = guest.start(f"dd if={slow_disk} of=/dev/null bs=4k iflag=direct")
    assert "dm-0 (slow)" in diagnose(guest, "disk.saturated", "dm-0", pid)["summary"]


def test_a_failing_disk(guest):
    options = "/sys/bus/pseudo/drivers/scsi_debug/opts"
    guest.run(f"echo 2 >{options}", undo=f"echo 0 >{options}")  # Sector 4660 cannot be read.
    read = "dd if=/dev/sda of=/dev/null skip=4660 count=1 iflag=direct"
    guest.start(f"sh -c 'while :; do {read}; sleep 0.7; done'")
    assert diagnose(guest, "disk.errors", "sda")["severity"] == "critical"
