"""GPUs of the kernel's own drivers, from sysroots."""

import os
import subprocess

import pytest

from support.fake_gpus import GIB, FakeGpu, amd_gpu, vram
from support.fake_machine import sysroot_arguments


def by_pid(sample, *fields):
    return {row["pid"]: tuple(row[field] for field in fields) for row in sample["process"]}


def test_a_machine_without_a_gpu_shows_none(usetop, machine):
    machine.files["sys/class/drm/card0/device/uevent"] = "DRIVER=ast\nPCI_SLOT_NAME=0000:03:00.0\n"
    roots = machine.sysroots()
    sample = usetop.sample(*roots)
    assert sample["gpu"] == [] and by_pid(sample, "gpu_pct") == {1: (None,)}
    assert "GPU" not in usetop.text("-b", *roots)


def test_an_amd_gpu(usetop, machine):
    gpu = amd_gpu(machine, 87)
    gpu.set_sensors(temp1_input=61000, temp1_crit=100000, temp2_input=88000, temp2_crit=110000,
                    power1_average=215_000_000, power1_cap=300_000_000, freq1_input=2_100_000_000)
    machine.add_process(200, "render")
    gpu.open(200, 7, lines=vram(3), gfx=60, dec=10)
    roots = machine.sysroots()
    sample = usetop.sample(*roots)
    expected = dict(name="card0", driver="amdgpu", address="0000:03:00.0", busy_pct=87,
                    memory_used_bytes=4 * GIB, memory_total_bytes=16 * GIB, power_watts=215,
                    temperature_celsius=88, temperature_limit_celsius=110, clock_hertz=2.1e9,
                    throttle=None, errors=None)
    assert {name: sample["gpu"][0][name] for name in expected} == expected
    assert by_pid(sample, "gpu_pct", "gpu_memory_bytes") == {1: (0, 0), 200: (60, 3 * GIB)}
    assert "87% on card0" in usetop.text("-b", *roots)
    assert "3.0G" in usetop.text("-b", "--screen", "gpu", *roots)


def test_a_client_that_is_open_twice_counts_once(usetop, machine):
    gpu = FakeGpu(machine, driver="i915")
    memory = "drm-total-system0:\t300 MiB\ndrm-resident-system0:\t200 MiB\n"
    machine.add_process(200, "logind")
    machine.add_process(300, "compositor").main.use_cpu(user_pct=5)
    engines = gpu.open(300, 7, lines=memory, render=30)
    gpu.share(300, 7, 6, memory, engines)
    gpu.share(200, 7, 9, memory, engines)
    gpu.open(300, 8, number=11, lines=memory, render=15)
    sample = usetop.sample(*machine.sysroots())
    assert by_pid(sample, "gpu_pct", "gpu_memory_bytes") == {
        1: (0, 0), 200: (0, 0), 300: (45, 400 << 20)}
    assert sample["gpu"][0]["busy_pct"] == 45 and sample["gpu"][0]["memory_total_bytes"] is None


def test_two_gpus_may_give_their_clients_one_id(usetop, machine):
    machine.add_process(200, "train")
    for number in (0, 1):
        amd_gpu(machine, 90, number=number).open(200, 7, 5 + number, vram(2), compute=70)
    sample = usetop.sample(*machine.sysroots())
    assert by_pid(sample, "gpu_pct", "gpu_memory_bytes")[200] == (140, 4 * GIB)
    assert [(each["gpu"], each["busy_pct"]) for each in sample["gpu_user"]] == [
        ("card0", 70), ("card1", 70)]


def test_several_engines_of_a_kind_share_the_time(usetop, machine):
    machine.add_process(200, "ffmpeg")
    FakeGpu(machine, driver="i915").open(200, 7, lines="drm-engine-capacity-video:\t2\n", video=120)
    assert by_pid(usetop.sample(*machine.sysroots()), "gpu_pct")[200] == (60,)


def test_cycles_in_place_of_time(usetop, machine):
    gpu = FakeGpu(machine, driver="xe")
    machine.add_process(200, "game")
    roots = []
    for busy, total in [(100, 1000), (350, 2000)]:
        gpu.open(200, 7, lines=f"drm-cycles-rcs:\t{busy}\ndrm-total-cycles-rcs:\t{total}\n"
                               "drm-total-vram0:\t8 MiB\n")
        roots.append(machine.snapshot())
        machine.advance()
    sample = usetop.sample(*sysroot_arguments(*roots))
    assert by_pid(sample, "gpu_pct", "gpu_memory_bytes")[200] == (25, 8 << 20)


def test_a_count_that_steps_back_is_not_counted_twice(usetop, machine):
    machine.add_process(200, "game")
    engines = FakeGpu(machine, driver="i915").open(200, 7, render=0)
    roots = []
    for tenths in (10, 8, 13):
        engines["render"] = tenths * 10**8
        roots.append(machine.snapshot())
        machine.advance()
    samples = usetop.samples(*sysroot_arguments(*roots))
    assert [by_pid(each, "gpu_pct")[200] for each in samples] == [(0,), (30,)]


def test_a_driver_that_tells_nothing_leaves_the_use_unknown(usetop, machine):
    machine.add_process(200, "game")
    FakeGpu(machine, driver="nouveau").open(200, 7)
    machine.files["proc/200/fdinfo/5"] = "pos:\t0\n"
    sample = usetop.sample(*machine.sysroots())
    assert sample["gpu"][0]["busy_pct"] is None and by_pid(sample, "gpu_pct")[200] == (None,)


@pytest.mark.needs_command("strace")
def test_a_sleeping_gpu_is_not_asked(usetop, machine, tmp_path):
    gpu = amd_gpu(machine, 50)
    gpu.set_sensors(temp1_input=40000)
    gpu.write("device/power/runtime_status", "suspended")
    machine.add_process(200, "idle")
    gpu.open(200, 7, gfx=0)
    roots = machine.sysroots()
    row = usetop.sample(*roots)["gpu"][0]
    assert (row["asleep"], row["busy_pct"], row["temperature_celsius"]) == (True, 0, None)
    subprocess.run(["strace", "-f", "-e", "trace=openat", "-o", tmp_path / "calls",
                    *usetop.command("-b", *roots)], stdout=subprocess.DEVNULL,
                   env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}, check=True)
    opened = (tmp_path / "calls").read_text()
    assert "runtime_status" in opened
    assert not [name for name in ("gpu_busy", "mem_info", "temp1", "fdinfo") if name in opened]


def test_an_idle_gpu_that_can_sleep_is_left_to_doze_off(usetop, machine):
    gpu = amd_gpu(machine, 0)
    for name, value in dict(control="auto", runtime_suspended_time=5000).items():
        gpu.write(f"device/power/{name}", value)
    samples = usetop.samples(*machine.sysroots(4, seconds=5))
    assert [each["gpu"][0]["memory_used_bytes"] is not None for each in samples] == [
        False, False, False, True]


def test_gpus_are_recorded_compared_and_exported(usetop, machine, tmp_path):
    gpu = amd_gpu(machine, 10)
    machine.add_process(200, "render")
    engines = gpu.open(200, 7, lines=vram(3), gfx=10)
    for name in ("calm", "busy"):
        roots = machine.sysroots(3)
        usetop.run("record", tmp_path / name, *roots)
        gpu.set(gpu_busy_percent=90)
        engines.grow(gfx=90 * 10**7)
    replayed = usetop.samples("--replay", tmp_path / "busy")
    assert [each["gpu"] for each in replayed] == [each["gpu"] for each in usetop.samples(*roots)]
    assert by_pid(replayed[0], "gpu_pct")[200] == (90,)
    assert "card0" in usetop.text("compare", tmp_path / "calm", tmp_path / "busy")
    assert 'name="card0"' in usetop.text("-b", "--format", "openmetrics", *roots[:4])
    assert "<h2>GPUs</h2>" in usetop.text("-b", "--format", "html", *roots)
