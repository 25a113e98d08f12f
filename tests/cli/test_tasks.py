"""Processes and threads of a fake machine, against hand-computed values."""

from pathlib import Path

import pytest
from pytest import approx

from support import strict_json
from support.fake_machine import sysroot_arguments
from support.samples import only_row, rows

MIB = 1 << 20


def across(usetop, machine, change, seconds=1):
    """The sample of an interval in which `change` happens."""
    before = machine.snapshot()
    change()
    machine.advance(seconds)
    return usetop.sample("-H", *sysroot_arguments(before, machine.snapshot()))


def test_a_process_is_the_sum_of_its_threads(usetop, machine):
    process = machine.add_process(200, "server", threads=3, res_bytes=2048 * MIB, uid=1234)
    process.threads[1].use_cpu(user_pct=60, system_pct=20, wait_pct=10)
    process.threads[1].last_cpu = 1
    process.threads[1].state = "R"
    process.threads[2].use_cpu(user_pct=40, wait_pct=5)
    process.threads[2].io.grow(read_bytes=3 * MIB, write_bytes=MIB)
    process.threads[2].stat.grow(minflt=70, majflt=3)
    sample = usetop.sample("-H", *machine.sysroots(seconds=2))
    expected = dict(
        cpu_pct=120, user_pct=100, system_pct=20, run_wait_pct=15, state="R", last_cpu=1,
        threads=3, res_bytes=2048 * MIB, memory_pct=25, read_bytes_per_s=3 * MIB,
        write_bytes_per_s=MIB, minor_faults_per_s=70, major_faults_per_s=3, switches_per_s=20,
        cpu_time_seconds=2.4, user="1234", command="/usr/bin/server", age_seconds=1001,
    )
    row = only_row(sample, pid=200)
    assert {key: row[key] for key in expected} == approx(expected)
    threads = [only_row(sample, "thread", tid=tid) for tid in (200, 201, 202)]
    assert [thread["cpu_pct"] for thread in threads] == approx([0, 80, 40])
    assert {thread["res_bytes"] for thread in threads} == {2048 * MIB}


@pytest.mark.parametrize("name", ["a) R 1 (b", "two\nlines", "((sd-pam))", ") ", ""])
def test_an_odd_name_leaves_later_fields_right(usetop, machine, name):
    machine.add_process(200, name, ppid=1).main.use_cpu(user_pct=25)
    row = only_row(usetop.sample(*machine.sysroots()), pid=200)
    assert (row["name"], row["state"], row["ppid"], row["cpu_pct"]) == (name, "S", 1, approx(25))


def test_a_pid_used_again_is_a_new_task(usetop, machine):
    machine.add_process(200, "old").main.stat["utime"] = 90_000
    sample = across(usetop, machine, lambda: machine.add_process(200, "new").main.use_cpu(10))
    for table in ("process", "thread"):
        row = only_row(sample, table, pid=200)
        assert (row["name"], row["cpu_pct"]) == ("new", approx(10))


def test_an_old_task_that_was_hidden_has_no_rate(usetop, machine):
    def reveal():
        machine.add_process(200, "old", start_ticks=5).main.stat["utime"] = 90_000

    assert only_row(across(usetop, machine, reveal), pid=200)["cpu_pct"] is None


def test_a_thread_that_ends_takes_nothing_from_its_process(usetop, machine):
    process = machine.add_process(200, "pool", threads=2)
    process.threads[1].io["write_bytes"] = 500 * MIB
    process.main.io.grow(write_bytes=MIB)

    def end_worker():
        process.reaped_io["write_bytes"] = process.threads.pop().io["write_bytes"]

    sample = across(usetop, machine, end_worker)
    assert only_row(sample, pid=200)["write_bytes_per_s"] == MIB
    assert not rows(sample, "thread", tid=201)


def test_a_task_with_missing_or_malformed_files_costs_only_its_fields(usetop, machine):
    for pid in (200, 300, 400):
        machine.add_process(pid, "worker").main.use_cpu(user_pct=10)
    for folder in ("{0}", "{0}/task/{0}"):
        machine.files[f"proc/{folder.format(200)}/stat"] = "200 (cut short) S 1"
        machine.files[f"proc/{folder.format(300)}/io"] = None
        machine.files[f"proc/{folder.format(400)}/schedstat"] = "what?\n"
    sample = usetop.sample(*machine.sysroots())
    assert not rows(sample, pid=200)
    fields = ("read_bytes_per_s", "run_wait_pct", "cpu_pct")
    assert [only_row(sample, pid=300)[field] for field in fields] == [None, 0, 10]
    assert [only_row(sample, pid=400)[field] for field in fields] == [0, None, 10]


def test_a_huge_command_line_is_cut_at_its_limit(usetop, machine):
    machine.add_process(4_000_000, "java", command=["java", "x" * MIB])
    assert only_row(usetop.sample(*machine.sysroots()), pid=4_000_000)["command"] == (
        "java " + "x" * 4091
    )


@pytest.mark.parametrize("setting, expected", [("0\n", None), ("1\n", 40)])
def test_block_delay_needs_delay_accounting(usetop, machine, setting, expected):
    machine.files["proc/sys/kernel/task_delayacct"] = setting
    machine.add_process(200, "reader").main.stat.grow(blkio_ticks=40)
    assert only_row(usetop.sample(*machine.sysroots()), pid=200)["block_delay_pct"] == expected


def test_a_delay_longer_than_the_tasks_life_is_unknown(usetop, machine):
    machine.files["proc/sys/kernel/task_delayacct"] = "1\n"
    machine.add_process(200, "young", start_ticks=99_000).main.stat.grow(blkio_ticks=100_000)
    assert only_row(usetop.sample(*machine.sysroots()), pid=200)["block_delay_pct"] is None


def test_a_wait_that_arrives_in_a_lump_is_at_most_all_the_time(usetop, machine):
    machine.add_process(200, "starved").main.use_cpu(user_pct=1, wait_pct=700)
    assert only_row(usetop.sample(*machine.sysroots()), pid=200)["run_wait_pct"] == 100


def test_a_group_of_one_thread_waits_at_most_all_the_time(usetop, machine):
    starved = machine.add_process(200, "server", threads=8).threads[1]
    starved.name = "starved"
    starved.use_cpu(user_pct=1, wait_pct=700)
    sample = usetop.sample(*machine.sysroots(), "-H", "--group-by", "name")
    assert only_row(sample, "thread", name="starved")["run_wait_pct"] == 100


def test_a_blocked_task_shows_how_long_and_where(usetop, machine):
    worker = machine.add_process(200, "stuck", threads=2).threads[1]
    worker.state, worker.wchan = "D", "percpu_rwsem_wait"
    row = only_row(usetop.samples(*machine.sysroots(samples=3, seconds=2))[-1], pid=200)
    assert (row["state"], row["blocked_seconds"], row["wait_channel"]) == ("D", 6, worker.wchan)


def test_affinity_comes_from_status(usetop, make_machine):
    machine = make_machine(cpu_count=16)
    machine.add_process(200, "pinned", allowed_cpus="0,4-6,15")
    assert only_row(usetop.sample(*machine.sysroots()), pid=200)["allowed_cpus"] == 5


def test_sysstats_published_task_figures(usetop, captures):
    roots = sysroot_arguments(captures / "sysstat-root1", captures / "sysstat-root2")
    ours = usetop.sample("-H", *roots)
    lines = (captures / "sysstat-expected/expected1.pidstat-At-TTASK-ALL").read_text().splitlines()
    start = next(index for index, line in enumerate(lines) if "%CPU" in line)
    titles = lines[start].split()
    end = lines.index("", start)
    published = [dict(zip(titles, line.split())) for line in lines[start + 1:end]]
    assert published
    for row in published:
        table, tid = ("thread", row["TID"]) if row["TGID"] == "-" else ("process", row["TGID"])
        task = only_row(ours, table, tid=int(tid))
        if (captures / f"sysstat-root1/proc/{task['pid']}").exists():
            assert task["cpu_pct"] == approx(float(row["%CPU"]), abs=0.01)
        else:  # Two hours old but not in the first root: pidstat shows its whole life as a spike.
            assert task["cpu_pct"] is None


def test_a_sysroot_without_processes_does_not_tell_their_number(usetop, machine):
    machine.processes.clear()
    roots = machine.sysroots()
    assert usetop.sample(*roots)["system"]["processes"] is None
    text = usetop.text("-b", *roots)
    assert "0 processes" not in text and "not in a sysroot" not in text


def test_tasks_that_end_between_two_reads_are_no_error(usetop, machine):
    """Their folders are listed, but some or all of the files are gone, and the counts disagree."""
    for pid in (200, 300, 400):
        machine.add_process(pid, "pool", threads=3).main.use_cpu(user_pct=10)
    before = machine.snapshot()
    machine.files["proc/loadavg"] = "0.10 0.20 0.30 9/2 400\n"
    machine.advance()
    after = machine.snapshot()
    for pattern in ("200/**/*", "300/task/301/*", "400/**/status", "400/**/cmdline"):
        for file in filter(Path.is_file, list(after.glob(f"proc/{pattern}"))):
            file.unlink()
    result = usetop.run("--format", "json", "-H", *sysroot_arguments(before, after))
    sample = strict_json.parse(result.stdout)
    assert result.stderr == ""
    assert {row["pid"]: row["cpu_pct"] for row in sample["process"]} == {1: 0, 300: 10, 400: 10}
    assert sorted(row["tid"] for row in rows(sample, "thread", pid=300)) == [300, 302]
