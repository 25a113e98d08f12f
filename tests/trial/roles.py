"""More programs like those of faults/loads.py: roles.py NAME ROLE [ARGUMENT...]"""

import contextlib
import ipaddress
import itertools
import mmap
import os
import random
import signal
import socket
import sys
import time

sys.path[0] = os.path.dirname(sys.path[0])

from faults.loads import (  # noqa: E402
    LIFETIME_SECONDS, MIB, in_thread, main, paced, ready, rest, touched,
)

PAGE = mmap.PAGESIZE


def compute(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(1000))


def work(percent, mib=0):
    """A service with 50 requests a second, which together take that much of a CPU."""
    with touched(mib * MIB + PAGE):
        ready()
        for _ in paced(50):
            compute(percent / 100 / 50)


def work_in_bursts(processes, period_seconds):
    """Its workers all wake for the first second of each period."""
    ready()
    start = time.monotonic()
    for _ in range(processes - 1):
        if os.fork() == 0:
            signal.alarm(LIFETIME_SECONDS)
            break
    while True:
        phase = (time.monotonic() - start) % period_seconds
        if phase < 1:
            compute(0.001)
        else:
            time.sleep(period_seconds - phase)


def hold_memory(mib):
    with touched(mib * MIB):
        rest()


def allocate_per_request(mib):
    ready()
    for _ in paced(20):
        touched(mib * MIB).close()


def fault_pages(mib):
    ready()
    while True:
        with mmap.mmap(-1, mib * MIB, mmap.MAP_PRIVATE) as pages:
            pages[::PAGE] = bytes(mib * MIB // PAGE)


def hold_shared_memory(mib):
    """Segments that it has written and unmapped, so that they are not in its resident size."""
    for _ in range(mib):
        descriptor = os.memfd_create("segment")
        os.write(descriptor, bytes(MIB))
    rest()


def start_threads(count, per_second):
    ready()
    for _ in zip(range(count), paced(per_second)):
        with contextlib.suppress(RuntimeError):
            in_thread(signal.pause)
    signal.pause()


def append(path, kib, per_second, syncs=0):
    """A logger, which goes on trying when there is no room."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    ready()
    for _ in paced(per_second):
        with contextlib.suppress(OSError):
            os.write(descriptor, bytes(kib * 1024))
            if syncs:
                os.fdatasync(descriptor)


def hold_file(path, mib, after_seconds=0):
    """It writes the file at once, or else after a while, and then only keeps it open."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    if after_seconds:
        ready()
        time.sleep(after_seconds)
    with contextlib.suppress(OSError):
        for _ in range(mib):
            os.write(descriptor, bytes(MIB))
    rest()


def make_files(folder, per_second):
    ready()
    for number in paced(per_second):
        with contextlib.suppress(OSError):
            os.close(os.open(f"{folder}/session{number}", os.O_WRONLY | os.O_CREAT))


def read_blocks(path, mib, per_second, kib=4):
    """A service that reads a block from the disk for each request."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECT)
    block = mmap.mmap(-1, kib * 1024)
    ready()
    for _ in paced(per_second):
        os.preadv(descriptor, [block], random.randrange(mib) * MIB)


def touch_mapped_file(path, pages_per_second):
    with open(path, "rb") as file:
        pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    pages.madvise(mmap.MADV_RANDOM)
    ready()
    for _ in paced(pages_per_second):
        pages[random.randrange(len(pages))]


def send_in_turns(senders, peers, per_second):
    turns = zip(itertools.cycle(senders), itertools.cycle(peers))
    ready()
    for _ in paced(per_second / 10):
        for sender, peer in itertools.islice(turns, 10):
            with contextlib.suppress(OSError):
                sender.sendto(bytes(1200), socket.MSG_DONTWAIT, peer)


def udp_sockets(count):
    return [socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(count)]


def send_to_many(address, first_port, per_second):
    """From a socket that is connected to nothing."""
    peers = [(address, port) for port in range(first_port, first_port + 50)]
    send_in_turns(udp_sockets(1), peers, per_second)


def send_to_a_network(network, per_second):
    peers = [(str(host), 9) for host in ipaddress.ip_network(network).hosts()]
    send_in_turns(udp_sockets(1), peers, per_second)


def send_from_many(address, port, per_second):
    send_in_turns(udp_sockets(50), [(address, port)], per_second)


if __name__ == "__main__":
    main(globals(), *sys.argv[1:])
