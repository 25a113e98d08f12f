"""--replay in batch mode."""

import gzip
import json
import lzma
import os
import random
import subprocess
from pathlib import Path

import pytest

from support.fake_machine import BOOT_TIME, FakeMachine, sysroot_arguments
from support.processes import read_line
from support.recordings import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"


def live_a_little(machine, samples):
    """Starts at 22:30:00 UTC. In second N, CPU 0 is N% busy. One process lives only in 3 and 4."""
    worker = machine.add_process(200, "worker", threads=3)
    machine.disks["sda"].grow(reads=100, read_sectors=800, read_ms=50, busy_ms=200)
    roots = [machine.snapshot()]
    for second in range(1, samples + 1):
        machine.cpus[0].grow(user=second)
        worker.threads[1].use_cpu(user_pct=second)
        machine.meminfo["MemAvailable"] = (6144 - second) * 1024
        if second == 3:
            machine.add_process(300, "brief").main.use_cpu(user_pct=50)
        if second == 5:
            del machine.processes[300]
        machine.advance()
        roots.append(machine.snapshot())
    return sysroot_arguments(*roots)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return live_a_little(FakeMachine(tmp_path_factory.mktemp("roots")), 40)


@pytest.fixture(scope="module")
def recording(usetop, roots, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "r"
    usetop.run("record", *roots, path)
    return path


def test_a_time_since_boot_counts_from_that_of_the_recording(usetop, recording):
    sample = usetop.samples("--replay", recording, "--tables=system")[20]
    stamp = f"[{sample['system']['uptime_seconds'] - 0.5:12.6f}]"
    first = usetop.samples("--replay", recording, "--tables=system", "--from", stamp)[0]
    assert first["time"] == sample["time"]


def seconds_of(samples):
    return [int(sample["time"][17:19]) for sample in samples]


@pytest.mark.parametrize("options", [
    "", "-H -c", "--screen cpu", "--screen memory", "--screen disk --all", "--screen irq",
    "--format json", "--format json -H", "--format csv", "--format csv --tables disk",
    "--format sar",
])
def test_it_gives_byte_for_byte_what_the_machine_gave(usetop, roots, recording, options):
    live = usetop.text("-b", *options.split(), *roots)
    assert live.count("\n") >= 40
    assert usetop.text("-b", *options.split(), "--replay", recording) == live
    piped = recording.read_bytes()
    assert usetop.text("-b", *options.split(), "--replay", "-", input=piped) == live


def test_the_network_screen_is_the_same_where_its_expensive_table_was_recorded(usetop, roots):
    piped = usetop.text("record", "--tables", "tcp_traffic", *roots, "-", binary=True)
    screen = ("-b", "--screen", "network")
    assert usetop.text(*screen, "--replay", "-", input=piped) == usetop.text(*screen, *roots)


def test_fields_that_derive_from_processes_get_them(usetop, roots, recording):
    options = ("--fields", "system.processes,system.unexplained_cpu_pct")
    assert usetop.sample("-d", 0.1, *options)["system"]["processes"] > 0
    replayed = usetop.samples("--replay", recording, *options)
    assert replayed == usetop.samples(*roots, *options)
    counts = [sample["system"]["processes"] for sample in replayed]
    assert counts[2] == counts[0] + 1
    whole = usetop.samples("--replay", recording, "--tables", "system")
    assert [sample["system"]["processes"] for sample in whole] == counts


def test_a_check_covers_every_sample_and_the_tasks_at_rest(usetop, recording):
    (period,) = usetop.json("check", "--replay", recording, "--format=json", "--tables=cpu,process")
    assert (period["interval_seconds"], period["cpu"][0]["busy_pct"]) == (40, 20.5)
    assert {1, 200, 300} <= {row["pid"] for row in period["process"]}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_version_stays_readable(usetop, version):
    """It holds live_a_little(machine, 6)."""
    samples = usetop.samples("--replay", FIXTURES / f"version-{version}.rec", "-H")
    assert [sample["time"][:19] for sample in samples] == [
        f"2023-11-14T22:30:0{second}" for second in range(1, 7)
    ]
    for second, sample in enumerate(samples, start=1):
        threads = {row["tid"]: row for row in sample["thread"]}
        assert sample["system"]["hostname"] == "testbox"
        assert sample["cpu"][0]["busy_pct"] == threads[201]["cpu_pct"] == second
        assert threads[201]["command"] == "/usr/bin/worker"
        assert threads[201]["res_bytes"] == 8 << 20
        assert (300 in threads) == (second in (3, 4))
        assert sample["memory"]["available_bytes"] == (6144 - second) << 20
        assert sample["disk"][0]["read_bytes_per_s"] == 800 * 512


def test_version_1_is_read_across_its_groups(usetop):
    """A worker's thread uses N% of a CPU in second N, and from 1% again after each 50 seconds."""
    replay = ("--replay", FIXTURES / "version-1-groups.rec", "--tables=thread", "--filter=tid=201")
    expected = [second % 50 + 1 for second in range(140)]
    assert [each["thread"][0]["cpu_pct"] for each in usetop.samples(*replay)] == expected
    late = usetop.samples(*replay, "--from=22:32:11")
    assert [each["thread"][0]["cpu_pct"] for each in late] == expected[130:]


@pytest.mark.parametrize("table", ["system", "cpu", "memory", "disk", "net", "irq", "irq_cpu"])
def test_a_table_is_the_same_when_the_others_are_skipped(usetop, recording, table):
    alone, with_all = (
        [each[table] for each in usetop.samples("--replay", recording, "--tables", tables)]
        for tables in (table, f"{table},finding")
    )
    assert len(alone) == 40 and alone == with_all


@pytest.mark.parametrize("period, expected", [
    (["--from", "22:30:10", "--to", "22:30:12"], [10, 11, 12]),
    (["--from", "2023-11-14T23:30:38+01:00"], [38, 39, 40]),
    (["--from", "22:30:10", "--to", "+1s"], [10, 11]),
    (["--from", "22:30:10", "-n", 1], [10]),
    (["--to", "22:30:02"], [1, 2]),
])
def test_a_period_holds_the_same_samples(usetop, recording, period, expected):
    everything = usetop.samples("--replay", recording)
    wanted = [everything[second - 1] for second in expected]
    assert usetop.samples("--replay", recording, *period) == wanted
    assert usetop.samples("--replay", "-", *period, input=recording.read_bytes()) == wanted


def test_times_are_local_or_count_from_the_end(usetop, recording):
    eastern = usetop.samples("--replay", recording, "--from", "17:30:39", env={"TZ": "EST5"})
    assert eastern == usetop.samples("--replay", recording, "--from", "-1s")
    assert seconds_of(eastern) == [39, 40]


def test_an_empty_period_says_what_there_is(usetop, recording):
    for period in (["--from", "23:00"], ["--to", "22:00"], ["--to", "22:30:00"]):
        message = usetop.error("--replay", recording, *period)
        assert "no sample" in message and "2023-11-14 22:30:00 to 2023-11-14 22:30:40" in message


def test_merged_samples_fold_every_interval(usetop, recording):
    first, rest = usetop.samples("--replay", recording, "-d", 35)
    assert [first["interval_seconds"], rest["interval_seconds"]] == [35, 5]
    assert [first["cpu"][0]["busy_pct"], rest["cpu"][0]["busy_pct"]] == [18, 38]
    assert first["system"]["busy_pct"] == 9
    processes = {row["name"]: row["cpu_pct"] for row in first["process"]}
    assert processes == pytest.approx({"init": 0, "worker": 18, "brief": 100 / 35}, abs=0.01)
    assert first["memory"]["available_bytes"] == (6144 - 35) << 20
    assert first["system"]["processes"] == 2


@pytest.fixture(scope="module")
def churn(usetop, tmp_path_factory):
    """40 s in which each CPU is 60% busy, and 3 processes a second live for one sample."""
    folder = tmp_path_factory.mktemp("churn")
    machine = FakeMachine(folder)
    for cpu in machine.cpus:
        cpu.grow(user=60)
    machine.add_process(2, "steady").main.use_cpu(user_pct=1)
    roots = [machine.snapshot()]
    for second in range(40):
        pids = range(100 + 3 * second, 103 + 3 * second)
        for pid in pids:
            thread = machine.add_process(pid, "brief").main
            thread.schedstat["run_ns"] = 0
            thread.use_cpu(user_pct={110: 80, 160: 60}.get(pid, 10))
        machine.advance()
        roots.append(machine.snapshot())
        for pid in pids:
            del machine.processes[pid]
    usetop.run("record", *sysroot_arguments(*roots), folder / "r")
    return folder / "r"


def test_a_check_of_many_brief_processes_keeps_the_busiest_and_the_sums(usetop, churn):
    (report,) = usetop.json("check", "--format", "json", "--replay", churn)
    figures = {step["name"]: step["figures"] for step in report["step"]}
    assert figures["processes"].startswith("brief (110) 2.0%, brief (160) 1.5%, steady (2) 1.0%")
    assert report["system"]["processes"] == 5
    explained_pct = (1 + (118 * 10 + 80 + 60) / 40) / 2
    assert report["system"]["unexplained_cpu_pct"] == pytest.approx(60 - explained_pct, abs=0.01)


def test_a_check_that_lists_processes_lists_every_one(usetop, churn):
    (report,) = usetop.json("check", "--format", "json", "--replay", churn, "--tables", "process")
    assert [row["pid"] for row in report["process"]].count(None) == 0
    assert len(report["process"]) == 122


def test_no_rate_or_merge_spans_a_reboot(usetop, machine, make_machine, tmp_path):
    usetop.run("record", *machine.sysroots(samples=2), tmp_path / "r")
    rebooted = make_machine()
    rebooted.files["proc/sys/kernel/random/boot_id"] = "another\n"
    rebooted.uptime_seconds = 2000
    rebooted.stat["btime"] = BOOT_TIME + 5000
    usetop.run("record", *rebooted.sysroots(samples=3), tmp_path / "r")
    merged = usetop.samples("--replay", tmp_path / "r", "-d", "1d")
    assert [sample["interval_seconds"] for sample in merged] == [2, 3]
    assert "(rebooted)" in usetop.text("--replay", tmp_path / "r", "--format", "sar")


def test_sar_gives_a_line_an_interval_and_the_average(usetop, recording):
    fields = "system.busy_pct,system.disk_read_bytes_per_s"
    assert usetop.text("--replay", recording, "--format", "sar", "-d", 16, "--fields", fields) == (
        "2023-11-14  testbox\n"
        "\n"
        "TIME      BUSY%  READ/s\n"
        "22:30:16    4.2    400K\n"
        "22:30:32   12.2    400K\n"
        "22:30:40   18.2    400K\n"
        "Average:   10.2    400K\n"
    )


def test_sar_averages_waits_by_request_and_counts_idle_intervals(usetop, machine):
    roots = [machine.snapshot()]
    for reads, read_ms in ((10, 1000), (0, 0), (290, 200)):
        machine.disks["sda"].grow(reads=reads, read_ms=read_ms)
        machine.advance()
        roots.append(machine.snapshot())
    fields = ("--tables", "disk", "--fields", "name,reads_per_s,read_await_seconds")
    text = usetop.text("--format", "sar", *fields, *sysroot_arguments(*roots))
    assert text.splitlines()[-1].split() == ["Average:", "sda", "100", "4.0ms"]


def test_damage_is_reported_and_the_rest_is_given(usetop, recording, tmp_path):
    whole = recording.read_bytes()
    (tmp_path / "r").write_bytes(whole[:-5] + bytes(5000) + whole)
    replay = usetop.run("--replay", tmp_path / "r", "--format", "json")
    lines = usetop.text("--replay", recording, "--format", "json").splitlines()
    assert replay.stdout.splitlines() == lines[:-1] + lines
    assert "bytes after 2023-11-14 22:30:39; going on at 2023-11-14 22:30:00" in replay.stderr


def test_what_is_no_recording_is_refused_in_a_line(usetop, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(1 << 20))
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 1 << 40)
    for path, reason in [
        (tmp_path / "empty", "is empty"),
        (tmp_path / "noise", "not a usetop recording"),
        (tmp_path / "huge", "not a usetop recording"),
        ("/dev/zero", "not a usetop recording"),
        (tmp_path / "missing", "No such file"),
        (tmp_path, "holds no recording"),
    ]:
        assert reason in usetop.error("--replay", path)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress], ids=["gzip", "xz"])
def test_a_compressed_recording_is_named_as_such(usetop, recording, tmp_path, compress):
    (tmp_path / "packed").write_bytes(compress(recording.read_bytes()))
    assert "is compressed" in usetop.error("--replay", tmp_path / "packed")


def test_options_that_make_no_sense_together(usetop, roots, recording):
    assert "no --sysroot" in usetop.error("--replay", recording, *roots[:2])
    assert "overwrite" in usetop.error("--replay", recording, "--output", recording)
    assert "needs --replay" in usetop.error("--follow")
    assert "--from: 'noon'" in usetop.error("--replay", recording, "--from", "noon")
    piped = recording.read_bytes()
    assert "pipe" in usetop.error("--replay", "-", "--from", "-5s", input=piped)


def test_a_growing_archive_is_followed_into_the_next_day(usetop, machine, processes, tmp_path):
    usetop.run("record", *machine.sysroots(), tmp_path)
    options = ("--replay", tmp_path, "--follow", "--format", "json", "--tables", "system")
    follower = processes.start(*usetop.command(*options))
    for day in (14, 15, 15):
        assert json.loads(read_line(follower))["time"].startswith(f"2023-11-{day}")
        machine.advance(6000)
        usetop.run("record", *machine.sysroots(), tmp_path)


def test_a_live_recorder_can_be_piped_in(usetop, processes):
    recorder = processes.start(*usetop.command("record", "-d", 0.05, "-"), stderr=subprocess.PIPE)
    samples = usetop.samples("--replay", "-", "-n", 3, stdin=recorder.stdout)
    assert [recorder.pid in [row["pid"] for row in s["process"]] for s in samples] == [True] * 3


def test_a_finding_shows_in_its_merged_interval_and_in_a_check_of_it(usetop, machine, tmp_path):
    roots = [machine.snapshot()]
    for step in range(1, 21):
        machine.meminfo["MemAvailable"] = 100 << 10 if step in (2, 3, 4) else 6 << 20
        machine.advance(10)
        roots.append(machine.snapshot())
    usetop.run("record", *sysroot_arguments(*roots), tmp_path / "r")
    replay = ("--replay", tmp_path / "r")
    merged = usetop.samples(*replay, "-d", 100)
    assert [[row["id"] for row in sample["finding"]] for sample in merged] == [["memory.low"], []]
    assert "short of memory" in usetop.text("check", *replay, "--to", "22:32", status=2)
    usetop.run("check", *replay, "--from", "22:32", status=0)


def test_a_rule_that_looks_far_back_finds_the_same_after_from(usetop, machine, tmp_path):
    leaker = machine.add_process(200, "leaker")
    roots = []
    for step in range(40):
        leaker.res_bytes += (10 + step) << 20
        machine.advance(10)
        roots.append(machine.snapshot())
    usetop.run("record", *sysroot_arguments(*roots), tmp_path / "r")
    (tmp_path / "usetop.ini").write_text("[thresholds]\ngrowth_seconds = 200\n")
    replay = ("--replay", tmp_path / "r", "--settings", tmp_path / "usetop.ini")
    (last,) = usetop.samples(*replay, "--from", "-1s")
    assert [row["id"] for row in last["finding"]] == ["memory.growth"]
    assert last["finding"][0]["summary"] == usetop.samples(*replay)[-1]["finding"][0]["summary"]
