"""Every view is drawn at sizes at which nothing fits. CI also runs this under AddressSanitizer."""

import fcntl
import os
import select
import signal
import struct
import termios

import pytest

from support.fake_server import add_cgroups, populate
from support.waiting import PATIENCE_SECONDS

CLEAR_SCREEN = b"\x1b[H\x1b[2J"
SIZES = [(columns, rows) for columns in (1, 2, 3, 4, 7, 13) for rows in (1, 2, 3, 4, 6, 8, 14)]
SCREENS = [*"123456789"]
OVERLAYS = ["0", "?", "o", "f", "u", "G", "d", "/x", "\\pid >\r", "t", " ", "\r", "\r\t", "5e"]


class Window:
    """The dashboard on a bare terminal, which can change its size far faster than tmux's."""

    def __init__(self, processes, command):
        self.master, slave = os.openpty()
        self._set_size(80, 24)
        self.process = processes.start(*command, env={"TERM": "xterm"}, stdin=slave, stdout=slave)
        os.close(slave)
        self.read_until(b"UTILIZATION")

    def _set_size(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read_until(self, wanted):
        output = b""
        while wanted not in output:
            assert select.select([self.master], [], [], PATIENCE_SECONDS)[0], output
            output += os.read(self.master, 65536)

    def resize(self, columns, rows):
        """Returns once a frame of that size has been drawn."""
        self._set_size(columns, rows)
        self.process.send_signal(signal.SIGWINCH)
        self.read_until(CLEAR_SCREEN)


@pytest.mark.parametrize("keys", SCREENS + OVERLAYS, ids=repr)
def test_a_view_outlives_every_tiny_size(processes, usetop, machine, keys):
    window = Window(processes, usetop.command(*add_cgroups(populate(machine))))
    os.write(window.master, keys.encode())
    for size in [*SIZES, (80, 24)]:
        window.resize(*size)
    window.process.terminate()
    assert window.process.wait(PATIENCE_SECONDS) == 0
    os.close(window.master)
