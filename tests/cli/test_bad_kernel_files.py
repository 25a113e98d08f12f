"""A missing, forbidden, empty or malformed file makes its own fields unknown, and no others."""

import random

import pytest

from support.fake_machine import sysroot_arguments
from support.strict_json import row

TABLES = ("--tables", "system,cpu,memory,disk,net,tcp,softnet,irq,irq_cpu,collector")

# For each file: its collector, and a field that comes from it alone.
FILES = {
    "proc/stat": ("stat", "system", "busy_pct"),
    "proc/loadavg": ("load", "system", "load1"),
    "proc/pressure/io": ("pressure", "system", "io_pressure_pct"),
    "proc/meminfo": ("meminfo", "memory", "used_bytes"),
    "proc/vmstat": ("vmstat", "memory", "faults_per_s"),
    "proc/diskstats": ("disks", "system", "disk_bytes_per_s"),
    "proc/net/dev": ("links", "system", "net_bytes_per_s"),
    "proc/net/snmp": ("protocols", "tcp", "connections"),
    "proc/net/netstat": ("protocols", "tcp", "listen_overflows"),
    "proc/net/sockstat": ("protocols", "tcp", "sockets"),
    "proc/net/softnet_stat": ("softnet", "system", "squeezes_per_s"),
    "proc/interrupts": ("interrupts", "irq", "24"),
    "proc/softirqs": ("interrupts", "irq", "TIMER"),
}


def unknown_files(sample):
    rates = {source["name"]: source["count_per_s"] for source in sample["irq"] or []}
    tables = {**sample, "irq": rates}
    return [path for path, (_, table, name) in FILES.items() if tables[table].get(name) is None]


def two_roots(machine):
    first = machine.snapshot()
    machine.advance()
    return first, machine.snapshot()


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("content", ["", b"\n\nwhat: is\0this \xff -1\n:\n"], ids=["empty", "junk"])
def test_a_useless_file(usetop, machine, path, content):
    machine.files[path] = content
    assert unknown_files(usetop.sample(*TABLES, *machine.sysroots())) == [path]


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("state", ["unavailable", "not permitted"])
def test_an_unreadable_file(unprivileged_usetop, machine, path, state):
    roots = two_roots(machine)
    for root in roots:
        if state == "unavailable":
            (root / path).unlink()
        else:
            (root / path).chmod(0)
    sample = unprivileged_usetop.sample(*TABLES, *sysroot_arguments(*roots))
    assert unknown_files(sample) == [path]
    collector = row(sample["collector"], name=FILES[path][0])
    assert collector["state"] == state and f"/{path}" in collector["reason"]


def damaged(text, dice):
    pieces = [b"", b"\n", b":", b" ", b"\0", b"-", b"9" * 19, b"9" * 30, b"18446744073709551615"]
    for _ in range(dice.randrange(1, 8)):
        start = dice.randrange(len(text) + 1)
        text = text[:start] + dice.choice(pieces) + text[start + dice.choice([0, 1, 9, 200]):]
    return text


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_give_no_negative_value_and_no_share_above_100(usetop, machine, seed):
    dice = random.Random(seed)
    roots = []
    for _ in range(20):
        machine.advance()
        roots.append(machine.snapshot())
        for file in (roots[-1] / path for path in FILES):
            file.write_bytes(damaged(file.read_bytes(), dice))
    samples = usetop.samples(*TABLES, *sysroot_arguments(*roots))
    assert len(samples) == 19
    for sample in samples:
        rows = [sample[name] for name in ("system", "memory", "tcp")]
        rows += [each for name in ("cpu", "disk", "net", "irq") for each in sample[name] or []]
        for name, value in (item for each in rows for item in each.items()):
            if isinstance(value, (int, float)):
                is_share = name.endswith("_pct") and name != "committed_pct"
                assert 0 <= value <= (100 if is_share else value), name
