"""Programs that wait for each other: holdups.py FOLDER. It prints each one's name and pid as JSON.

Each scene runs in processes that are named after it, and all of them end with this one's group.
"""

import ctypes
import fcntl
import json
import os
import pty
import signal
import socket
import sys
import threading
import time

LIBC = ctypes.CDLL(None)
PIDS = {}


def start(name, act):
    """Forks a process with that name, which does `act` and then sleeps."""
    pid = os.fork()
    if pid == 0:
        LIBC.prctl(15, name.encode())
        act()
        time.sleep(60)
        os._exit(0)
    PIDS.setdefault(name, []).append(pid)
    return pid


def in_threads(*acts):
    for act in acts:
        threading.Thread(target=act, daemon=True).start()


def new_mutex():
    return ctypes.create_string_buffer(64)


def lock_file(path):
    fcntl.flock(os.open(path, os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)


def start_holder(name, path):
    """It has the lock when this returns."""
    reader, writer = os.pipe()
    pid = start(name, lambda: (lock_file(path), os.write(writer, b"!")))
    os.read(reader, 1)
    return pid


def flood(descriptor):
    while True:
        os.write(descriptor, bytes(65536))


def pipe_between(writer_name, reader_name, read):
    reader, writer = os.pipe()
    start(writer_name, lambda: (os.close(reader), flood(writer)))
    os.close(writer)
    start(reader_name, lambda: read(reader))
    os.close(reader)


def server_with_clients(name, serve, clients, address=("127.0.0.1", 0)):
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    with socket.create_server(address, family=family, backlog=64) as listener:
        start(name, lambda: serve(listener))
        address = listener.getsockname()

    def ask():
        connection = socket.socket(family)
        connection.connect(address)
        connection.send(b"request")
        connection.recv(1)
        time.sleep(60)

    for _ in range(clients):
        start(f"{name}-user", ask)


def mutex_deadlock():
    both_hold_one = threading.Barrier(2)

    def take(first, second):
        LIBC.pthread_mutex_lock(first)
        both_hold_one.wait()
        LIBC.pthread_mutex_lock(second)

    left, right = new_mutex(), new_mutex()
    in_threads(lambda: take(left, right), lambda: take(right, left))


def convoy():
    mutex = new_mutex()

    def take_turns():
        while True:
            LIBC.pthread_mutex_lock(mutex)
            LIBC.usleep(200_000)
            LIBC.pthread_mutex_unlock(mutex)

    in_threads(*[take_turns] * 8)


def waits_for_child_unread():
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reader)
        flood(writer)
    os.close(writer)
    os.waitpid(child, 0)


def hoard(listener):
    connections = []
    while True:
        connections.append(listener.accept())


def troubles(folder):
    start("deadlocked", mutex_deadlock)
    start("undrained", waits_for_child_unread)
    start("convoy", convoy)
    start_holder("keeper", f"{folder}/queue")
    for _ in range(4):
        start("queuer", lambda: lock_file(f"{folder}/queue"))
    pipe_between("logs", "shipper", lambda reader: None)
    server_with_clients("slow", lambda listener: None, 5)
    server_with_clients("unix", lambda listener: None, 5, f"{folder}/socket")
    server_with_clients("deaf", hoard, 5)
    start_holder("migration", f"{folder}/table")
    server_with_clients("app", lambda listener: lock_file(f"{folder}/table"), 5)


def idle_pool():
    mutex, listener = new_mutex(), socket.create_server(("127.0.0.1", 0))
    in_threads(*[lambda: (LIBC.pthread_mutex_lock(mutex), listener.accept())] * 6)
    in_threads(*[threading.Event().wait] * 6)


def read_slowly(reader):
    while os.read(reader, 65536):
        time.sleep(0.05)


def run_a_command(_):
    os.waitpid(start("command", lambda: None), 0)


def answer(listener):
    connections = []
    while True:
        connections.append(listener.accept()[0])
        connections[-1].send(connections[-1].recv(100)[:1])


def meant(folder):
    start("pool", idle_pool)
    start_holder("leader", f"{folder}/leader")
    start("standby", lambda: lock_file(f"{folder}/leader"))
    pipe_between("tar", "gzip", read_slowly)
    pipe_between("cat", "pager", lambda reader: os.read(pty.openpty()[1], 1))
    pipe_between("find", "xargs", run_a_command)
    pipe_between("job", "job", lambda reader: None)
    for pid in PIDS["job"]:
        os.kill(pid, signal.SIGSTOP)
    server_with_clients("quick", answer, 5)


if __name__ == "__main__":
    troubles(sys.argv[1])
    meant(sys.argv[1])
    print(json.dumps(PIDS), flush=True)
    time.sleep(60)
