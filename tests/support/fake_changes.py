"""Samples of a fake machine whose files are given outright."""

from support.fake_machine import sysroot_arguments


def samples_through(usetop, machine, *changes, seconds=1):
    """A snapshot after each change to machine.files, and the samples between those."""
    roots = []
    for files in changes:
        machine.files.update(files)
        roots.append(machine.snapshot())
        machine.advance(seconds)
    return usetop.samples(*sysroot_arguments(*roots))


def values(row, *names):
    return tuple(row[name] for name in names)
