#!/usr/bin/python3
"""Makes the README's picture: the real dashboard, on a fake database server whose disk is flooded.

    tests/screen/readme_picture.py [-o docs/dashboard.png]
"""

import argparse
import math
import random
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import paths, picture  # noqa: E402
from support.fake_machine import BOOT_TIME, FakeMachine, sysroot_arguments  # noqa: E402
from support.terminal import Terminal  # noqa: E402

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
SECTOR_BYTES = 512
CPU_COUNT = 16
INTERVAL_SECONDS, CALM_SAMPLES, TROUBLED_SAMPLES = 2, 95, 48
COLUMNS, ROWS = 130, 36
WWW_DATA, POSTGRES, REDIS = 33, 113, 114

# The pid, user, command line, share of a CPU and resident size. A name is the first word.
PROGRAMS = [
    (1044, POSTGRES, "postgres -D /srv/pg/main", 2, 410 * MIB),
    (20311, POSTGRES, "postgres: shop orders 10.0.2.11(41822) SELECT", 74, 2900 * MIB),
    (20318, POSTGRES, "postgres: shop orders 10.0.2.12(52210) UPDATE", 58, 2400 * MIB),
    (20352, POSTGRES, "postgres: shop stock 10.0.2.11(41906) SELECT", 44, 1700 * MIB),
    (1310, WWW_DATA, "java -Xmx16g -jar search.jar", 70, 14 * GIB),
    (1422, WWW_DATA, "gunicorn: worker [shop]", 66, 620 * MIB),
    (1423, WWW_DATA, "gunicorn: worker [shop]", 61, 590 * MIB),
    (1424, WWW_DATA, "gunicorn: worker [shop]", 55, 605 * MIB),
    (1188, WWW_DATA, "nginx: worker process", 24, 48 * MIB),
    (1189, WWW_DATA, "nginx: worker process", 21, 46 * MIB),
    (1101, REDIS, "redis-server 127.0.0.1:6379", 17, 3100 * MIB),
    (902, 0, "node_exporter --collector.systemd", 2, 24 * MIB),
    (611, 0, "rsyslogd -n", 1, 12 * MIB),
    (874, 0, "sshd: /usr/sbin/sshd -D", 0, 9 * MIB),
    (955, 0, "containerd", 1, 52 * MIB),
    (402, 0, "systemd-journald", 1, 96 * MIB),
    (860, 0, "cron -f", 0, 3 * MIB),
]
QUERIES = (20311, 20318, 20352)
BACKUP, BACKUP_COMMAND = 24870, "tar cf /backup/pg.tar /srv"


class Shop:
    """Its visitors come in waves. Once a backup runs, its queries wait for the disk."""

    def __init__(self, folder):
        self.chance = random.Random(1)
        self.has_backup = False
        machine = self.machine = FakeMachine(folder, CPU_COUNT)
        machine.uptime_seconds = 41 * 86400 + 5 * 3600
        machine.files["proc/sys/kernel/hostname"] = "db1\n"
        sizes = dict(MemTotal=64, MemFree=4, MemAvailable=33, Cached=30, AnonPages=28, Active=36,
                     Inactive=22)
        machine.meminfo.update({name: size * GIB // KIB for name, size in sizes.items()})
        for pid, user, command, cpu_pct, res_bytes in PROGRAMS:
            process = self.start(pid, user, command, res_bytes)
            process.main.stat["utime"] = cpu_pct * 9_000 + pid

    def start(self, pid, user, command, res_bytes):
        words = command.split()
        process = self.machine.add_process(
            pid, words[0].rstrip(":"), uid=user, command=words, res_bytes=res_bytes,
            virt_bytes=res_bytes * 3 // 2,
        )
        process.main.last_cpu = pid % CPU_COUNT
        return process

    def start_backup(self):
        self.has_backup = True
        self.start(BACKUP, 0, BACKUP_COMMAND, 6 * MIB).main.state = "R"

    def about(self, value, spread=0.15):
        return value * self.chance.uniform(1 - spread, 1 + spread)

    def load_cpus(self, demand):
        used_pct = 0
        for pid, _, _, usual_pct, _ in PROGRAMS:
            is_held_up = self.has_backup and pid in QUERIES
            cpu_pct = min(self.about(usual_pct * demand * (0.4 if is_held_up else 1)), 99)
            thread = self.machine.processes[pid].main
            thread.use_cpu(user_pct=cpu_pct * 0.8, system_pct=cpu_pct * 0.2, wait_pct=cpu_pct / 60)
            thread.state = "D" if is_held_up else "R" if cpu_pct > 45 else "S"
            used_pct += cpu_pct
        if self.has_backup:
            self.machine.processes[BACKUP].main.use_cpu(user_pct=6, system_pct=self.about(52))
            used_pct += 58
        weights = [self.about(1, 0.8) for _ in range(CPU_COUNT)]
        for cpu, weight in zip(self.machine.cpus, weights):
            busy = used_pct * weight / sum(weights)
            cpu.grow(user=round(busy * 0.72), system=round(busy * 0.24), softirq=round(busy * 0.04),
                     iowait=round(self.about(18, 0.6)) if self.has_backup else 0)
        blocked = len(QUERIES) if self.has_backup else 0
        self.machine.stat.update(procs_running=round(used_pct / 100), procs_blocked=blocked)
        self.machine.load = (used_pct / 100 + blocked, 5.31, 4.87)

    def load_disk(self, demand):
        read_bytes = 0
        for pid in QUERIES:
            rate = self.about((4 if self.has_backup else 14) * MIB * demand, 0.4)
            self.machine.processes[pid].main.io.grow(read_bytes=rate, write_bytes=rate / 2)
            read_bytes += rate
        write_bytes = read_bytes / 2
        if self.has_backup:
            rate = self.about(240 * MIB)
            self.machine.processes[BACKUP].main.io.grow(read_bytes=rate, write_bytes=rate)
            read_bytes, write_bytes = read_bytes + rate, write_bytes + rate
        queue_ms = self.about(42_000 if self.has_backup else 500)
        self.machine.disks["sda"].grow(
            reads=read_bytes / (384 * KIB) + 200, read_sectors=read_bytes / SECTOR_BYTES,
            writes=write_bytes / (512 * KIB) + 100, write_sectors=write_bytes / SECTOR_BYTES,
            read_ms=queue_ms * 0.6, write_ms=queue_ms * 0.4, queue_ms=queue_ms,
            busy_ms=1000 if self.has_backup else self.about(220 * demand),
        )
        stalled_us = self.about(560_000 if self.has_backup else 8_000)
        self.machine.pressure["io"].grow(some=stalled_us, full=stalled_us / 3)

    def load_network(self, demand):
        packets = self.about(24_000 * demand)
        self.machine.network.interfaces["eth0"].grow(
            rx_bytes=packets * 700, rx_packets=packets, tx_bytes=packets * 1400, tx_packets=packets
        )
        self.machine.interrupts["25"].grow(cpu1=packets / 2)

    def run(self, samples, seconds=INTERVAL_SECONDS):
        """A root for each of the next samples."""
        roots = []
        for _ in range(samples):
            wave = math.sin(self.machine.uptime_seconds / 13) / 6
            demand = self.about(1 + wave, 0.08) * (0.7 if self.has_backup else 1)
            self.load_cpus(demand)
            self.load_disk(demand)
            self.load_network(demand)
            self.machine.advance(seconds)
            roots.append(self.machine.snapshot())
        return roots


def incident(folder):
    """The arguments for some calm minutes and two with the backup, and the time at their end."""
    shop = Shop(folder)
    roots = shop.run(CALM_SAMPLES)
    shop.start_backup()
    roots += shop.run(TROUBLED_SAMPLES)
    last_time = time.gmtime(BOOT_TIME + shop.machine.uptime_seconds)
    # Relative paths keep the command within what tmux takes.
    return sysroot_arguments(*(root.name for root in roots)), time.strftime("%T", last_time)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", default=paths.TOP / "docs/dashboard.png", metavar="FILE")
    output = parser.parse_args().output
    with tempfile.TemporaryDirectory(dir=paths.find_roomy_tmpfs()) as folder:
        roots, end_time = incident(folder)
        command = [paths.usetop_binary(), "--theme", "dark", "--settings", "/dev/null", *roots]
        with Terminal(*command, columns=COLUMNS, rows=ROWS, env={"TZ": "UTC"},
                      cwd=folder) as terminal:
            terminal.wait_for(end_time)
            drawn = picture.draw(terminal.cells())
    # The usual method gives its palette to the letters' edges, and fades the graphs' hues.
    drawn.quantize(method=Image.Quantize.FASTOCTREE).save(output, optimize=True)


if __name__ == "__main__":
    main()
