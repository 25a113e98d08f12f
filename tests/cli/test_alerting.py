"""What check ignores, the conditions of the user's own, and its scope."""

import csv
import io
import os

import pytest

from support.fake_findings import CGROUP2, alarms, roots_over
from support.waiting import wait_until

LITTLE_MEMORY = "memory.available_bytes < 7G"


def saturate_disk(machine, name="sda", await_ms=38):
    disk = machine.disks[name]
    disk.grow(writes=100, write_sectors=20480, busy_ms=1000)
    disk.grow(write_ms=100 * await_ms, queue_ms=100 * await_ms)


@pytest.fixture
def check(usetop):
    """check(*arguments, status=N) gives the report."""
    return lambda *arguments, status: usetop.json("check", "--format", "json", *arguments,
                                                  status=status)[0]


def subjects(report):
    return [(each["severity"], each["subject"]) for each in report["finding"]]


def pids(parties):
    return [party["pid"] for party in parties]


@pytest.fixture
def two_slow_disks(machine):
    machine.add_disk("sdb", 8, 16)
    saturate_disk(machine)
    saturate_disk(machine, "sdb", await_ms=900)
    return machine.sysroots(2)


def test_an_ignored_finding_leaves_no_trace_in_the_verdicts(usetop, check, two_slow_disks):
    def disks_verdict(report):
        return next(step["verdict"] for step in report["step"] if step["name"] == "disks")

    assert disks_verdict(check(*two_slow_disks, status=2)) == "critical"
    report = check("--ignore", "disk.saturated:sdb", *two_slow_disks, status=1)
    assert (subjects(report), disks_verdict(report)) == ([("warning", "sda")], "warning")
    report = check("--ignore", "disk.saturated", *two_slow_disks, status=0)
    assert (report["finding"], disks_verdict(report)) == ([], "ok")
    page = usetop.text("check", "--ignore", "disk.saturated", *two_slow_disks)
    assert page.startswith("OK") and "Left out    2 findings" in page
    assert "saturated" not in usetop.text("check", "--ignore", "disk.saturated", "--format", "html",
                                          *two_slow_disks)


def test_ways_to_name_what_is_ignored(check, two_slow_disks):
    for ignores in (["disk.*"], ["*:sd?"], ["Disk.Saturated:/dev/sda", "disk.saturated: sdb"],
                    ["fs.full, disk.saturated:sda,disk.saturated:sdb"]):
        check(*(f"--ignore={each}" for each in ignores), *two_slow_disks, status=0)
    check("--ignore=disk.saturated:sd", "--ignore=disk.errors", *two_slow_disks, status=2)


@pytest.fixture
def stuck_behind_a_disk(machine):
    """A disk's warning, with a symptom that is critical."""
    saturate_disk(machine)
    machine.add_process(200, "db").main.state = "D"
    return machine.sysroots(3, seconds=70)


def test_an_ignored_symptom_does_not_make_its_cause_graver(check, stuck_behind_a_disk):
    assert subjects(check(*stuck_behind_a_disk, status=2))[0] == ("critical", "sda")
    for ignore in ("task.blocked", "task.blocked:db", "task.blocked:200"):
        report = check("--ignore", ignore, *stuck_behind_a_disk, status=1)
        assert subjects(report) == [("warning", "sda")]


def test_the_symptom_of_an_ignored_cause_stays_and_names_it(check, stuck_behind_a_disk):
    (finding,) = check("--ignore", "disk.saturated", *stuck_behind_a_disk, status=2)["finding"]
    assert (finding["id"], finding["cause"]) == ("task.blocked", "disk.saturated")


@pytest.mark.parametrize("option, argument, words", [
    ("--ignore", "disk.saturted", "the nearest is 'disk.saturated'"),
    ("--ignore", "dsk.*", "unknown finding 'dsk.*'"),
    ("--ignore", "fs.full:", "no subject"),
    ("--ignore", " ", "no finding"),
    ("--warning", "memory.availble_bytes < 1G", "the nearest is 'memory.available_bytes'"),
    ("--warning", "load1 > 4", "the nearest is 'system.load1'"),
    ("--warning", "80", "compares nothing"),
    ("--warning", "", "a condition is missing"),
    ("--critical", "filesystem.used_pct", "a comparison"),
    ("--critical", "disk.busy_pct > 5 and net.busy_pct > 5", "not both disk and net"),
    ("--critical", "finding.id == x", "no condition can test it"),
    ("--critical", "rlimit.used_pct > 80", "needs -p"),
    ("--filter", "disk.name == sda", "picks processes"),
])
def test_a_mistake_is_named(usetop, option, argument, words):
    assert words in usetop.error("check", option, argument, status=3)


def test_a_condition_is_a_finding_in_every_format(usetop, check, machine, tmp_path):
    roots = machine.sysroots(2)
    check("--warning", "memory.available_bytes < 1G", *roots, status=0)
    arguments = ("check", "--warning", LITTLE_MEMORY)
    sentence = "The machine has available_bytes 6.0 GiB, which meets the condition"
    assert usetop.text(*arguments, *roots, status=1).startswith(f"WARNING: {sentence}")
    assert sentence in usetop.text(*arguments, "--format", "html", *roots, status=1)
    assert 'id="check.condition"' in usetop.text(*arguments, "--format", "openmetrics", *roots,
                                                 status=1)
    rows = csv.DictReader(io.StringIO(usetop.text(*arguments, "--format", "csv", *roots, status=1)))
    assert [(row["id"], row["subject"]) for row in rows] == [("check.condition", "memory")]
    usetop.run("record", *roots, tmp_path / "past")
    report = check("--critical", LITTLE_MEMORY, "--replay", tmp_path / "past", status=2)
    assert alarms(report["finding"]) == [("check.condition", "critical", "memory")]


def test_a_condition_on_a_recorded_inspection_needs_no_process(usetop, machine, tmp_path):
    usetop.run("record", *machine.sysroots(), tmp_path / "past")
    result = usetop.run("check", "--critical", "rlimit.used_pct > 80", "--replay",
                        tmp_path / "past", status=None)
    assert "needs -p" not in result.stderr and result.stdout


@pytest.fixture
def workers(machine):
    for pid, name, percent in ((200, "postgres", 60), (210, "postgres", 30), (220, "postgres", 5),
                               (230, "java", 50)):
        machine.add_process(pid, name, threads=2).threads[1].use_cpu(user_pct=percent, wait_pct=3)
    return machine.sysroots(2)


def test_each_row_is_reported_once_at_its_gravest(check, workers):
    report = check("--warning", "process.name == postgres and cpu_pct > 20",
                   "--critical", "name == postgres and cpu_pct > 55", *workers, status=2)
    assert subjects(report) == [("critical", "postgres (200)"), ("warning", "postgres (210)")]
    assert [pids(each["culprits"]) for each in report["finding"]] == [[200], [210]]


def test_conditions_on_one_subject_stay_apart(check, workers):
    report = check("--warning", LITTLE_MEMORY, "--warning", "memory.total_bytes > 1G",
                   "--critical", "memory.used_pct > 1", *workers, status=2)
    assert len(report["finding"]) == 3


@pytest.mark.parametrize("condition, expected", [
    ("thread.cpu_pct > 55", ["postgres (201)"]),
    ("cpu.idle_pct > 99", ["CPU 0", "CPU 1"]),
    ("disk.busy_pct < 1", ["sda"]),
    ("system.load1 < 1 and name contains av", ["java (230)"]),
    (f"cpu_pct > 55 and {LITTLE_MEMORY}", ["postgres (200)"]),
    (f"system.load1 > 4 or {LITTLE_MEMORY}", ["system"]),
    ("system.load1 < 4 and process.cpu_pct > 40", ["postgres (200)", "java (230)"]),
])
def test_subjects_of_other_tables(check, workers, condition, expected):
    report = check("--warning", condition, *workers, status=1)
    assert [each["subject"] for each in report["finding"]] == expected


def test_one_that_waits_is_a_victim(check, workers):
    (finding,) = check("--warning", "run_wait_pct > 2", "-p", 210, *workers, status=1)["finding"]
    assert (pids(finding["culprits"]), pids(finding["victims"])) == ([], [210])


def test_a_condition_can_be_ignored_for_one_subject(check, workers):
    report = check("--warning", "cpu_pct > 40", "--ignore", "check.condition:java", *workers,
                   status=1)
    assert subjects(report) == [("warning", "postgres (200)")]


def test_a_blip_is_averaged_and_a_passing_state_is_reported(check, machine):
    worker = machine.add_process(200, "worker").main

    def each_second(second):
        worker.use_cpu(user_pct=90 if second == 4 else 0)
        machine.meminfo["MemAvailable"] = (2 if second == 2 else 6) << 20

    roots = roots_over(machine, each_second, seconds=9)
    check("--warning", "cpu_pct > 50", *roots, status=0)
    check("--warning", "cpu_pct > 25", *roots, status=1)
    (finding,) = check("--warning", "memory.available_bytes < 3G", *roots, status=1)["finding"]
    assert finding["ended"] is not None


@pytest.mark.parametrize("condition, reason", [
    ("system.cpu_pressure_pct > 10", "cpu_pressure_pct is unknown"),
    ("not system.cpu_pressure_pct <= 10", "cpu_pressure_pct is unknown"),
    ("sensor.temperature_celsius > 80", "nothing is known of the table sensor"),
    ("name == secret and read_bytes_per_s > 1M", "read_bytes_per_s is unknown for secret (200)"),
])
def test_an_unknown_value_is_not_health(usetop, check, machine, condition, reason):
    machine.add_process(200, "secret")
    machine.files.update({"proc/pressure/cpu": None, "proc/200/io": None,
                          "proc/200/task/200/io": None})
    roots = machine.sysroots(2)
    result = usetop.run("check", "--warning", condition, *roots, status=3)
    assert result.stdout.startswith(f"UNKNOWN: cannot judge the condition '{condition}': {reason}")
    assert reason in result.stderr
    assert "No verdict" in usetop.text("check", "--warning", condition, "--format", "html", *roots,
                                       status=3)
    report = check("--warning", condition, "--warning", LITTLE_MEMORY, *roots, status=1)
    assert reason in [spot["reason"] for spot in report["blind_spot"]]


def test_a_few_unknown_rows_are_a_blind_spot(check, machine):
    machine.add_process(200, "secret")
    machine.files.update({"proc/200/io": None, "proc/200/task/200/io": None})
    report = check("--warning", "read_bytes_per_s > 1M", *machine.sysroots(2), status=0)
    assert report["blind_spot"][-1]["reason"] == "read_bytes_per_s is unknown for secret (200)"


def test_nothing_to_measure_is_not_blindness(check, machine):
    machine.files.update({"proc/self/mountinfo": CGROUP2, "sys/fs/cgroup/db/memory.max": "max\n",
                          "sys/fs/cgroup/db/memory.current": "4096\n"})
    conditions = ["disk.await_seconds > 50ms", "blocked_seconds > 5", "exit_status != 0",
                  "cgroup.name == db and memory_limit_pct > 90"]
    report = check(*(f"--warning={each}" for each in conditions), *machine.sysroots(2), status=0)
    assert not [spot for spot in report["blind_spot"] if "condition" in spot["subject"]]


@pytest.fixture
def crowd(machine):
    """Eight hogs, eight waiters of which the last waits least, a bystander, and a slow disk."""
    for cpu in machine.cpus:
        cpu.grow(user=100)
    for index in range(8):
        machine.add_process(200 + index, "hog").main.use_cpu(user_pct=24 - index / 2, wait_pct=5)
        machine.add_process(300 + 10 * index, f"web{index}", threads=2).main.use_cpu(
            user_pct=1, wait_pct=40 - index)
    machine.add_process(400, "idler")
    saturate_disk(machine, await_ms=900)
    return machine


def test_the_scope_finds_its_tasks_beyond_the_first_few(check, crowd):
    roots = crowd.sysroots(2)
    (cpus,) = [each for each in check(*roots, status=2)["finding"] if each["id"] == "cpu.saturated"]
    assert 207 not in pids(cpus["culprits"]) and 370 not in pids(cpus["victims"])
    for scope, role, pid in ((("-p", 207), "culprits", 207), (("-p", 370), "victims", 370),
                             (("-p", 371), "victims", 370), (("--filter", "web7"), "victims", 370),
                             (("-p", "400,370"), "victims", 370)):
        (finding,) = check(*scope, *roots, status=1)["finding"]
        assert finding["id"] == "cpu.saturated" and pid in pids(finding[role])


def test_the_basis_of_the_blame_is_told(usetop, crowd):
    roots = crowd.sysroots(2)
    assert "  basis     measured" in usetop.text("check", *roots, status=2)
    assert "<dt>Basis<dd>measured" in usetop.text("check", "--format", "html", *roots, status=2)


def test_a_bystander_is_well(usetop, check, crowd):
    roots = crowd.sysroots(2)
    assert check("-p", 400, *roots, status=0)["finding"] == []
    assert check("--filter", "name == idler", "--warning", "cpu_pct > 5", *roots, status=0)
    assert "saturated" not in usetop.text("check", "-p", 400, "--format", "html", *roots)
    report = check("-p", 400, "--warning", LITTLE_MEMORY, *roots, status=1)
    assert subjects(report) == [("warning", "memory")]


def test_a_task_that_has_exited_keeps_its_findings(usetop, check, crowd, tmp_path):
    roots = roots_over(crowd, lambda second: second == 3 and crowd.processes.pop(370), seconds=14)
    usetop.run("record", *roots, tmp_path / "past")
    for arguments in (("-p", 370, *roots), ("--filter", "web7", "--replay", tmp_path / "past")):
        (finding,) = check(*arguments, status=1)["finding"]
        assert 370 in pids(finding["victims"])
    assert "no process 370 in this period" in usetop.error(
        "check", "-p", 370, "--replay", tmp_path / "past", "--from", "-3s", status=3)


def test_a_scope_without_a_task_is_not_health(usetop, machine):
    # It would outlast the test's patience if it watched to the end.
    assert usetop.error("check", "-t", 600, "-p", 2**31 - 1, status=3).endswith(
        f"there is no process {2**31 - 1}")
    page = usetop.text("check", "--filter", "postgres", *machine.sysroots(2), status=3)
    assert page.startswith("UNKNOWN: cannot judge the scope: no process matches it")


def met_live(check, *arguments):
    findings = check("-t", 0.5, *arguments, status=None)["finding"]
    return [each["subject"] for each in findings if each["id"] == "check.condition"]


def test_usetop_does_not_meet_its_own_conditions(check, processes):
    sleeper = processes.start("sleep", "60")
    condition = f"ppid == {os.getpid()} and not exited and (name == usetop or pid == {sleeper.pid})"
    assert met_live(check, "--warning", condition) == [f"sleep ({sleeper.pid})"]


def test_a_limit_is_named_with_its_process(check, processes):
    sleeper = processes.start("sleep", "60")
    arguments = ("-p", sleeper.pid, "--critical", "rlimit.name == 'open files'")
    # On a loaded machine, the limits may take longer to read than one check lasts.
    met = wait_until(lambda: met_live(check, *arguments), "the limits to be read")
    assert met == [f"sleep ({sleeper.pid}) on open files"]


def write_settings(tmp_path, text):
    path = tmp_path / "usetop.ini"
    path.write_text(text)
    return "--settings", path


def test_the_settings_add_to_the_options(usetop, check, two_slow_disks, tmp_path):
    settings = write_settings(tmp_path, f"""\
[check]
ignore = fs.full,
         disk.saturated:sdb   # it's the backup's
ignore = "fs.*:/mnt/a;b#c"
Warning = {LITTLE_MEMORY}
warning = name == 'a ;b' or name == "init"   ; both kinds of quote
warning = name == "no\u00a0break"
critical =
""")
    report = check(*settings, "--ignore", "disk.saturated:sda", *two_slow_disks, status=1)
    assert sorted(subjects(report)) == [("warning", "init (1)"), ("warning", "memory")]
    printed = usetop.text("settings", *settings)
    assert 'ignore = "fs.*:/mnt/a;b#c"' in printed and '"no break"' in printed
    assert usetop.text("settings", *write_settings(tmp_path, printed)) == printed
    assert len(usetop.samples(*settings, *two_slow_disks)[-1]["finding"]) == 2


@pytest.mark.parametrize("text, words", [
    ("[check]\ncritical = memory.availble_bytes < 1G", ":2: critical: at column 1: unknown field"),
    ("[check]\nignore = disk.saturted", "the nearest is 'disk.saturated'"),
    ("[check]\nwarnng = cpu_pct > 5", "the nearest is 'warning'"),
    ("[check]\ncpu_pct > 5", "neither KEY = VALUE"),
    ("[chek]\nwarning = cpu_pct > 5", "the nearest is 'check'"),
    ("warning = cpu_pct > 5", "belongs under a heading such as [check]"),
])
def test_a_bad_line_cannot_switch_an_alert_off(usetop, machine, tmp_path, text, words):
    result = usetop.run("check", *write_settings(tmp_path, text), *machine.sysroots(), status=3)
    assert words in result.stderr and result.stdout == ""
