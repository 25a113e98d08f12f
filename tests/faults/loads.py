"""Programs that misbehave in one way each: loads.py NAME LOAD [ARGUMENT...]

Each takes NAME as its process name, prints "ready" once its fault is in place, and ends by itself
after LIFETIME_SECONDS in case nobody ends it.
"""

import contextlib
import itertools
import mmap
import os
import random
import resource
import select
import signal
import socket
import sys
import threading
import time
from pathlib import Path

LIFETIME_SECONDS = 40
MIB = 1 << 20


def ready():
    print("ready", flush=True)


def rest():
    ready()
    signal.pause()


def in_thread(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def paced(per_second):
    """Yields at a steady rate, and catches up after a delay."""
    start = time.monotonic()
    for count in itertools.count():
        time.sleep(max(0, start + count / per_second - time.monotonic()))
        yield count


def burn():
    while True:
        pass


def touched(size):
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)


def spin(cpu=None):
    if cpu is not None:
        os.sched_setaffinity(0, {cpu})
    ready()
    burn()


def spin_half_the_time():
    ready()
    for _ in paced(50):
        until = time.monotonic() + 0.01
        while time.monotonic() < until:
            pass


def sleepers(count):
    threading.stack_size(64 * 1024)
    for _ in range(count):
        in_thread(time.sleep, LIFETIME_SECONDS)
    rest()


def hot_thread(idle_threads):
    for _ in range(idle_threads):
        in_thread(time.sleep, LIFETIME_SECONDS)
    in_thread(burn)
    rest()


def fork_storm(per_second):
    ready()
    for _ in paced(per_second):
        os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)


def zombies(count):
    for _ in range(count):
        os.posix_spawn("/bin/true", ["true"], {})
    rest()


def fork_to_the_limit():
    with contextlib.suppress(BlockingIOError):
        for _ in range(200):
            os.posix_spawn("/bin/sleep", ["sleep", str(LIFETIME_SECONDS)], {})
    rest()


def use_up_descriptors(limit):
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with contextlib.suppress(OSError):
        while True:
            os.open("/dev/null", os.O_RDONLY)
    rest()


def leak(mib_per_second):
    ready()
    kept = []
    for _ in paced(10):
        kept.append(touched(mib_per_second * MIB // 10))


def breed_gluttons(mib):
    """Each child takes more memory than its cgroup may have."""
    ready()
    for _ in paced(2):
        child = os.fork()
        if child == 0:
            touched(mib * MIB)
            os._exit(0)
        os.waitpid(child, 0)


def write_file(path, mib):
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT)
    for _ in range(mib):
        os.write(descriptor, bytes(MIB))
        os.fsync(descriptor)
    return descriptor


def fill_cache(path, mib):
    write_file(path, mib)
    rest()


def reread(path, mib):
    descriptor = write_file(path, mib)
    ready()
    for block in itertools.cycle(range(mib)):
        os.pread(descriptor, MIB, block * MIB)


def write_directly(path, mib, threads, kib, per_second=1e9):
    def write():
        descriptor = os.open(path, os.O_WRONLY | os.O_DIRECT)
        block = mmap.mmap(-1, kib * 1024)
        for _ in paced(per_second):
            os.pwrite(descriptor, block, random.randrange(mib - 1) * MIB)

    for _ in range(threads):
        in_thread(write)
    rest()


def fill_filesystem(path):
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    with contextlib.suppress(OSError):
        while True:
            os.write(descriptor, bytes(MIB))
    rest()


def use_up_inodes(directory):
    with contextlib.suppress(OSError):
        os.open(f"{directory}/log", os.O_WRONLY | os.O_CREAT)
        for number in itertools.count():
            Path(directory, str(number)).touch()
    rest()


def append_line(path):
    ready()
    Path(path).write_text("line\n")


def send_udp(address, port, per_second):
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sender.connect((address, port))
    ready()
    for _ in paced(per_second / 10):
        for _ in range(10):
            with contextlib.suppress(OSError):
                sender.send(bytes(1000))


def read_udp(address, port, per_second):
    reader = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    reader.bind((address, port))
    ready()
    for _ in paced(per_second):
        reader.recv(2000)


def read_tcp(address, port):
    def drain(connection):
        while connection.recv(MIB):
            pass

    listener = socket.create_server((address, port))
    ready()
    while True:
        in_thread(drain, listener.accept()[0])


def send_tcp(address, port, connections, mib_per_second):
    def send(connection):
        for _ in paced(mib_per_second * 16 / connections):
            connection.sendall(bytes(MIB // 16))

    for _ in range(connections):
        in_thread(send, socket.create_connection((address, port)))
    rest()


def serve_in_turn(address, port, milliseconds):
    """One thread, which computes for so long before each answer."""
    sockets = [socket.create_server((address, port))]
    ready()
    while True:
        for each in select.select(sockets, [], [])[0]:
            if each is sockets[0]:
                sockets.append(each.accept()[0])
            elif each.recv(1):
                until = time.thread_time() + milliseconds / 1000
                while time.thread_time() < until:
                    pass
                each.send(b"!")


def ask_in_a_loop(address, port):
    with socket.create_connection((address, port)) as server:
        ready()
        while server.send(b"?") and server.recv(1):
            pass


def never_accept(address, port, backlog):
    with socket.create_server((address, port), backlog=backlog):
        rest()


def connect(address, port, per_second):
    ready()
    kept = []
    for _ in paced(per_second):
        client = socket.socket()
        client.setblocking(False)
        client.connect_ex((address, port))
        kept = kept[-200:] + [client]


def main(loads, name, load, *arguments):
    Path("/proc/self/comm").write_text(name)
    signal.alarm(LIFETIME_SECONDS)
    loads[load](*(int(word) if word.isdigit() else word for word in arguments))


if __name__ == "__main__":
    main(globals(), *sys.argv[1:])
