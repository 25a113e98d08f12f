"""A small, idle, healthy machine, written as /proc and /sys trees for --sysroot.

    machine.cpus[0].grow(user=30, system=10)     # ticks a second; idle gets the rest
    machine.disks["sda"].grow(reads=100, read_sectors=800)
    machine.add_process(200, "worker", threads=3).main.use_cpu(user_pct=30)
    machine.meminfo["MemAvailable"] = 1024       # any value can be set outright
    machine.files["proc/vmstat"] = None          # or a whole file: text, bytes, or None for none
    usetop.samples(*machine.sysroots(seconds=2))

To change something between two snapshots, call snapshot(), advance() and snapshot() yourself.
"""

import os
from pathlib import Path

from support.fake_counters import TICKS_PER_SECOND, Counters
from support.fake_network import FakeNetwork
from support.fake_tasks import FakeProcess, total

BOOT_TIME = 1_700_000_000
CPU_NAMES = "user nice system idle iowait irq softirq steal guest guest_nice"
DISK_NAMES = """reads reads_merged read_sectors read_ms writes writes_merged write_sectors write_ms
    in_flight busy_ms queue_ms discards discards_merged discard_sectors discard_ms flushes
    flush_ms"""
SOFTIRQ_NAMES = "HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU"
VMSTAT_NAMES = """nr_dirty nr_writeback workingset_refault_anon workingset_refault_file pgpgin
    pgpgout pswpin pswpout allocstall_normal allocstall_movable pgfree pgactivate pgfault
    pgmajfault pgsteal_kswapd pgsteal_direct pgscan_kswapd pgscan_direct oom_kill compact_stall
    thp_fault_alloc thp_fault_fallback"""
MEMINFO_MEBIBYTES = dict(
    MemTotal=8192, MemFree=4096, MemAvailable=6144, Buffers=128, Cached=2048, SwapCached=0,
    Active=2048, Inactive=1536, SwapTotal=2048, SwapFree=2048, Dirty=4, Writeback=0,
    AnonPages=1472, Mapped=256, Shmem=64, Slab=384, SReclaimable=256, SUnreclaim=128,
    KernelStack=8, PageTables=16, CommitLimit=6144, Committed_AS=3072, AnonHugePages=0,
    HugePages_Total=0, HugePages_Free=0, HugePages_Rsvd=0, HugePages_Surp=0, Hugepagesize=2,
    Hugetlb=0,
)
CONSTANT_FILES = {
    "proc/sys/kernel/hostname": "testbox\n",
    "proc/sys/kernel/osrelease": "6.1.0\n",
    "proc/sys/kernel/pid_max": "4194304\n",
    "proc/sys/kernel/threads-max": "60000\n",
    "proc/sys/kernel/task_delayacct": "0\n",
    "proc/sys/kernel/random/boot_id": "00000000-0000-4000-8000-000000000001\n",
    "proc/sys/fs/file-nr": "1024\t0\t800000\n",
}


def write_files(root, contents):
    """Most of what a test on a fake machine costs, and twice as much by way of pathlib."""
    paths = {f"{root}/{name}": text for name, text in contents.items() if text is not None}
    for folder in dict.fromkeys(map(os.path.dirname, paths)):
        os.makedirs(folder, exist_ok=True)
    for path, text in paths.items():
        with open(path, "wb", buffering=0) as file:
            file.write(os.fsencode(text))


class CpuTicks(Counters):
    def advance(self, seconds):
        others = ("idle", "guest", "guest_nice")  # Guest time is a part of user and nice.
        used = sum(rate for name, rate in self.per_second.items() if name not in others)
        self.per_second["idle"] = TICKS_PER_SECOND - used
        super().advance(seconds)


class PerCpu(Counters):
    """A line of /proc/interrupts or /proc/softirqs, with the counters cpu0, cpu1 and so on."""

    def __init__(self, cpu_count, description=""):
        super().__init__(" ".join(f"cpu{cpu}" for cpu in range(cpu_count)))
        self.description = description


class FakeMachine:
    def __init__(self, folder, cpu_count=2):
        self._folder = Path(folder)
        self._snapshot_count = 0
        self._disk_numbers = {}
        self._disk_files = {}
        self.uptime_seconds = 1000.0
        self.load = (0.10, 0.20, 0.30)
        self.files = {}
        self.more_counters = []  # For files that are given as functions, which return the text.
        self.links = {}  # Symbolic links: their targets by path.
        self.cpus = [CpuTicks(CPU_NAMES, user=4000, system=1000, idle=95000)
                     for _ in range(cpu_count)]
        self.stat = Counters(
            ctxt=500_000, btime=BOOT_TIME, processes=900, procs_running=1, procs_blocked=0
        )
        self.meminfo = Counters(**{name: size * 1024 for name, size in MEMINFO_MEBIBYTES.items()})
        self.vmstat = Counters(VMSTAT_NAMES)
        # Stalled microseconds.
        self.pressure = {name: Counters("some full") for name in ("cpu", "memory", "io")}
        self.interrupts = {
            "24": PerCpu(cpu_count, "PCI-MSI 512000-edge      ahci[0000:00:1f.2]"),
            "25": PerCpu(cpu_count, "PCI-MSI 409600-edge      eth0"),
            "LOC": PerCpu(cpu_count, "Local timer interrupts"),
        }
        self.softirqs = {name: PerCpu(cpu_count) for name in SOFTIRQ_NAMES.split()}
        self.network = FakeNetwork(cpu_count)
        self._other_networks = {}
        self.disks = {}
        self.add_disk("sda", 8, 0)
        self.processes = {}
        self.add_process(1, "init")

    def add_disk(self, name, major, minor, partition_of=None):
        self.disks[name] = Counters(DISK_NAMES)
        self._disk_numbers[name] = (major, minor)
        attributes = {"dev": f"{major}:{minor}", "size": 1 << 28}
        if partition_of:
            folder = f"block/{partition_of}/{name}"
            attributes["partition"] = 1
        else:
            folder = f"block/{name}"
            attributes.update({"queue/rotational": 0, "queue/nr_requests": 64})
        self._disk_files[name] = {f"sys/{folder}/{key}": f"{value}\n"
                                  for key, value in attributes.items()}
        self.links[f"sys/class/block/{name}"] = f"../../{folder}"
        self.links[f"sys/dev/block/{major}:{minor}"] = f"../../{folder}"
        return self.disks[name]

    def add_process(self, pid, name, **attributes):
        """Its threads are numbered from `pid`. After the first snapshot, it is newly born."""
        start_seconds = self.uptime_seconds if self._snapshot_count else 1
        attributes.setdefault("start_ticks", round(start_seconds * TICKS_PER_SECOND))
        self.processes[pid] = FakeProcess(pid, name, **attributes)
        return self.processes[pid]

    def add_network_namespace(self, pid, inode):
        """Moves that process into a new one, which it returns."""
        self.links[f"proc/{pid}/ns/net"] = f"net:[{inode}]"
        self._other_networks[pid] = FakeNetwork(len(self.cpus))
        return self._other_networks[pid]

    def advance(self, seconds=1):
        self.uptime_seconds += seconds
        counters = [*self.cpus, self.stat, self.meminfo, self.vmstat, *self.network.counters()]
        counters += self.more_counters
        for group in (self.pressure, self.interrupts, self.softirqs, self.disks):
            counters += group.values()
        for owner in (*self.processes.values(), *self._other_networks.values()):
            counters += owner.counters()
        for each in counters:
            each.advance(seconds)

    def snapshot(self):
        """Writes the machine as it is now into a new root, and returns that."""
        self._snapshot_count += 1
        root = self._folder / f"root{self._snapshot_count}"
        files = {name: text() if callable(text) else text for name, text in self.files.items()}
        write_files(root, {**self._usual_files(), **files})
        for name, target in self.links.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).symlink_to(target)
        return root

    def sysroots(self, samples=1, seconds=1):
        """The arguments that give usetop so many samples of that length."""
        roots = [self.snapshot()]
        for _ in range(samples):
            self.advance(seconds)
            roots.append(self.snapshot())
        return sysroot_arguments(*roots)

    def _usual_files(self):
        all_cpus = f"0-{len(self.cpus) - 1}" if len(self.cpus) > 1 else "0"
        idle_seconds = total(self.cpus)["idle"] / TICKS_PER_SECOND
        files = {
            **CONSTANT_FILES,
            **self.network.files(),
            "proc/uptime": f"{self.uptime_seconds:.2f} {idle_seconds:.2f}\n",
            "proc/loadavg": self._loadavg(),
            "proc/stat": self._stat(),
            "proc/meminfo": "".join(self._meminfo_lines()),
            "proc/vmstat": self.vmstat.listing(),
            "proc/diskstats": "".join(self._diskstats_lines()),
            "proc/interrupts": self._per_cpu_table(self.interrupts),
            "proc/softirqs": self._per_cpu_table(self.softirqs),
        }
        for pid, network in self._other_networks.items():
            files.update((path.replace("proc/", f"proc/{pid}/"), text)
                         for path, text in network.files().items() if path.startswith("proc/"))
        for name in ("online", "possible", "present"):
            files[f"sys/devices/system/cpu/{name}"] = all_cpus + "\n"
        for name, stalls in self.pressure.items():
            files[f"proc/pressure/{name}"] = "".join(
                f"{kind} avg10=0.00 avg60=0.00 avg300=0.00 total={microseconds}\n"
                for kind, microseconds in stalls.items()
            )
        for number in filter(str.isdigit, self.interrupts):
            files[f"proc/irq/{number}/smp_affinity_list"] = all_cpus + "\n"
        for name in self.disks:
            files.update(self._disk_files[name])
        for process in self.processes.values():
            files.update(process.files(all_cpus))
        return files

    def _loadavg(self):
        averages = " ".join(f"{average:.2f}" for average in self.load)
        tids = [thread.tid for process in self.processes.values() for thread in process.threads]
        return f"{averages} {self.stat['procs_running']}/{len(tids)} {max(tids, default=0)}\n"

    def _stat(self):
        interrupts = sum(sum(line.values()) for line in self.interrupts.values())
        softirqs = [sum(line.values()) for line in self.softirqs.values()]
        return (
            f"cpu  {total(self.cpus).line()}\n"
            + "".join(f"cpu{number} {cpu.line()}\n" for number, cpu in enumerate(self.cpus))
            + f"intr {interrupts} 0 0\n"
            + self.stat.listing()
            + f"softirq {sum(softirqs)} {' '.join(map(str, softirqs))}\n"
        )

    def _meminfo_lines(self):
        for name, value in self.meminfo.items():
            yield f"{name + ':':<16}{value:>8}{'' if name.startswith('HugePages_') else ' kB'}\n"

    def _diskstats_lines(self):
        for name, counters in self.disks.items():
            major, minor = self._disk_numbers[name]
            yield f"{major:4} {minor:7} {name} {counters.line()}\n"

    def _per_cpu_table(self, lines):
        text = " " * 11 + "".join(f"CPU{cpu:<8}" for cpu in range(len(self.cpus))) + "\n"
        for name, line in lines.items():
            counts = "".join(f" {count:10}" for count in line.values())
            text += f"{name:>4}:{counts}   {line.description}".rstrip() + "\n"
        return text


def sysroot_arguments(*roots):
    return [word for root in roots for word in ("--sysroot", str(root))]
