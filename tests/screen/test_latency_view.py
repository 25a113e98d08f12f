"""The live views of run-queue and disk latency."""

import re

import pytest

from faults.lab import Lab
from support import attached, probes
from support.waiting import wait_until

BAR = re.compile(r"s - \S+s +\d+ +[\d.]+%  [━╸]")


def test_the_run_queue_of_the_selected_task(usetop, terminal, processes, program):
    target = processes.start(program("marked"), "peaks", 100000)
    screen = terminal(*probes.require_bpf(usetop).command("-d", 0.2, "-p", target.pid))
    screen.wait_for("marked")
    screen.press("Down", "L")
    text = screen.wait_for(BAR)
    assert f"Run-queue latency of marked ({target.pid})" in text and "All threads" in text
    screen.press("Down")
    screen.wait_for(f"marked  thread {target.pid}")
    screen.press("Escape")
    screen.wait_for("All threads")

    def links():
        return sum("bpf_link" in each for each in attached.descriptors(screen.pid).values())

    before = links()
    screen.press("Escape")
    screen.wait_for_absence("Run-queue latency")
    wait_until(lambda: links() <= before - 4, "the probe to detach")


@pytest.mark.needs_command("losetup")
def test_the_disks_from_their_screen(usetop, terminal, processes, tmp_path):
    screen = terminal(*probes.require_bpf(usetop).command("--screen", "disk"), rows=40)
    screen.wait_for("Filesystems")
    screen.press("L")
    screen.wait_for(re.compile(r"Disk latency of the whole machine +\d"))
    with Lab(tmp_path, None) as lab:
        device = lab.loop_device(4)
        lab.here.run("dd", f"if={device}", "of=/dev/null", "iflag=direct", "bs=4k", "count=20")
    assert BAR.search(screen.wait_for(re.compile(rf"s  {device.name}$", re.MULTILINE)))


def test_without_privileges_it_says_what_is_missing(unprivileged_usetop, terminal):
    screen = terminal(*unprivileged_usetop.command())
    screen.wait_for("PID")
    screen.press("L")
    screen.wait_for("this probe needs")


def test_only_for_the_running_machine(usetop, terminal, machine):
    screen = terminal(*usetop.command(*machine.sysroots()))
    screen.wait_for("CPU")
    screen.press("L")
    screen.wait_for("only for the running machine")
