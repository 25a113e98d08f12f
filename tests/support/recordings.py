"""Recordings of chosen times and versions."""

import ctypes
import ctypes.util
import struct

HEADER_BYTES = 30
FORMAT_VERSION = 2
NEWER_VERSION = FORMAT_VERSION + 1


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


class ZstdBuffer(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_char_p), ("size", ctypes.c_size_t), ("used", ctypes.c_size_t)]


def unpacked(recording):
    """All that its frames hold, with their compression undone."""
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    room = ctypes.create_string_buffer(1 << 24)
    content = ZstdBuffer(ctypes.cast(room, ctypes.c_char_p), len(room))
    start = 0
    while start < len(recording):
        kind, size = struct.unpack_from("<cI", recording, start + 5)
        packed = ZstdBuffer(recording[start + HEADER_BYTES:start + HEADER_BYTES + size], size)
        if kind == b"K":
            zstd.ZSTD_initDStream(stream)
        if kind != b"S":
            zstd.ZSTD_decompressStream(stream, ctypes.byref(content), ctypes.byref(packed))
            assert packed.used == size
        start += HEADER_BYTES + size
    zstd.ZSTD_freeDStream(stream)
    return recording + room.raw[:content.used]
