"""A process that works on command."""

import subprocess

from support.processes import read_line


class Workload:
    """tests/programs/workload.c, which lists the commands."""

    def __init__(self, processes, command, **options):
        self.process = processes.start(*command, stdin=subprocess.PIPE, **options)
        self.pid = self.process.pid
        read_line(self.process)

    def do(self, where, job, amount=0):
        """Returns the id of the task that it started, if any."""
        self.process.stdin.write(f"{where} {job} {amount}\n".encode())
        self.process.stdin.flush()
        answer = read_line(self.process)
        return None if answer == "done" else int(answer)
