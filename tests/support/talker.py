"""A process that uses sockets as a test tells it to, a line of Python at a time."""

import subprocess
import sys

from support.processes import read_line

PROGRAM = """
import os, sys, time
from socket import *
def pair():
    with create_server(("127.0.0.1", 0)) as listener:
        return create_connection(listener.getsockname()), listener.accept()[0]
def move(source, sink, count):
    for _ in range(count // 4096):
        source.sendall(bytes(4096))
        sink.recv(4096, MSG_WAITALL)
def drain(sink):
    while sink.recv(1 << 16):
        pass
def spawn(job):
    pid = os.fork()
    if pid == 0:
        try:
            job()
        finally:
            os._exit(0)
    return pid
for line in sys.stdin:
    answer = 0
    exec(line)
    print(answer, flush=True)
"""


class Talker:
    def __init__(self, processes, namespace):
        command = namespace.command(sys.executable, "-S", "-c", PROGRAM)
        self._process = processes.start(*command, stdin=subprocess.PIPE, bufsize=0)
        self.pid = self._process.pid

    def do(self, line):
        """Returns the number that the line leaves in `answer`."""
        self._process.stdin.write(line.encode() + b"\n")
        return int(read_line(self._process))

    def spawn(self, job):
        """The pid of a child that evaluates `job`, with the sockets that it inherits."""
        return self.do(f"answer = spawn(lambda: {job})")

    def finish(self, pid):
        self.do(f"os.waitpid({pid}, 0)")
