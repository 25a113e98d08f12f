"""How a batch run starts, paces itself and ends."""

import os
import select
import signal
import stat
import subprocess
from datetime import datetime

import pytest

from support import strict_json
from support.processes import read_line
from support.waiting import PATIENCE_SECONDS, wait_until

QUICK = ("--format", "json", "--tables", "cpu")
SWITCH = "/proc/sys/kernel/task_delayacct"


def test_without_a_terminal_or_b_it_prints_one_sample(usetop):
    assert len(usetop.json(*QUICK, "-d", 0.01)) == 1


def test_seconds_and_count_as_in_sar(usetop):
    samples = usetop.json(*QUICK, 0.02, 3)
    assert len(samples) == 3
    assert all(sample["interval_seconds"] > 0 for sample in samples)
    times = [datetime.strptime(each["time"], "%Y-%m-%dT%H:%M:%S.%f%z") for each in samples]
    assert times == sorted(times)


def test_a_lone_sysroot_gives_one_sample_with_unknown_rates(usetop, machine):
    (sample,) = usetop.samples("--sysroot", machine.snapshot())
    assert sample["interval_seconds"] is None and sample["system"]["busy_pct"] is None
    assert sample["memory"]["total_bytes"] == machine.meminfo["MemTotal"] * 1024


def test_several_sysroots_give_a_sample_for_each_interval(usetop, machine):
    roots = machine.sysroots(samples=7, seconds=2.5)
    assert [each["interval_seconds"] for each in usetop.json(*QUICK, *roots)] == [2.5] * 7
    assert len(usetop.json(*QUICK, "-n", 2, *roots)) == 2


def read_past_a_line(process):
    """Beside a crowd of threads a sample has megabytes, which would take `read_line` minutes."""
    output = b""
    while b"\n" not in output:
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], "it prints nothing"
        chunk = os.read(process.stdout.fileno(), 1 << 16)
        assert chunk, "it ended early"
        output += chunk
    return output


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_each_sample_is_flushed_and_a_signal_ends_after_a_whole_one(usetop, processes, ending):
    running = processes.start(*usetop.command("-b", "-d", 0.01, "--format", "json", "-H"))
    first = read_past_a_line(running)
    running.send_signal(ending)
    rest = running.communicate(timeout=PATIENCE_SECONDS)[0]
    assert running.returncode == 0
    assert all("thread" in sample for sample in strict_json.parse_lines((first + rest).decode()))


def test_sigterm_ends_it_even_when_nobody_reads(usetop, processes):
    running = processes.start(*usetop.command("-b", "-d", 0.01, "--format", "json", "-H"))
    with open(f"/proc/{running.pid}/wchan") as probe:
        if not probe.read():
            pytest.skip("needs wait channels")

    def is_stuck():
        with open(f"/proc/{running.pid}/wchan") as channel:
            return "pipe" in channel.read()

    wait_until(is_stuck, "the pipe to fill")
    running.terminate()
    assert running.wait(PATIENCE_SECONDS) == -signal.SIGTERM


def test_a_closed_pipe_ends_it_quietly(usetop, processes):
    running = processes.start(*usetop.command("-b", "-d", 0.01), stderr=subprocess.PIPE)
    read_line(running)
    running.stdout.close()
    assert running.wait(PATIENCE_SECONDS) == 0
    assert running.stderr.read() == b""


@pytest.mark.parametrize("arguments", [("-b", "-d", 0.01), ("fields",), ("--help",)])
def test_a_full_disk_is_an_error(usetop, arguments):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in usetop.error(*arguments, stdout=full)


def test_output_goes_to_a_private_file(usetop, machine, tmp_path):
    path = tmp_path / "samples.json"
    assert usetop.text(*QUICK, "--output", path, *machine.sysroots(samples=2)) == ""
    assert len(strict_json.parse_lines(path.read_text())) == 2
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("mistake", [("--fields", "nonsense"), ("--sysroot", "absent")])
def test_a_mistake_leaves_the_output_file_alone(usetop, tmp_path, mistake):
    path = tmp_path / "kept"
    path.write_text("kept")
    usetop.error("--output", path, *mistake, cwd=tmp_path)
    assert path.read_text() == "kept"


@pytest.fixture
def with_switch(public_path):
    """A file in the place of the kernel's switch, and the words that run a command with it."""
    if os.geteuid() != 0 or not os.path.exists(SWITCH):
        pytest.skip(f"needs root and {SWITCH}")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs mount namespaces")
    switch = public_path / "switch"
    switch.write_text("0\n")
    script = f'mount --bind "$0" {SWITCH} && exec "$@"'
    return switch, ["unshare", "--mount", "sh", "-c", script, switch]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGQUIT, signal.SIGKILL])
def test_delay_accounting_is_put_back_after_any_signal(usetop, processes, with_switch, ending):
    switch, prefix = with_switch
    command = usetop.command("-b", "-d", 0.01, "--delay-accounting")
    running = processes.start(*prefix, *command, cwd=switch.parent)
    read_line(running)
    assert switch.read_text() == "1\n"
    os.killpg(running.pid, ending)
    wait_until(lambda: switch.read_text() == "0\n", "the switch to be put back")


@pytest.mark.parametrize("before", ["0\n", "1\n"])
def test_delay_accounting_is_left_as_it_was_found(usetop, processes, with_switch, before):
    switch, prefix = with_switch
    switch.write_text(before)
    running = processes.start(*prefix, *usetop.command(*QUICK, "-d", 0.01, "--delay-accounting"))
    assert running.wait(PATIENCE_SECONDS) == 0
    assert switch.read_text() == before


def test_delay_accounting_says_that_it_needs_root(unprivileged_usetop, processes, with_switch):
    command = unprivileged_usetop.command("--delay-accounting")
    running = processes.start(*with_switch[1], *command, stderr=subprocess.PIPE)
    assert b"needs root" in running.communicate(timeout=PATIENCE_SECONDS)[1]
    assert running.returncode == 1
