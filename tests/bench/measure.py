"""Watching one monitor from outside: its output, its CPU clock and its /proc folder."""

import contextlib
import ctypes
import fcntl
import itertools
import os
import re
import select
import struct
import termios
import time
from dataclasses import dataclass, replace
from pathlib import Path

from support.processes import Processes

COLUMNS, ROWS = 120, 40
WARM_UP_SECONDS = 4.5
PATIENCE_SECONDS = 20
SILENCE_BETWEEN_REFRESHES_SECONDS = 0.3
KEY_TEST_SECONDS = 2.2  # Two whole refreshes, so that some keys arrive during a scan.
KEY_PAUSE_SECONDS = 0.02
OVERLAP_BYTES = 120  # Kept of earlier output, for a text that two reads split.


class MonitorFailed(Exception):
    pass


@dataclass
class Cost:
    """A figure that was not measured is None."""

    name: str
    failure: str = ""
    cpu_ms: float = None
    resident_mib: float = None
    descriptors: int = None
    first_frame_ms: float = None
    first_tasks_ms: float = None
    slowest_key_ms: float = None

    def named(self, name):
        return replace(self, name=name)


def cpu_seconds(pid):
    """Of all its threads, past and present, to the nanosecond."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise MonitorFailed("it has no CPU clock")
    return time.clock_gettime(clock.value)


class Watched:
    """A running monitor whose output is drained."""

    def __init__(self, pid, descriptor, started):
        self.pid = pid
        self._descriptor = descriptor
        self._started = started
        self._last_output = started
        self._latest = b""

    def read(self, timeout):
        """Takes the next output. Returns the silence before it in seconds, or None for none."""
        if not select.select([self._descriptor], [], [], max(timeout, 0))[0]:
            return None
        output = b""
        with contextlib.suppress(OSError):  # A terminal ends with an error instead of no bytes.
            output = os.read(self._descriptor, 1 << 20)
        if not output:
            last_words = self._latest[-OVERLAP_BYTES:].decode(errors="replace")
            raise MonitorFailed(f"it ended after {last_words!r}")
        now = time.monotonic()
        self._latest = self._latest[-OVERLAP_BYTES:] + output
        silence, self._last_output = now - self._last_output, now
        return silence

    def read_until(self, condition, what):
        """`condition` gets the silence before each piece of output."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            silence = self.read(deadline - time.monotonic())
            if silence is not None and condition(silence):
                return
        raise MonitorFailed(f"no {what} in {PATIENCE_SECONDS} s")

    def ms_until_it_shows(self, text):
        if text not in self._latest:
            self.read_until(lambda _: text in self._latest, f"{text.decode()!r} in its output")
        return (self._last_output - self._started) * 1000

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)

    def next_refresh(self):
        """The time and the CPU clock when the next burst of output begins."""
        self.read_until(lambda silence: silence > SILENCE_BETWEEN_REFRESHES_SECONDS, "refresh")
        return time.monotonic(), cpu_seconds(self.pid)

    def cpu_ms_per_refresh(self, seconds):
        """Refreshes are counted, because top and others sleep for a second after each scan."""
        start, cpu_at_start = self.next_refresh()
        for bursts in itertools.count(1):
            now, cpu = self.next_refresh()
            if now - start > seconds - 0.2:
                # What is drawn between refreshes, such as a clock, must not make one look cheaper.
                return (cpu - cpu_at_start) * 1000 / min(bursts, round(now - start))

    def cpu_ms_per_second(self, seconds):
        cpu_at_start = cpu_seconds(self.pid)
        self.drain(seconds)
        return (cpu_seconds(self.pid) - cpu_at_start) * 1000 / seconds

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def ms_to_answer(self, key):
        pressed = time.monotonic()
        self.type(key)
        self.read_until(lambda _: True, f"answer to the key {key!r}")
        return (time.monotonic() - pressed) * 1000

    def ms_to_show(self, key, text):
        """For a screen that changes by itself too, where not all output is an answer."""
        pressed = time.monotonic()
        self._latest = b""
        self.type(key)
        self.ms_until_it_shows(text)
        return (time.monotonic() - pressed) * 1000

    def slowest_key_ms(self, keys):
        deadline = time.monotonic() + KEY_TEST_SECONDS
        slowest = 0
        for key in itertools.cycle(keys):
            while self.read(KEY_PAUSE_SECONDS) is not None and time.monotonic() < deadline:
                pass
            is_last = time.monotonic() > deadline
            slowest = max(slowest, self.ms_to_answer(key))
            if is_last:
                return slowest

    def _status_mib(self, name):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"^{name}:\s*(\d+)", status, re.MULTILINE)[1]) / 1024

    def resident_mib(self):
        return self._status_mib("VmRSS")

    def peak_resident_mib(self):
        return self._status_mib("VmHWM")

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))


def _take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@contextlib.contextmanager
def watch(command, env, on_terminal, size=(COLUMNS, ROWS)):
    if on_terminal:
        ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        options = {"stdin": theirs, "preexec_fn": _take_terminal}
    else:
        ours, theirs = os.pipe()
        options = {}
    env = {"TERM": "xterm-256color", **env}
    with open(ours, "rb"), Processes() as processes:
        with open(theirs, "wb"):
            started = time.monotonic()
            process = processes.start(*command, env=env, stdout=theirs, stderr=theirs, **options)
        yield Watched(process.pid, ours, started)


def measure(name, monitor, command, env, seconds, keys, must_show):
    cost = Cost(name)
    try:
        with watch(command, env, monitor.on_terminal, monitor.size) as watched:
            first_frame_ms = watched.ms_until_it_shows(monitor.first_frame)
            # The peers draw nothing before they have read the tasks.
            first_tasks_ms = watched.ms_until_it_shows(must_show) if must_show else first_frame_ms
            watched.drain(WARM_UP_SECONDS)
            if monitor.silent_when_still:
                cost.cpu_ms = watched.cpu_ms_per_second(seconds)
            else:
                cost.cpu_ms = watched.cpu_ms_per_refresh(seconds)
            cost.first_frame_ms = first_frame_ms
            cost.first_tasks_ms = first_tasks_ms
            cost.resident_mib = watched.resident_mib()
            cost.descriptors = watched.descriptors()
            if keys:
                cost.slowest_key_ms = watched.slowest_key_ms(monitor.keys)
    except MonitorFailed as failure:
        cost.failure = str(failure)
    return cost
