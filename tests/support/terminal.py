"""A real terminal: a command in a tmux server of its own."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support import cells
from support.processes import environment, words
from support.waiting import PATIENCE_SECONDS, wait_until

CONFIGURATION = """
set -g default-shell /bin/sh
set -g status off
set -s escape-time 0
set -g remain-on-exit on
set -gq remain-on-exit-format ''
"""
FRAME_SECONDS = 0.5  # A command that is busy for longer is doing something else than drawing.


class Terminal:
    def __init__(self, *command, columns=80, rows=24, env=None, cwd=None):
        self._folder = Path(tempfile.mkdtemp(prefix="usetop-tmux-"))
        (self._folder / "conf").write_text(CONFIGURATION)
        variables = environment({"TERM": "tmux-256color", **(env or {})})
        assignments = [f"{name}={value}" for name, value in variables.items()]
        line = shlex.join(["exec", "env", "-i", *assignments, *words(command)])
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", cwd or os.getcwd(), line)
        self.pid = int(self.ask("pane_pid"))
        self._server_pid = int(self.ask("pid"))

    def tmux(self, *arguments):
        server = ["tmux", "-u", "-S", self._folder / "socket", "-f", self._folder / "conf"]
        result = subprocess.run(
            words([*server, *arguments]),
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        assert result.returncode == 0, f"tmux {arguments}: {result.stderr.decode()}"
        return result.stdout.decode("utf-8")

    def ask(self, variable):
        """One of tmux's format variables, such as alternate_on, cursor_flag or pane_tty."""
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys):
        """Keys by tmux's names: q, Enter, Escape, Down, NPage, F1, C-c."""
        self.tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys))

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in os.fsencode(text)))

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def lines(self):
        return self.text().split("\n")[:-1]

    def coloured(self):
        """The screen with its escape sequences."""
        return self.tmux("capture-pane", "-p", "-e", "-N")

    def cells(self):
        """The screen as cells[row][column], with colours and attributes."""
        return cells.parse(self.coloured(), int(self.ask("pane_width")))

    def _is_busy(self):
        try:
            stat = Path(f"/proc/{self.pid}/stat").read_bytes()
        except OSError:
            return False
        return stat.rpartition(b")")[2].split()[0] in (b"R", b"D")

    def _finished_text(self):
        """The screen once the command sleeps. A frame can take it several writes."""
        deadline = time.monotonic() + FRAME_SECONDS
        while self._is_busy() and time.monotonic() < deadline:
            time.sleep(0.002)
        return self.text()

    def wait_until(self, condition, what="a condition", timeout=PATIENCE_SECONDS):
        """Returns the text of a screen for which `condition(text)` holds.

        That is the first such screen, with the rest of its frame if it was only partly drawn.
        """

        def screen_if_ready():
            text = self.text()
            return condition(text) and text

        first = wait_until(screen_if_ready, lambda: f"{what} on:\n{self.text()}", timeout)
        finished = self._finished_text()
        return finished if finished != first and condition(finished) else first

    def wait_for(self, wanted, timeout=PATIENCE_SECONDS):
        """Returns the screen once it shows a text, or matches a compiled pattern."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return self.wait_until(pattern.search, repr(wanted), timeout)

    def wait_for_absence(self, unwanted, timeout=PATIENCE_SECONDS):
        return self.wait_until(lambda text: unwanted not in text, f"no {unwanted!r}", timeout)

    def exit_status(self):
        """None while the command runs; minus the signal's number if one killed it."""
        # tmux misses a child's end if it comes while tmux is updating utmp, so remind it.
        os.kill(self._server_pid, signal.SIGCHLD)
        if status := self.ask("pane_dead_status"):
            return int(status)
        if signal_number := self.ask("pane_dead_signal"):
            return -int(signal_number)
        return None

    def is_running(self):
        return self.exit_status() is None

    def wait_for_exit(self, timeout=PATIENCE_SECONDS):
        self.wait_until(lambda _: not self.is_running(), "the command to end", timeout)
        return self.exit_status()

    def hang_up(self):
        """Takes the terminal away, as a lost connection does."""
        self.tmux("kill-server")
        shutil.rmtree(self._folder)

    def close(self):
        if self._folder.exists():
            if self.is_running():
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.pid, signal.SIGKILL)
            self.hang_up()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
