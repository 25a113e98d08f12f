"""usetop check, and the checklist in batch mode."""

import csv
import io
import re

import pytest

from support.fake_machine import sysroot_arguments

COMMANDS = ["uptime", "dmesg", "vmstat", "mpstat -P ALL", "pidstat", "iostat -xz", "free",
            "sar -n DEV", "sar -n TCP,ETCP", "top"]


def saturate_disk(machine, writer="dump", await_ms=38):
    disk = machine.disks["sda"]
    disk.grow(writes=100, write_sectors=20480, busy_ms=1000)
    disk.grow(write_ms=100 * await_ms, queue_ms=100 * await_ms)
    machine.add_process(200, writer).main.io.grow(write_bytes=10 << 20)


def report_of(usetop, *arguments, status):
    (report,) = usetop.json("check", "--format", "json", *arguments, status=status)
    return report


@pytest.mark.parametrize("await_ms, status, word", [(0, 0, "OK"), (38, 1, "WARNING"),
                                                    (900, 2, "CRITICAL")])
def test_status_and_first_line_follow_the_plug_ins(usetop, machine, await_ms, status, word):
    saturate_disk(machine, await_ms=await_ms)
    assert usetop.text("check", *machine.sysroots(2), status=status).startswith(f"{word}: ")


@pytest.mark.parametrize("await_ms, status", [(0, 0), (38, 1)])
def test_only_an_ok_points_to_why(usetop, machine, await_ms, status):
    saturate_disk(machine, await_ms=await_ms)
    page = usetop.text("check", *machine.sysroots(2), status=status)
    assert page.endswith("ask: usetop why -p PID\n") == (status == 0)


def test_an_ok_says_what_else_it_looked_for(usetop, machine):
    words = " ".join(usetop.text("check", *machine.sysroots(2)).split())
    sought = words.split("Also sought")[1]
    assert "failing connects" in sought and "steady growth" in sought
    # Files alone show neither waits nor exits.
    assert "deadlocks" not in sought and "dying" not in sought


def test_an_ok_says_that_not_all_was_checked(usetop, machine):
    assert "blind spots" in usetop.text("check", *machine.sysroots(2)).splitlines()[0]


def test_the_page_has_the_finding_the_steps_and_the_blind_spots(usetop, machine):
    saturate_disk(machine)
    page = usetop.text("check", "-w", 80, *machine.sysroots(3), status=1)
    words = " ".join(page.split())
    assert "sda is saturated: requests take 38 ms" in words and "culprits dump (200)" in words
    assert all(command in words for command in COMMANDS)
    assert "iostat -xz WARNING" in words and "dmesg unknown" in words
    assert "/dev/kmsg" in words.split("Not checked")[1]
    assert max(map(len, page.splitlines()[1:])) <= 80


@pytest.mark.parametrize("path, what", [("proc/stat", "CPU"), ("proc/meminfo", "memory")])
def test_blindness_is_not_health(usetop, machine, path, what):
    machine.files[path] = None
    roots = machine.sysroots(2)
    result = usetop.run("check", *roots, status=3)
    assert result.stdout.startswith("UNKNOWN") and f"cannot judge {what}" in result.stderr
    assert report_of(usetop, *roots, status=3)["blind_spot"][0]["subject"] == what


@pytest.mark.parametrize("arguments", [("-t", "soon"), ("-t", "0"), ("--sysroot", "/nonexistent")])
def test_an_error_of_its_own_is_status_3(usetop, arguments):
    assert arguments[1] in usetop.error("check", *arguments, status=3)


@pytest.fixture
def passing_trouble(machine):
    """Three bad seconds, then twenty good ones."""
    saturate_disk(machine)
    roots = [machine.snapshot()]
    for second in range(23):
        if second == 3:
            machine.disks["sda"].per_second.clear()
        machine.advance()
        roots.append(machine.snapshot())
    return sysroot_arguments(*roots)


def test_it_reports_what_has_passed_and_averages_the_whole_period(usetop, passing_trouble):
    report = report_of(usetop, *passing_trouble, status=1)
    (finding,) = report["finding"]
    assert (finding["id"], finding["lasted_seconds"], finding["ago_seconds"]) == (
        "disk.saturated", 3, 20)
    assert report["interval_seconds"] == 23
    assert report["system"]["busiest_disk_pct"] == pytest.approx(100 * 3 / 23, abs=0.01)
    assert [step["trend"] for step in report["step"] if step["name"] == "disks"] == ["falling"]


def test_a_trend_covers_the_whole_of_a_long_period(usetop, machine):
    roots = [machine.snapshot()]
    for step in range(30):
        if step == 10:
            for cpu in machine.cpus:
                cpu.grow(user=60)
        machine.advance(10)
        roots.append(machine.snapshot())
    report = report_of(usetop, *sysroot_arguments(*roots), status=0)
    assert [step["trend"] for step in report["step"] if step["name"] == "overall"] == ["rising"]


def test_a_recording_gets_the_same_report(usetop, passing_trouble, tmp_path):
    usetop.run("record", *passing_trouble, tmp_path / "past")
    live = report_of(usetop, *passing_trouble, status=1)
    replayed = report_of(usetop, "--replay", tmp_path / "past", status=1)
    for finding in replayed["finding"] + live["finding"]:
        for advice in ("next", "action", "action_pid", "command"):  # It fits the time of reading.
            del finding[advice]
    assert (replayed["finding"], replayed["step"]) == (live["finding"], live["step"])
    assert report_of(usetop, "--replay", tmp_path / "past", "--from", "-10s", status=0)


def test_csv_lists_the_findings(usetop, machine):
    saturate_disk(machine)
    text = usetop.text("check", "--format", "csv", *machine.sysroots(2), status=1)
    assert [row["id"] for row in csv.DictReader(io.StringIO(text))] == ["disk.saturated"]


def test_a_name_cannot_control_the_terminal(usetop, machine):
    saturate_disk(machine, writer="a\x1b[2J%n")
    roots = machine.sysroots(2)
    page = usetop.text("check", *roots, status=1)
    for text in (page, usetop.text("-b", "--screen", "60s", *roots)):
        assert "a?[2J%n (200)" in text and "\x1b" not in text


def test_inside_a_container_it_says_so_and_judges_by_its_limit(usetop, machine):
    machine.add_process(200, "java", res_bytes=490 << 20)
    machine.files["proc/self/mountinfo"] = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
    machine.files["proc/self/cgroup"] = "0::/\n"
    for name, text in {
        "cgroup.controllers": "memory", "cgroup.events": "populated 1", "memory.max": 512 << 20,
        "memory.current": 500 << 20, "memory.stat": f"anon {490 << 20}\ninactive_file 0",
    }.items():
        machine.files[f"sys/fs/cgroup/{name}"] = f"{text}\n"
    words = " ".join(usetop.text("check", *machine.sysroots(2), status=1).split())
    assert "This container is near its memory limit" in words and "java (200)" in words
    assert "inside a container. Its limit on memory is 512 MiB." in words


def test_batch_mode_prints_the_checklist_over_a_growing_window(usetop, machine):
    saturate_disk(machine)
    text = usetop.text("-b", "--screen", "60s", *machine.sysroots(3, seconds=30))
    watched = [line for line in text.splitlines() if line.startswith("Watched")]
    assert watched == [f"Watched for {seconds} s." for seconds in (30, 60, 60)]
    assert text.count("sda is saturated") == 3 and text.count("mpstat -P ALL") == 3


def test_progress_shows_on_a_terminal_and_ctrl_c_reports_so_far(usetop, terminal):
    screen = terminal("sh", "-c", 'trap : INT; "$@"; sleep 60', "sh",
                      *usetop.command("check", "-t", 600), rows=80, columns=120)
    screen.wait_for(re.compile("Watching, 9 min 5[0-8] s to go"))
    screen.press("C-c")
    screen.wait_for("sar -n TCP,ETCP")
    assert "Watching" not in screen.text()


def test_a_long_replay_says_how_far_it_has_come(usetop, terminal):
    script = 'trap : INT; "$1" record -d 0.1 - | "$1" check --replay -; sleep 60'
    screen = terminal("sh", "-c", script, "sh", *usetop.command(), rows=80, columns=120)
    screen.wait_for(re.compile(r"Reading \d{4}-\d\d-\d\d \d\d:\d\d:\d\d"))
    screen.press("C-c")
    assert "Reading 2" not in screen.wait_for("sar -n TCP,ETCP")


def test_it_watches_as_long_as_it_is_told(usetop):
    report = report_of(usetop, "-t", 1, status=None)
    assert 0.75 <= report["interval_seconds"] and len(report["step"]) == 10
