"""Sensors and frequencies as they are read live, from made-up files in a mount namespace."""

import time

import pytest

from faults.lab import Namespace
from support.preload import preloading
from support.watch import Watch

pytestmark = pytest.mark.needs_root
CPUS = 256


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


@pytest.fixture
def slow_machine(usetop, processes, tmp_path):
    """Commands on 256 CPUs whose frequencies, and a drive whose limits, take long to read."""
    for cpu in range(CPUS):
        folder = tmp_path / f"cpu/cpu{cpu}/cpufreq"
        folder.mkdir(parents=True)
        (folder / "scaling_cur_freq").write_text(f"{1000000 + cpu}\n")
    (tmp_path / "cpu/online").write_text(f"0-{CPUS - 1}\n")
    names = ["cpu ", *(f"cpu{cpu}" for cpu in range(CPUS))]
    (tmp_path / "stat").write_text("".join(f"{name} 1 0 1 9 0 0 0 0 0 0\n" for name in names))
    chip = tmp_path / "class/hwmon/hwmon0"
    chip.mkdir(parents=True)
    for name, text in {"name": "drive", "temp1_input": 40000, "temp1_crit": 85000}.items():
        (chip / name).write_text(f"{text}\n")
    here = Namespace(processes)
    here.run("mount", "--bind", tmp_path / "cpu", "/sys/devices/system/cpu")
    here.run("mount", "--bind", tmp_path / "class", "/sys/class")
    here.run("mount", "--bind", tmp_path / "stat", "/proc/stat")
    shim = preloading("slow_sysfs", tmp_path)
    return lambda *arguments: here.command(*shim, *usetop.command(*arguments))


@pytest.mark.needs_command("cc")
def test_slow_files_hold_up_no_sample(slow_machine, processes):
    start = time.monotonic()
    watch = Watch(processes, slow_machine("--tables", "cpu,sensor"), seconds=0.2)
    assert time.monotonic() - start < 1.5, "the frequencies alone take 2.56 s"
    watch.until(lambda sample: all(cpu["frequency_hertz"] for cpu in sample["cpu"]))
    assert [cpu["frequency_hertz"] for cpu in watch.next()["cpu"]] == [
        1e9 + 1000 * cpu for cpu in range(CPUS)
    ]
    watch.row("sensor", temperature_celsius=40, critical_celsius=85)
    assert max(sample["interval_seconds"] for sample in watch.seen) < 1
