"""A kernel under QEMU's software emulation, without a network, and commands that run in it."""

import itertools
import os
import select
import shlex
import subprocess

from kernels import images
from support import strict_json
from support.processes import words
from support.waiting import wait_until

# Emulation is slow, and slower still beside other work. Only a failure waits this long.
PATIENCE_SECONDS = 90
NODE_MIB = 256
NODE_CPUS = ["0-3", "4-7"]
SWAP_DISK, DATA_DISK = DISKS = ["vda", "vdb"]
DISK_MIB = 512
CGROUPS = "/sys/fs/cgroup"
# The watchdogs would take a starved emulator for a broken kernel.
BOOT_OPTIONS = """console=ttyS0 loglevel=3 panic=-1 mitigations=off no_timer_check nowatchdog
    rcupdate.rcu_cpu_stall_suppress=1 tsc=reliable cryptomgr.notests random.trust_cpu=on"""


def qemu_command(kernel, folder):
    # With a thread for each CPU, a kernel that patches its own code now and then panics on int3.
    command = [
        "qemu-system-x86_64", "-accel", "tcg,thread=single", "-nodefaults",
        "-cpu", "Nehalem,+rdrand",  # Or else the first getrandom() spins for seconds.
        "-nic", "none", "-display", "none", "-no-reboot",
        "-device", "floppy",  # Without a disk.
        "-serial", f"file:{folder}/console", "-serial", "stdio",
        "-m", NODE_MIB * len(NODE_CPUS), "-smp", "8,sockets=2,cores=2,threads=2",
        "-kernel", kernel / "vmlinuz", "-initrd", images.write_ram_disk(kernel, folder),
        "-append", " ".join(BOOT_OPTIONS.split()),
    ]
    for node, cpus in enumerate(NODE_CPUS):
        command += ["-object", f"memory-backend-ram,id=memory{node},size={NODE_MIB}M",
                    "-numa", f"node,cpus={cpus},memdev=memory{node}"]
    for disk in DISKS:
        with (folder / disk).open("wb") as file:
            file.truncate(DISK_MIB << 20)
        command += ["-drive", f"file={folder / disk},format=raw,if=virtio,cache=unsafe"]
    return command


class Guest:
    def __init__(self, processes, series, folder):
        self.series = series
        self._console = folder / "console"
        self._numbers = itertools.count()
        self._started = []
        self._undoings = []
        self._is_lost = False
        command = qemu_command(images.kernel_folder(series), folder)
        tied_to_us = ("setpriv", "--pdeathsig", "KILL")
        self._qemu = processes.start(*tied_to_us, *command, stdin=subprocess.PIPE)
        self._answer("booting")

    def _answer(self, what):
        """The output and exit status. After one that never comes, the guest is out of step."""
        self._is_lost = True
        received = b""
        while not (received.endswith(b"\n") and b"\x1e" in received):
            is_ready = select.select([self._qemu.stdout], [], [], PATIENCE_SECONDS)[0]
            piece = os.read(self._qemu.stdout.fileno(), 1 << 16) if is_ready else b""
            assert piece, f"no answer to {what}: {received}\n{self._console.read_text('latin-1')}"
            received += piece
        self._is_lost = False
        output, status = received.decode().rsplit("\x1e", 1)
        return output, int(status)

    def attempt(self, line):
        """The output and exit status of a line for the shell."""
        assert not self._is_lost, "the guest has stopped answering"
        self._qemu.stdin.write(f"{line}\n".encode())
        self._qemu.stdin.flush()
        return self._answer(line)

    def run(self, line, undo=None):
        """The line's output. `undo` runs when the test is over."""
        output, status = self.attempt(line)
        assert status == 0, f"{line} ended with {status}: {output}"
        if undo:
            self._undoings.append(undo)
        return output

    def has(self, path):
        return self.attempt(f"test -e {path}")[1] == 0

    def until(self, condition, what):
        return wait_until(condition, what, PATIENCE_SECONDS)

    def new_path(self):
        return f"/tmp/file{next(self._numbers)}"

    def start(self, line, cgroup=None):
        """Runs a command until the test is over, and returns its pid."""
        join = f"echo 0 >{CGROUPS}/{cgroup}/cgroup.procs; " if cgroup else ""
        self._started.append(int(self.run(f"({join}exec {line}) >/dev/null 2>&1 & echo $!")))
        return self._started[-1]

    def end(self, pid, signal="KILL"):
        self._started.remove(pid)
        self.attempt(f"kill -{signal} {pid}; wait {pid}")

    def cgroup(self, name, settings):
        folder = f"{CGROUPS}/{name}"
        self.run(f"mkdir {folder}", undo=f"until rmdir {folder}; do "
                 f"kill -KILL $(cat {folder}/cgroup.procs); sleep 0.1; done")
        for file, value in settings.items():
            self.run(f"echo {value} >{folder}/{file}")
        return name

    def tidy(self):
        for pid in self._started[::-1]:
            self.end(pid)
        while self._undoings:
            self.run(self._undoings.pop())

    def usetop(self, *arguments):
        """The one JSON object that these arguments print, whatever the exit status."""
        line = usetop_line(arguments[0], "--format", "json", *arguments[1:])
        output, _ = self.attempt(line)
        assert output.startswith("{"), output
        return strict_json.parse(output)

    def sample(self, *arguments):
        return self.usetop("-b", "-n", 1, "-d", 0.3, *arguments)


def usetop_line(*arguments):
    return shlex.join(words(["usetop", *arguments]))


# Long enough that a pause of the emulator hardly changes a rate.
EXACT_SECONDS = 2


class Watch:
    """Batch mode in the guest. It has taken a sample when this returns."""

    def __init__(self, guest, *arguments):
        self._guest = guest
        self._path = guest.new_path()
        self.samples = []
        line = usetop_line("-b", "--format", "json", "-d", 0.5, *arguments)
        self.pid = guest.start(f"{line} >{self._path} 2>&1")
        self.until(lambda sample: True)

    def _fetch(self):
        text, _ = self._guest.attempt(f"sleep 0.2; tail -n +{len(self.samples) + 1} {self._path}")
        new = strict_json.parse_lines(text[:text.rfind("\n") + 1]) if text[:1] == "{" else []
        self.samples += new
        return new

    def until(self, condition):
        """The first sample not yet fetched for which the condition holds."""
        return self._guest.until(lambda: next(filter(condition, self._fetch()), None),
                                 lambda: f"another sample than {self.samples[-1:]}")

    def catch_up(self):
        """The samples not yet fetched, up to one that was begun after this call."""
        first = len(self.samples)
        self._fetch()
        wanted = len(self.samples) + 2
        self.until(lambda _: len(self.samples) >= wanted)
        return self.samples[first:]


class Workload:
    """tests/programs/workload.c in the guest."""

    def __init__(self, guest, cgroup=None):
        self._guest = guest
        self._orders, self._answers = guest.new_path(), guest.new_path()
        guest.run(f"mkfifo {self._orders} {self._answers}")
        self.pid = guest.start(f"workload <>{self._orders} 1<>{self._answers}", cgroup)
        guest.run(f"head -n 1 {self._answers}")

    def do(self, where, job, amount=0):
        """Returns the id of the task that it started, if any."""
        answer = self._guest.run(f"echo {where} {job} {amount} >{self._orders}; "
                                 f"head -n 1 {self._answers}").strip()
        return None if answer == "done" else int(answer)
