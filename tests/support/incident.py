"""A fake server that is calm, and then suffers from a backup."""

from support.fake_machine import sysroot_arguments

MIB = 1 << 20


def calm(machine):
    machine.cpus[0].grow(user=20)
    machine.disks["sda"].grow(reads=100, read_sectors=2048, read_ms=50, busy_ms=50, queue_ms=50)
    for pid in (200, 201):
        machine.add_process(pid, "web", res_bytes=100 * MIB).main.use_cpu(user_pct=10)
    machine.add_process(210, "cron")
    return machine


def start_backup(machine, name="backup"):
    machine.disks["sda"].grow(
        reads=800, read_sectors=2048 * 200, read_ms=32_000, busy_ms=1000, queue_ms=32_000
    )
    machine.pressure["io"].grow(some=600_000, full=400_000)
    backup = machine.add_process(300, name, res_bytes=50 * MIB)
    backup.main.use_cpu(user_pct=30)
    backup.main.io.grow(read_bytes=199 * MIB)


def seconds_pass(machine, count):
    """A root for each of the next seconds."""
    return [machine.advance() or machine.snapshot() for _ in range(count)]


def incident(machine, name="backup"):
    """The sysroots of 10 calm seconds from 22:30:00 UTC, and 10 with the backup."""
    roots = [calm(machine).snapshot(), *seconds_pass(machine, 10)]
    start_backup(machine, name)
    del machine.processes[210]
    return sysroot_arguments(*roots, *seconds_pass(machine, 10))
