"""What idle network namespaces add to a refresh."""

import random
import subprocess
import time

from bench.bench import Bench
from bench.measure import cpu_seconds
from bench.probing import has_needs
from bench.scenarios import scenario
from faults.lab import Lab
from support import paths
from support.processes import Processes

NAMESPACES = 200
INTERVAL_SECONDS = 0.25
SETTLING_SECONDS = 6  # New processes are looked at more closely, and new links send a little.


def refresh_ms(lab: Lab, bench: Bench) -> float:
    """The CPU time of one sample with findings."""
    command = lab.here.command(paths.usetop_binary(), "-b", "-d", INTERVAL_SECONDS)
    with Processes() as processes:
        usetop = processes.start(*command, stdout=subprocess.DEVNULL)
        time.sleep(SETTLING_SECONDS)
        before = cpu_seconds(usetop.pid)
        time.sleep(bench.seconds)
        return 1000 * (cpu_seconds(usetop.pid) - before) * INTERVAL_SECONDS / bench.seconds


@scenario
def idle_namespaces(bench: Bench) -> None:
    """200 idle network namespaces, each with a sleeping process and a veth"""
    if not has_needs(bench, "unshare", "nsenter", "ip"):
        return
    with Lab(bench.folder, random.Random(1)) as lab:
        alone = refresh_ms(lab, bench)
    with Lab(bench.folder, random.Random(1)) as lab:
        for number in range(NAMESPACES):
            lab.link(f"veth{number}", (f"198.18.{number}.1", f"198.18.{number}.2"))
        crowded = refresh_ms(lab, bench)
    bench.report.row("CPU ms a refresh", crowded, "with none", alone, at_most=alone + 3)
