"""The programs that are measured, each set to refresh once a second."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field

from bench.measure import COLUMNS, ROWS
from support import conda, paths


@dataclass(frozen=True)
class Monitor:
    name: str
    command: str
    first_frame: bytes  # Text that shows that it has drawn something worth reading.
    keys: str = ""  # Pressed in turn; each has to change the screen.
    on_terminal: bool = True
    size: tuple = (COLUMNS, ROWS)
    package: str = ""  # From conda-forge, where Debian's is too old.
    needs_root: bool = False
    silent_when_still: bool = False  # Its refreshes cannot be counted, so a second counts as one.
    version_option: str = "--version"
    env: dict = field(default_factory=dict)
    home_files: dict = field(default_factory=dict)

    @property
    def program(self):
        return self.command.split()[0]

    def path(self):
        if self.program == "usetop":
            return paths.usetop_binary()
        if self.package and shutil.which("micromamba"):
            return str(conda.installed(self.package) / "bin" / self.program)
        return paths.find_command(self.program)

    def version(self):
        if not self.path():
            return "not installed"
        answer = subprocess.run([self.path(), self.version_option], capture_output=True, text=True)
        number = re.search(r"\d+(\.\d+)+", answer.stdout + answer.stderr)
        return number[0] if number else "of unknown version"


DASHBOARD = Monitor("usetop -H", "usetop -H", b"usetop", keys="21")
JSON_BATCH = Monitor("usetop JSON", "usetop -b -H --format json", b'"time"', on_terminal=False)
TOP = Monitor("top -H", "top -H -d 1", b"PID", keys="l", version_option="-V")
TOP_BATCH = Monitor("top -b -H", "top -b -H -d 1", b"PID", on_terminal=False)
BTOP = Monitor(
    "btop (no threads)",
    "btop",
    b"Pid:",
    package="btop=1.4",
    home_files={".config/btop/btop.conf": "#? Config file for btop\nupdate_ms = 1000\n"},
)
PEERS = [
    Monitor("htop", "htop -d 10", b"PID"),
    # An empty ATOPACCT keeps atop from switching on process accounting for the whole machine.
    Monitor("atop -y", "atop -y 1", b"PID", version_option="-V", env={"ATOPACCT": ""}),
    BTOP,
    Monitor("iotop-c", "iotop-c -d 1", b"TID", needs_root=True, silent_when_still=True),
    Monitor("pidstat -t", "pidstat -t 1", b"TID", version_option="-V"),
]
