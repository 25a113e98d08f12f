"""Java programs whose stacks are known, and probes of them."""

import signal
import subprocess
from collections import Counter
from pathlib import Path

from support import attached
from support.processes import read_line
from support.waiting import wait_until

FIXTURES = Path(__file__).parent / "fixtures"
SOURCES = sorted((FIXTURES / "java").glob("*.java"))

INTERPRETED = ["-Xint"]
FIRST_COMPILER = ["-XX:TieredStopAtLevel=1", "-Xbatch"]
SECOND_COMPILER = ["-XX:-TieredCompilation", "-XX:CompileThreshold=100", "-Xbatch"]
INLINING = ["-XX:CompileCommand=inline,com.shop.Shares::*"]
# This collector has compiled loops poll for safepoints, which is where HotSpot records scopes.
POLLING = ["-XX:+UseG1GC"]

# The flags, and the rounds after which all is compiled.
SHARES_MODES = {
    "interpreted": (INTERPRETED, 0),
    "c1": (FIRST_COMPILER, 10),
    "c2-inlined": (SECOND_COMPILER + INLINING + POLLING, 120),
}
CALLS_MODES = {
    "interpreted": INTERPRETED,
    "mixed": ["-XX:-Inline", "-Xbatch", "-XX:CompileCommand=exclude,*::inner",
              "-XX:CompileCommand=exclude,*::outer"],
}


def compile_programs(javac, folder):
    subprocess.run([javac, "-J-XX:TieredStopAtLevel=1", "-d", folder, *SOURCES], check=True)
    return folder


def own_cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11])


class Jdk:
    def __init__(self, usetop, processes, java, classes):
        self.usetop, self.processes, self.java, self.classes = usetop, processes, java, classes

    def command(self, name, flags=(), words=()):
        # The counters stay in memory, since a JVM that is killed leaves their file behind.
        usual = ["-XX:CompileCommand=quiet", "-XX:+PerfDisableSharedMem", "-Xmx256m"]
        return [self.java, *usual, *flags, "-cp", self.classes, f"com.shop.{name}", *words]

    def start(self, name, flags=(), words=(), prefix=()):
        process = self.processes.start(*prefix, *self.command(name, flags, words))
        assert read_line(process) == "running"
        return process

    def profile(self, pid, *options, ticks=60):
        """For so much of its CPU time, however busy the machine is."""
        probe = attached.start(self.usetop, self.processes, "profile", "-p", pid, *options)
        self.let_run(pid, ticks, probe)
        return attached.result_of(probe)

    def let_run(self, pid, ticks, probe):
        start = own_cpu_ticks(pid)
        wait_until(lambda: own_cpu_ticks(pid) >= start + ticks, "the JVM to run")
        probe.send_signal(signal.SIGINT)

    def stacks(self, pid, *options, ticks=60, thread="java"):
        """The samples of each stack of one thread, as frames from the outermost."""
        probe = attached.start(self.usetop, self.processes, "profile", "-p", pid, *options,
                               "--format", "folded")
        self.let_run(pid, ticks, probe)
        return parse_folded(probe.communicate()[0].decode(), thread)

    def waits(self, pid, seconds):
        folded = self.usetop.run("waits", "-p", pid, "-t", seconds, "--format", "folded").stdout
        return parse_folded(folded, "java")


def parse_folded(text, thread):
    stacks = Counter()
    for line in text.splitlines():
        frames, weight = line.rsplit(" ", 1)
        if frames.startswith(f"{thread};"):
            stacks[tuple(frames.split(";")[1:])] += int(weight)
    return stacks


def percent(stacks, is_counted):
    return 100 * sum(weight for frames, weight in stacks.items() if is_counted(frames)) / sum(
        stacks.values())


def methods_of(frames, name):
    """Those of one of the programs, as "main work sixty"."""
    prefix = f"com.shop.{name}."
    return " ".join(frame.removeprefix(prefix) for frame in frames if frame.startswith(prefix))
