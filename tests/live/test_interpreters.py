"""The distribution's Python and Ruby in stacks. tests/runtimes has the other versions."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import interpreters, probes
from support.interpreters import Interpreter, folded, samples_matching
from support.processes import read_line

PYTHON = Interpreter("/usr/bin/python3")
RUBY = Interpreter("/usr/bin/ruby")


@pytest.fixture(params=[PYTHON, RUBY], ids=["python", "ruby"])
def interpreter(request, usetop):
    probes.require(usetop)
    return request.param if os.path.exists(request.param.command[0]) else pytest.skip("needs it")


class TestDistribution(interpreters.Checks):
    pass


def test_offsets_are_those_of_the_headers(tmp_path):
    folders = [header.parent for header in Path("/usr/include").glob("python3*/Python.h")]
    interpreters.assert_python_offsets(tmp_path, (folders or pytest.skip("needs Python.h"))[0])


def test_without_privileges_frames_are_read_late_and_never_from_a_sleeper(
        unprivileged_usetop, interpreter, processes, public_path):
    probes.require(unprivileged_usetop)
    command = interpreter.copied_to(public_path).scene("naps", 0.1)
    with probes.real_time():
        result = probes.result_of(unprivileged_usetop, "profile", "-t", 0.6, "--", *command)
    asleep = probes.share(result, "nap") + probes.share(result, "doze")
    assert probes.share(result, "sixty") > 4 * asleep
    assert "read a moment after each sample" in probes.notes(result)


def test_whole_machine(usetop, processes, tmp_path):
    probes.require_bpf(probes.require(usetop))
    program = tmp_path / f"python-{os.getpid()}"
    program.symlink_to(PYTHON.command[0])
    Interpreter(program).start(processes, "unicode")
    stacks = folded(usetop, tmp_path, "-F", 499, "-t", 0.5)
    named = samples_matching(stacks, f"^{program.name};<module>;unicode;größe_计算;mix")
    assert named >= 0.9 * samples_matching(stacks, f"^{program.name};") > 0


@pytest.mark.needs_root
def test_a_renamed_python_in_a_container(usetop, processes, tmp_path):
    probes.require_bpf(probes.require(usetop))
    program = tmp_path / "inside/shopfront"
    program.parent.mkdir()
    setup = f'mount -t tmpfs none {program.parent} && cp /usr/bin/python3 {program} && exec "$@"'
    wrapper = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", setup, "sh"]
    outer = processes.start(*wrapper, *Interpreter(program).scene("deep"))
    assert read_line(outer) == "running"
    pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
    stacks = folded(usetop, tmp_path, "-p", pid, "-t", 0.4)
    named = samples_matching(stacks, "<module>;.*deep;(nest;){101}mix")
    assert named >= 0.9 * sum(stacks.values()) > 0


def test_why_names_the_hot_function(usetop, interpreter, processes):
    probes.require_bpf(usetop)
    target = interpreter.start(processes, "unicode")
    text = usetop.text("why", "-p", target.pid, "-t", 0.6)
    assert f"in sixty ({interpreter.script.name}:" in text or \
        f"in {interpreter.method} ({interpreter.script.name}:" in text


def test_notes_say_what_would_name_a_stripped_program(usetop, program, tmp_path):
    probes.require(usetop)
    stripped = shutil.copy(program("shares"), tmp_path / "bare")
    subprocess.run(["strip", stripped], check=True)
    advice = "in functions of bare that have no names. Its debug package"
    assert advice in probes.notes(probes.result_of(usetop, "profile", "--", stripped, 0.1))
    named = probes.result_of(usetop, "profile", "--", program("shares"), 0.1)
    assert "no names. Its debug package" not in probes.notes(named)


@pytest.mark.needs_command("node")
def test_notes_say_what_would_name_generated_code(usetop):
    spin = "let sum = 0; for (let turn = 0; turn < 6e7; turn++) sum += turn % 7"
    result = probes.result_of(probes.require(usetop), "profile", "--", "node", "-e", spin)
    assert "--perf-basic-prof" in probes.notes(result)
