"""Programs that run into a limit, or connect in vain. They are run as those of loads.py are."""

import contextlib
import ctypes
import mmap
import os
import resource
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from loads import MIB, main, paced, ready, rest

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_void_p
kept = []


def become(uid):
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)


def set_limit(name, most):
    resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))


def keep_trying(attempt, per_second=10):
    ready()
    for _ in paced(per_second):
        with contextlib.suppress(OSError, MemoryError, RuntimeError):
            attempt()


def fill(take):
    with contextlib.suppress(OSError, MemoryError, RuntimeError):
        while True:
            kept.append(take())


def private_memory(mib):
    return mmap.mmap(-1, mib * MIB, flags=mmap.MAP_PRIVATE)


def fill_memory(name, mib):
    set_limit(name, mib * MIB)
    fill(lambda: private_memory(1))
    kept.pop()
    rest()


def use_memory(most_mib, held_mib, asked_mib):
    set_limit("AS", most_mib * MIB)
    kept.append(private_memory(held_mib))
    keep_trying(lambda: private_memory(asked_mib).close())


def seal():
    """As a sandbox does: far less is allowed from now on than is in use."""
    set_limit("NPROC", 0)
    set_limit("FSIZE", 0)
    set_limit("AS", MIB)
    rest()


def map_pages(share_pct):
    """Every other page differs from its neighbours, so that no two are merged."""
    count = int(Path("/proc/sys/vm/max_map_count").read_text()) * share_pct // 100
    start = libc.mmap(None, ctypes.c_size_t(count * mmap.PAGESIZE), 0,
                      mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
    for page in range(0, count, 2):
        libc.mprotect(ctypes.c_void_p(start + page * mmap.PAGESIZE), mmap.PAGESIZE, mmap.PROT_READ)
    rest()


def start_thread():
    threading.Thread(target=signal.pause, daemon=True).start()


def fill_threads(uid, most):
    set_limit("NPROC", most)
    become(uid)
    threading.stack_size(64 << 10)
    fill(start_thread)
    rest()


def want_thread(uid, most):
    set_limit("NPROC", most)
    become(uid)
    keep_trying(start_thread)


def hold_inotify(uid, share_pct, children):
    count = int(Path("/proc/sys/fs/inotify/max_user_instances").read_text()) * share_pct // 100
    set_limit("NOFILE", resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    become(uid)
    for _ in range(count):
        libc.inotify_init1(0)
    for _ in range(children):
        if os.fork() == 0:
            signal.alarm(40)
            signal.pause()
    rest()


def want_inotify(uid):
    become(uid)
    keep_trying(lambda: libc.inotify_init1(0))


def fill_file(path, most):
    set_limit("FSIZE", most)
    log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    fill(lambda: os.write(log, bytes(4096)))
    keep_trying(lambda: os.write(log, b"x"))


def lock_memory(uid, mib):
    set_limit("MEMLOCK", mib * MIB)
    become(uid)
    start = ctypes.c_void_p(libc.mmap(None, 2 * mib * MIB, mmap.PROT_READ,
                                      mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0))
    libc.mlock(start, mib * MIB)
    keep_trying(lambda: libc.mlock(start, 2 * mib * MIB))


def queue_signals(uid, most):
    set_limit("SIGPENDING", most)
    become(uid)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
    for _ in range(most):
        libc.sigqueue(os.getpid(), signal.SIGRTMIN, 0)
    rest()


def serve(port):
    listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    ready()
    while True:
        kept.append(listener.accept()[0])
        del kept[:-500]


def hold_connections(port):
    fill(lambda: socket.create_connection(("127.0.0.1", port)))
    rest()


def connect(addresses, port, per_second, patience_milliseconds):
    """Tries the addresses in turn, as after a name lookup."""
    def attempt():
        for address in addresses.split(","):
            with contextlib.suppress(OSError):
                socket.create_connection((address, port), patience_milliseconds / 1000).close()
                return

    keep_trying(attempt, per_second)


def listen(address, port):
    kept.append(socket.create_server((address, port), backlog=128))
    rest()


def check_health_once(port):
    ready()
    time.sleep(1.5)
    socket.socket().connect_ex(("127.0.0.1", port))
    signal.pause()


if __name__ == "__main__":
    main(globals(), *sys.argv[1:])
