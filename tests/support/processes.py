"""Processes that a test starts, ended by their ids when it is over."""

import contextlib
import os
import select
import signal
import subprocess
from pathlib import Path

from support.paths import SEARCH_PATH
from support.waiting import PATIENCE_SECONDS


def environment(changes=None):
    """The same for everybody who runs the tests. A change to None unsets a variable."""
    variables = {"PATH": SEARCH_PATH, "LANG": "C.UTF-8", "TZ": "UTC", "HOME": "/nonexistent"}
    variables.update(item for item in os.environ.items() if item[0].endswith("SAN_OPTIONS"))
    variables.update(changes or {})
    return {name: str(value) for name, value in variables.items() if value is not None}


def words(command):
    """Lets commands hold numbers and paths."""
    return [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in command]


def read_line(process, timeout=PATIENCE_SECONDS):
    """The next line of a started process's output. It never reads ahead."""
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([process.stdout], [], [], timeout)[0]:
            raise AssertionError(f"{process.args} printed no line in {timeout} s")
        byte = os.read(process.stdout.fileno(), 1)
        if not byte:
            raise AssertionError(f"{process.args} ended its output at {line!r}")
        line += byte
    return line[:-1].decode("utf-8")


def is_asleep(tid):
    return Path(f"/proc/{tid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


class Processes:
    def __init__(self):
        self._started = []

    def start(self, *command, env=None, **options):
        """A subprocess.Popen that leads a process group, with its output on a pipe."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        process = subprocess.Popen(
            words(command), env=environment(env), start_new_session=True, **options
        )
        self._started.append(process)
        return process

    def end(self, process):
        """Kills the process and what it started."""
        self._started.remove(process)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started[:]):
            self.end(process)
