"""Recordings of chosen times and versions."""

import struct

HEADER_BYTES = 30


def checksum(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % (1 << 64)
    return (value ^ value >> 32) % (1 << 32)


def in_version(recording, version):
    """The same frames, with sound headers that name another format version."""
    frames = bytearray(recording)
    start = 0
    while start < len(frames):
        frames[start + 4] = version
        struct.pack_into("<I", frames, start + 26, checksum(frames[start:start + 26]))
        start += HEADER_BYTES + struct.unpack_from("<I", frames, start + 6)[0]
    return bytes(frames)


def set_clock(machine, wall_seconds):
    """The fake machine's next snapshot is taken at that time, whatever its uptime."""
    machine.stat["btime"] = round(wall_seconds - machine.uptime_seconds)


def record_at(usetop, machine, path, wall_seconds, *options, samples=1, seconds=1):
    """Runs a recorder that starts at that time, and returns what it logs."""
    machine.advance()
    set_clock(machine, wall_seconds)
    roots = machine.sysroots(samples=samples, seconds=seconds)
    return usetop.run("record", *options, *roots, path).stderr
