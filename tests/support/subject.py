"""A process to look at and to change: it has threads, files, sockets and a name in wide letters."""

import sys

from support.processes import read_line

NAME = "試験-subject"

SOURCE = """
import ctypes, os, resource, socket, sys, threading, time
name, folder, descriptors, limit = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
def call(name):
    ctypes.CDLL(None).prctl(15, name.encode(), 0, 0, 0)
def work(number):
    call(f"worker-{number}")
    started.release()
    time.sleep(120)
started = threading.Semaphore(0)
for number in range(2):
    threading.Thread(target=work, args=(number,), daemon=True).start()
    started.acquire()
memory = bytearray(b"x") * (32 << 20)
log = open(folder + "/記録.log", "w")
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
local = socket.socket(socket.AF_UNIX)
local.bind(folder + "/door")
for _ in range(descriptors):
    os.dup(0)
call(name)
print(listener.getsockname()[1], flush=True)
time.sleep(120)
"""


def start_subject(processes, folder, name=NAME, descriptors=0, limit=1000):
    """A Popen with the `port` that it listens on."""
    folder.mkdir(exist_ok=True)
    process = processes.start(sys.executable, "-c", SOURCE, name, folder, descriptors, limit)
    process.port = int(read_line(process))
    return process
