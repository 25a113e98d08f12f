"""Whether cost grows faster than the number of CPUs, disks, interfaces and the like.

Each load yields the command that runs usetop among so many of its things.
"""

import contextlib
import json
import subprocess
import tempfile

from bench.scenarios import scenario
from bench.scenarios.commands import median_cpu_ms
from support import paths, users
from support.cgroups import cgroup_of_our_own
from support.fake_machine import FakeMachine, PerCpu
from support.processes import Processes, read_line, words

FEW, MANY = 300, 3000
SAMPLES = 3
INTERRUPTED_CPUS = 64


def reading(machine):
    return [paths.usetop_binary(), *machine.sysroots(SAMPLES)]


@contextlib.contextmanager
def cpus(folder, count):
    yield reading(FakeMachine(folder, cpu_count=count))


@contextlib.contextmanager
def interrupts(folder, count):
    machine = FakeMachine(folder, cpu_count=INTERRUPTED_CPUS)
    for number in range(count):
        line = PerCpu(INTERRUPTED_CPUS, f"PCI-MSI {number}-edge      queue{number}")
        line.grow(cpu0=100)
        machine.interrupts[str(100 + number)] = line
    yield reading(machine)


@contextlib.contextmanager
def disks(folder, count):
    machine = FakeMachine(folder)
    for number in range(count):
        machine.add_disk(f"nvme{number}n1", 259, number).grow(reads=10, read_sectors=80)
    yield reading(machine)


@contextlib.contextmanager
def in_namespace(kind, set_up):
    """`kind` is an option of unshare and nsenter, and `set_up` a shell line to run in there."""
    with Processes() as processes:
        holder = processes.start("unshare", kind, "sh", "-ec", f"{set_up}; echo; exec sleep 600")
        read_line(holder, timeout=300)
        yield ["nsenter", "--target", holder.pid, kind, paths.usetop_binary()]


def interfaces(_, count):
    pairs = f"seq {count // 2} | sed 's/.*/link add near& type veth peer name far&/'"
    return in_namespace("--net", f"{pairs} | ip -batch -")


def mounts(folder, count):
    mount = f"mount --no-mtab --mkdir -t tmpfs -o size=1m bench {folder}/$number"
    return in_namespace("--mount", f"for number in $(seq {count}); do {mount}; done")


@contextlib.contextmanager
def cgroups(_, count):
    with cgroup_of_our_own() as parent:
        for number in range(count):
            (parent / f"group{number}").mkdir()
        yield [paths.usetop_binary()]


SIMULATED = {"cpu": cpus, "irq": interrupts, "disk": disks}
LIVE = {"net": interfaces, "filesystem": mounts, "cgroup": cgroups}


def cost_ms(bench, table, load, count):
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, load(folder, count) as usetop:
        command = words([*usetop, "-b", "-n", SAMPLES, "-d", 0.5, "--all", "--format", "json",
                         "--tables", table])
        # Being cheap counts only if usetop sees them.
        rows = json.loads(subprocess.check_output(command).splitlines()[-1])[table]
        if len(rows) < count:
            bench.report.problem("failed", f"{table} has {len(rows)} rows of {count}")
        return median_cpu_ms(command[0], command[1:])


@scenario
def growth(bench):
    """Three samples of 3,000 CPUs, disks and so on, beside 300: cost may grow tenfold"""
    loads = SIMULATED | LIVE if users.is_root() else SIMULATED
    if not users.is_root():
        bench.report.problem("skipped", "making interfaces, mounts and cgroups needs root")
    for table, load in loads.items():
        few, many = (cost_ms(bench, table, load, count) for count in (FEW, MANY))
        bench.report.row(f"CPU ms, {load.__name__}", many, f"with {FEW}", few,
                         times_more=MANY // FEW)
