"""--format openmetrics, on fake machines."""

import os
import stat

import pytest

from support import metrics
from support.fake_machine import BOOT_TIME, sysroot_arguments
from support.incident import MIB, calm, incident, seconds_pass

METRICS = ("-b", "--format", "openmetrics")


def expositions(usetop, *arguments):
    *texts, rest = usetop.text(*METRICS, *arguments).split("# EOF\n")
    assert rest == ""
    return [metrics.values(text) for text in texts]


def test_counters_are_raw_and_in_base_units(usetop, machine):
    calm(machine).files["proc/pressure/io"] = None
    (values,) = expositions(usetop, *machine.sysroots(seconds=2))
    assert values['usetop_cpu_user_seconds_total{cpu="0"}'] == 40.4
    assert values['usetop_disk_read_bytes_total{name="sda"}'] == 2 * MIB
    assert values['usetop_disk_busy_time_seconds_total{name="sda"}'] == 0.1
    assert values["usetop_memory_total_bytes"] == 8192 * MIB
    assert values["usetop_memory_used_ratio"] == 0.25
    assert values['usetop_system_info{hostname="testbox",kernel="6.1.0"}'] == 1
    assert "usetop_system_cpu_stall_seconds_total" in values
    assert "usetop_system_interrupts_total" not in values
    assert "usetop_system_io_stall_seconds_total" not in values
    assert not [series for series in values if "_process_" in series or "_busy_ratio" in series]


def test_findings(usetop, machine):
    first, *_, last = expositions(usetop, *incident(machine))
    severity = 'usetop_finding_severity{id="disk.saturated"}'
    assert first[severity] == 0 and last[severity] >= 2
    assert [series for series in last if series.startswith('usetop_finding{id="disk.saturated"')
            and series.endswith('subject="sda",culprit="backup"}')]


def test_tasks_come_on_request_and_without_their_command_lines(usetop, machine):
    roots = calm(machine).sysroots()
    (values,) = expositions(usetop, "-p", 200, *roots)
    assert values['usetop_process_res_bytes{pid="200",name="web"}'] == 100 * MIB
    assert not [series for series in values if 'pid="201"' in series or "/usr/bin" in series]
    (values,) = expositions(usetop, "--group-by", "name", *roots)
    assert values['usetop_process_cpu_ratio{name="web"}'] == 0.2
    (values,) = expositions(usetop, "--fields", "disk.busy_pct,disk.reads_per_s", *roots)
    assert values == {'usetop_disk_busy_ratio{name="sda"}': 0.05,
                      'usetop_disk_reads_per_second{name="sda"}': 100}


def test_labels_are_escaped_and_never_alike(usetop, machine):
    for pid, name in ((200, 'a"\\\nb\x1b'), (201, "x\udcfe"), (202, "x\udcff")):
        machine.add_process(pid, name)
    roots = machine.sysroots()
    (values,) = expositions(usetop, "--group-by", "name", "--fields", "threads", *roots)
    labels = ['name="a\\"\\\\\\nb\ufffd"', 'name="x\ufffd"', 'name="x\ufffd",duplicate="2"']
    assert {f"usetop_process_threads{{{each}}}" for each in labels} <= values.keys()


def test_iowait_that_falls_a_little_is_no_restart(usetop, machine):
    roots = []
    for ticks in (400, 500, 490, 495, 510, 3):
        machine.cpus[0]["iowait"] = ticks
        roots += seconds_pass(machine, 1)
    seen = [values['usetop_cpu_iowait_seconds_total{cpu="0"}']
            for values in expositions(usetop, *sysroot_arguments(*roots))]
    assert seen == [5, 5, 5, 5.1, 0.03]


def test_a_32_bit_counter_that_wraps_is_no_restart(usetop, machine):
    roots = []
    for milliseconds in (-3000, -1000, 1000, 1000, 5000, 2000):
        machine.disks["sda"]["read_ms"] = milliseconds % 2**32
        roots += seconds_pass(machine, 1)
    seen = [values['usetop_disk_read_time_seconds_total{name="sda"}']
            for values in expositions(usetop, *sysroot_arguments(*roots))]
    wrap = 2**32 / 1000
    assert seen == pytest.approx([wrap - 1, wrap + 1, wrap + 1, wrap + 5, 2], abs=0.001)


def test_output_is_replaced_by_the_latest_sample(usetop, machine, tmp_path):
    path = tmp_path / "usetop.prom"
    path.write_text("old")
    with open(path) as reader:
        usetop.run(*METRICS, "--output", path, *calm(machine).sysroots(3), umask=0o077)
        assert reader.read() == "old"
    text = path.read_text()
    assert "# TYPE usetop_disk_reads_total counter" in text and "# EOF" not in text
    assert metrics.values(text)['usetop_disk_reads_total{name="sda"}'] == 300
    assert stat.S_IMODE(path.stat().st_mode) == 0o644 and os.listdir(tmp_path) == [path.name]


def test_only_a_regular_file_is_replaced(usetop, machine, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    os.mkfifo(tmp_path / "pipe")
    roots = machine.sysroots()
    for name, why in (("link", "symbolic link"), ("pipe", "regular file"), ("no/x", "No such")):
        assert why in usetop.error(*METRICS, "--output", tmp_path / name, *roots)
    assert sorted(os.listdir(tmp_path)) == ["link", "pipe"]


@pytest.mark.parametrize("cpus", [2, 1000])  # The larger does not fit the exporter's memory.
def test_a_replay_holds_every_sample_series_by_series(usetop, make_machine, tmp_path, cpus):
    machine = make_machine(cpu_count=cpus)
    machine.interrupts.clear()
    roots = incident(machine)
    usetop.run("record", *roots, path := tmp_path / "r")
    text = usetop.text(*METRICS, "--replay", path, env={"TMPDIR": tmp_path})
    assert text.endswith("\n# EOF\n") and os.listdir(tmp_path) == ["r"]
    expected = {}
    for second, values in enumerate(expositions(usetop, *roots), BOOT_TIME + 1001):
        for series, value in values.items():
            expected.setdefault(series, []).append((value, second))
    assert metrics.parse(text) == expected
    result = usetop.run(*METRICS, "--replay", path, env={"TMPDIR": tmp_path / "no"}, status=None)
    assert ("TMPDIR" in result.stderr) == (result.returncode == 1) == (cpus == 1000)


def test_merged_samples_keep_raw_counters_and_time_never_goes_back(usetop, machine, tmp_path):
    roots = incident(machine)
    for _ in range(2):
        usetop.run("record", *roots, path := tmp_path / "r")
    result = usetop.run(*METRICS, "--replay", path, "-d", 10)
    assert metrics.parse(result.stdout)['usetop_disk_reads_total{name="sda"}'] == [
        (1000, BOOT_TIME + 1010), (9000, BOOT_TIME + 1020)]
    assert result.stderr.count("the clock went back") == 1
