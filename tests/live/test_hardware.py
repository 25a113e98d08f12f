"""Sensors and frequencies as they are read live, from made-up files in a mount namespace."""

import pytest

from faults.lab import Namespace
from support.watch import Watch

pytestmark = pytest.mark.needs_root


def test_values_are_kept_between_reads_and_follow_changes(usetop, processes, tmp_path):
    chip = tmp_path / "class/hwmon/hwmon0"
    cpufreq = tmp_path / "cpu0/cpufreq"
    chip.mkdir(parents=True)
    cpufreq.mkdir(parents=True)
    (chip / "name").write_text("chip\n")
    (chip / "temp1_input").write_text("40000\n")
    (cpufreq / "scaling_cur_freq").write_text("800000\n")
    here = Namespace(processes)
    here.run("mount", "--bind", tmp_path / "class", "/sys/class")
    here.run("mount", "--bind", tmp_path / "cpu0", "/sys/devices/system/cpu/cpu0")
    watch = Watch(processes, here.command(*usetop.command("--tables", "cpu,sensor")), seconds=0.1)
    watch.row("sensor", chip="chip", temperature_celsius=40)
    assert {watch.row("cpu", cpu=0)["frequency_hertz"] for _ in range(3)} == {8e8}
    (chip / "temp1_input").write_text("55000\n")
    (cpufreq / "scaling_cur_freq").write_text("2000000\n")
    watch.row("sensor", chip="chip", temperature_celsius=55)
    watch.row("cpu", cpu=0, frequency_hertz=2e9)
