"""Programs that take up space or memory in one way each. They are started as those of loads.py."""

import contextlib
import ctypes
import mmap
import os
import resource
import socket
import sys
from pathlib import Path

sys.path[0] = os.path.dirname(sys.path[0])

from faults.loads import MIB, main, paced, ready, rest, touched  # noqa: E402

libc = ctypes.CDLL(None)
for function in (libc.mmap, libc.shmat):
    function.restype = ctypes.c_void_p


def filled(descriptor, mib):
    for _ in range(mib):
        os.write(descriptor, bytes(MIB))
    return descriptor


def created(path, mib):
    return filled(os.open(path, os.O_RDWR | os.O_CREAT), mib)


def map_and_close(descriptor, mib):
    """Python's own mmap would keep a copy of the descriptor."""
    libc.mmap(None, ctypes.c_size_t(mib * MIB), mmap.PROT_READ, mmap.MAP_SHARED, descriptor,
              ctypes.c_long(0))
    os.close(descriptor)


def stay_large(mib):
    with touched(mib * MIB):
        rest()


def hold_open(path, mib):
    created(path, mib)
    rest()


def hold_deleted(path, mib):
    created(path, mib)
    os.unlink(path)
    rest()


def map_deleted(path, mib):
    map_and_close(created(path, mib), mib)
    os.unlink(path)
    rest()


def leave_files(directory, count, mib):
    for number in range(count):
        os.close(created(f"{directory}/left{number}", mib))
    rest()


def keep_writing(path, kib_per_second):
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    ready()
    for _ in paced(10):
        with contextlib.suppress(OSError):
            os.write(descriptor, bytes(kib_per_second * 1024 // 10))


def keep_making_files(directory, kib, per_second, kept=sys.maxsize):
    ready()
    for number in paced(per_second):
        with contextlib.suppress(OSError):
            Path(directory, f"{os.getpid()}-{number}").write_bytes(bytes(kib * 1024))
            os.unlink(f"{directory}/{os.getpid()}-{number - kept}")


def map_memfd(mib):
    map_and_close(filled(os.memfd_create("pool"), mib), mib)
    rest()


def map_shared(mib):
    with mmap.mmap(-1, mib * MIB, mmap.MAP_SHARED | mmap.MAP_POPULATE):
        rest()


def leave_segment(mib):
    """It is in no process's size, and ends with the IPC namespace."""
    address = libc.shmat(libc.shmget(0, ctypes.c_size_t(mib * MIB), 0o600), None, 0)
    ctypes.memset(address, 1, mib * MIB)
    libc.shmdt(ctypes.c_void_p(address))
    rest()


def leak_connections(per_second, limit):
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    listener = socket.create_server(("127.0.0.1", 0))
    ready()
    kept = []
    for _ in paced(per_second):
        socket.create_connection(listener.getsockname()).close()
        kept.append(listener.accept()[0])


if __name__ == "__main__":
    main(globals(), *sys.argv[1:])
