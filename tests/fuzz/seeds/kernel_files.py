"""A sysroot, and each of its files with more and more of its numbers at the edges."""

import random
import re
import shutil
import tempfile

from support.fake_machine import FakeMachine
from support.fake_server import add_equipment

PRESSURE = "some avg10=0.00 total=5\nfull avg10=0.00 total=3"
V2_CGROUP = {
    "cgroup.controllers": "cpu memory io pids",
    "cgroup.events": "populated 1",
    "cpu.max": "50000 100000",
    "cpu.stat": "usage_usec 1000\nnr_periods 10\nnr_throttled 1\nthrottled_usec 7",
    "cpu.pressure": PRESSURE,
    "cpuset.cpus.effective": "0-1",
    "io.stat": "8:0 rbytes=100 wbytes=0 rios=1 wios=0",
    "memory.current": 4096,
    "memory.max": 8192,
    "memory.events": "high 1\nmax 2\noom_kill 4",
    "memory.stat": "anon 1\nfile 2\ninactive_file 1\nworkingset_refault_file 10",
    "pids.current": 1,
    "pids.max": 40,
}
FILES = {
    "proc/self/mountinfo": "20 1 8:0 / / rw shared:1 - ext4 /dev/sda rw\n"
                           "21 20 0:33 / /my\\040disk rw - btrfs /dev/sdb ro\n"
                           "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
                           "31 20 0:27 / /sys/fs/v1 rw - cgroup cgroup rw,blkio",
    "sys/fs/v1/web/blkio.throttle.io_serviced": "8:0 Read 5\n8:0 Write 6\nTotal 11",
    "sys/fs/ext4/sda/errors_count": 3,
    "sys/fs/btrfs/id/devices/sdb": "",
    "sys/fs/btrfs/id/devinfo/1/error_stats": "write_errs 1\nread_errs 2",
    "sys/class/powercap/intel-rapl:0/name": "package-0",
    "sys/class/powercap/intel-rapl:0/energy_uj": 5000,
    "sys/class/powercap/intel-rapl:0/max_energy_range_uj": 9000,
    "sys/class/net/eth0/speed": 1000,
    "sys/devices/system/node/node0/numastat": "numa_hit 5\nnuma_miss 1",
    "proc/spl/kstat/zfs/arcstats": "c_min 4 1024\nsize 4 4096",
    "proc/sys/net/netfilter/nf_conntrack_count": 90,
    "proc/sys/net/netfilter/nf_conntrack_max": 100,
    "dev/kmsg": "3,2,999000000,-;I/O error, dev sda \\xc3\\xa9\n SUBSYSTEM=block\n"
                "6,5,999000000,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/web,task=x\n"
                "3,6,999000000,-;Memory cgroup out of memory: Killed process 77 (x) total-vm:9kB",
    **{f"sys/fs/cgroup/web/{name}": text for name, text in V2_CGROUP.items()},
}
EDGES = [-1, 0, 2**31 - 1, -2**31, 2**32 - 1, 2**32, 2**63 - 1, -2**63, 2**63, 2**64 - 1, 2**64]
WORDS = ["\f", "max", *(f" {edge} " for edge in EDGES), *map(str, EDGES)]


def write_sysroot(root):
    with tempfile.TemporaryDirectory() as scratch:
        machine = add_equipment(FakeMachine(scratch))
        machine.add_process(200, "server", threads=2, cgroup="/web")
        machine.files.update({path: f"{text}\n" for path, text in FILES.items()})
        # A run that crashed has left one of its files damaged.
        shutil.rmtree(root, ignore_errors=True)
        shutil.move(machine.snapshot(), root)


def with_edges(text, share, dice):
    """Mutating bytes seldom makes the numbers at which sums and casts overflow."""

    def replacement(number):
        return b"%d" % dice.choice(EDGES) if dice.random() < share else number[0]

    return re.sub(rb"\b\d+\b", replacement, text)


def seeds(folder):
    root = folder / "sysroot"
    write_sysroot(root)
    dice = random.Random(1)
    for file in sorted(path for path in root.rglob("*") if path.is_file()):
        for share in (0, 0.05, 0.2, 0.5, 0.8, 1):
            texts = b"\f".join(with_edges(file.read_bytes(), share, dice) for _ in range(2))
            yield bytes(file.relative_to(root)) + b"\n" + texts
