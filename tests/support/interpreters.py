"""The checks that every version of Python and Ruby has to pass, on fixtures/interpreted."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import paths, probes
from support.processes import is_asleep, read_line
from support.waiting import wait_until

FIXTURES = Path(__file__).parent / "fixtures/interpreted"


class Interpreter:
    def __init__(self, *command, script=None):
        self.command = command
        self.is_ruby = Path(command[0]).name.startswith("ruby")
        self.script = script or FIXTURES / ("work.rb" if self.is_ruby else "work.py")
        self.method = "Mill#thirty" if self.is_ruby else "Mill.thirty"
        self.lock = "GVL" if self.is_ruby else "GIL"

    def scene(self, *arguments):
        quick_start = "--disable-gems" if self.is_ruby else "-SB"
        return [*self.command, quick_start, self.script, *arguments]

    def start(self, processes, scene):
        process = processes.start(*self.scene(scene))
        assert read_line(process) == "running"
        return process

    def copied_to(self, folder):
        return Interpreter(*self.command, script=Path(shutil.copy(self.script, folder)))

    def line_of(self, function):
        lines = self.script.read_text().splitlines()
        return 1 + next(i for i, text in enumerate(lines) if text.endswith(f"line of {function}"))

    def place_of(self, function):
        return f"{self.script.name}:{self.line_of(function)}"


def row_of(result, symbol):
    return max((row for row in result["function"] if row["symbol"] == symbol),
               key=lambda row: row["total_pct"])


def assert_known_shares(result, interpreter):
    """Among the three, since interrupts and other programs take a varying part of the whole."""
    known = {"sixty": 60, "ten": 10, interpreter.method: 30}
    whole = sum(probes.share(result, symbol) for symbol in known)
    assert whole > 80
    assert {symbol: 100 * probes.share(result, symbol) / whole for symbol in known} == \
        pytest.approx(known, abs=3)


def folded(usetop, tmp_path, *arguments):
    """The samples of each stack, as text with the outermost frame first."""
    path = tmp_path / "folded"
    usetop.run("profile", "--format", "folded", "--output", path, *arguments)
    pairs = (line.rsplit(" ", 1) for line in path.read_text().splitlines())
    return Counter({stack: int(count) for stack, count in pairs})


def samples_matching(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack))


def compile_and_run(tmp_path, source, *flags):
    """A program that prints what differs between usetop's offsets and the interpreter's own."""
    program = tmp_path / "offsets"
    probes.run_tool("gcc", "-std=gnu17", "-w", "-O1", "-fpermissive", f"-I{paths.TOP}", *flags,
                    FIXTURES / source, "-o", program, "-Wl,--unresolved-symbols=ignore-all")
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


class Checks:
    """A test class derives from it, and has a fixture `interpreter`."""

    @pytest.fixture(autouse=True, scope="class")
    def has_bpf(self, usetop):
        probes.require_bpf(probes.require(usetop))

    def test_shares_of_short_functions_with_file_and_line(self, usetop, interpreter):
        command = interpreter.scene("short", 0.8)
        result = probes.result_of(usetop, "profile", "-F", 7919, "--", *command)
        assert_known_shares(result, interpreter)
        first = result["function"][0]
        assert (first["symbol"], first["object"], first["source"], first["kind"]) == (
            "sixty", interpreter.script.name, str(interpreter.script), "user")
        assert first["line"] - interpreter.line_of("sixty") in (0, 1)
        caller = "block in mix" if interpreter.is_ruby else "mix"
        assert row_of(result, caller)["line"] == interpreter.line_of("mix")
        assert "Python" not in probes.notes(result) and "Ruby" not in probes.notes(result)

    def test_native_and_kernel_frames_are_interleaved(self, usetop, interpreter, tmp_path):
        stacks = folded(usetop, tmp_path, "-F", 1999, "--", *interpreter.scene("native", 0.3))
        between = r"Zlib::Inflate#inflate;(?!block).+" if interpreter.is_ruby else r".*qsort.*"
        whole = samples_matching(stacks, rf"^[^;]+;<m\w+>;native;sort_natively;{between};compare")
        assert whole >= 0.95 * samples_matching(stacks, ";compare(;|$)") > 10
        assert samples_matching(stacks, r";compare;.*stat.*_\[k\]") > 0

    def test_generators_and_fibers(self, usetop, interpreter, tmp_path):
        stacks = folded(usetop, tmp_path, "--", *interpreter.scene("resumed", 0.4))
        callers = r"block in resumed;Shop::Till\." if interpreter.is_ruby else \
            r"resumed;.*BaseEventLoop\._run_once;.*"
        whole = samples_matching(stacks, f";{callers}serve;produce;sixty")
        assert whole == samples_matching(stacks, ";sixty") > 50

    def test_short_lived_workers(self, usetop, interpreter):
        result = probes.result_of(usetop, "profile", "--", *interpreter.scene("forks", 0.4))
        assert probes.share(result, "work_in_child") > 60

    def test_reused_code_never_gives_a_wrong_name(self, usetop, interpreter, tmp_path):
        command = interpreter.scene("churn", 0.3)
        stacks = folded(usetop, tmp_path, "-F", 1999, "--", *command)
        right = r";even\d+;sixty|;oddd\d+;ten"
        assert not [stack for stack in stacks
                    if re.search(r";(sixty|ten)\b", stack) and not re.search(right, stack)]
        assert samples_matching(stacks, right) > 100

    def test_threads_wait_for_the_interpreters_lock(self, usetop, interpreter, processes):
        target = interpreter.start(processes, "threads")
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) >= 5, "its threads")
        result = probes.result_of(usetop, "waits", "-p", target.pid, "-t", 0.6, "--top", 200)
        seconds = Counter()
        for wait in result["wait"]:
            if "mix < nest < nest" in wait["stack"] and "pthread_cond" in wait["stack"]:
                named = f"[waiting for the {interpreter.lock}]" in wait["stack"]
                seconds[wait["reason"], named] += wait["total_seconds"]
        assert seconds[interpreter.lock, True] > 0.8 * sum(seconds.values()) > 0
        assert [lock["kind"] for lock in result["lock"]].count(interpreter.lock) == 1

    def test_waits_are_told_apart_by_function(self, usetop, interpreter, processes):
        target = interpreter.start(processes, "naps")
        result = probes.result_of(usetop, "waits", "-p", target.pid, "-t", 0.4)
        (nap,) = [wait for wait in result["wait"] if "nap < " in wait["stack"]]
        (doze,) = [wait for wait in result["wait"] if "doze < " in wait["stack"]]
        assert nap["place"] == interpreter.place_of("nap")
        assert abs(nap["count"] - doze["count"]) <= 1 < nap["count"]
        assert "GIL" != nap["reason"] != "GVL"

    def test_why_names_the_line_of_a_sleeper(self, usetop, interpreter, processes):
        target = interpreter.start(processes, "asleep")
        wait_until(lambda: is_asleep(target.pid), "it to fall asleep")
        link = probes.result_of(usetop, "why", "-p", target.pid, "-t", 0.3)["chain"][0]
        assert (link["frame"], link["place"]) == ("hibernate", interpreter.place_of("hibernate"))


def assert_python_offsets(tmp_path, include):
    flags = [f"-I{include}", f"-I{include}/internal"]
    assert compile_and_run(tmp_path, "python_offsets.c", *flags) == "checked\n"


def assert_native_frames_and_a_note(usetop, interpreter, named):
    result = probes.result_of(usetop, "profile", "--", *interpreter.scene("shares", 0.2))
    assert f"{named} is not one that usetop knows" in probes.notes(result)
    assert all(row["source"] is None for row in result["function"])
    assert re.search("python|ruby", result["function"][0]["object"])
