"""Stale, patchy and future-dated recordings: on the service's archive, and with --replay."""

import time

import pytest

from faults.lab import Namespace
from support.incident import calm
from support.recordings import record_at
from support.usetop import Usetop
from support.waiting import wait_until

DAY = 86400


class UsetopInNamespace(Usetop):
    def __init__(self, usetop, namespace):
        super().__init__(usetop.binary, usetop.privileged)
        self.namespace = namespace

    def command(self, *arguments):
        return self.namespace.command(*super().command(*arguments))


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "usetop"


@pytest.fixture
def served(usetop, processes, tmp_path):
    """usetop, with `archive` in the place of the service's."""
    if not usetop.privileged:
        pytest.skip("needs root")
    namespace = Namespace(processes)
    namespace.run("mount", "--bind", tmp_path, "/var/log")
    return UsetopInNamespace(usetop, namespace)


@pytest.fixture
def record(usetop, machine, archive):
    """record(-600, -300) adds six calm samples between those seconds from now."""
    calm(machine)
    now = int(time.time())

    def add(start, end):
        record_at(usetop, machine, f"{archive}/", now + start, samples=6, seconds=(end - start) / 6)
        return now + end

    return add


def text_of(wall_seconds, form="%F %T"):
    return time.strftime(form, time.gmtime(wall_seconds))


def first_line(run):
    return run.stdout.split("\n")[0]


@pytest.mark.parametrize("command", [
    "check --from -15m", "-b --from -15m", "--format sar --from -15m", "--format html --from -15m",
    "compare @-15m @-5m", "compare @-4d @-5m", "check --from 03:00", "-b --from -2h --to -1h",
    "-b --follow --from -15m",
])
def test_a_period_without_data_is_status_3(served, record, command):
    end = record(-3 * DAY - 60, -3 * DAY)
    record(365 * DAY, 365 * DAY + 60)
    message = served.error(*command.split(), status=3)
    assert "no sample" in message and text_of(end) in message


def test_so_is_a_missing_or_empty_archive(served, archive):
    assert "systemctl enable" in served.error("--from", "-15m", status=3)
    archive.mkdir()
    assert "holds no recording" in served.error("--from", "-15m", status=3)


@pytest.mark.parametrize("ahead", [365 * DAY, 600], ids=["a year", "minutes"])
def test_what_is_dated_in_the_future_is_left_out(served, record, ahead):
    record(-120, -60)
    record(ahead, ahead + 60)
    end = record(-60, 0)
    for start, count in (("-1h", 12), (text_of(end - 125, "%T"), 12), (f"@{end - 55}", 6)):
        times = [sample["time"] for sample in served.samples("--from", start)]
        assert (len(times), times[-1][:19]) == (count, text_of(end, "%FT%T"))
    (comparison,) = served.json("compare", "@-1h", "@-1h", "--format", "json")
    assert comparison["a"]["samples"] == comparison["b"]["samples"] == 12
    assert len(served.samples("--from", f"@{end + ahead}")) == 6


def test_a_stretch_with_the_clock_behind_is_left_out(served, record):
    record(-120, -60)
    record(-4000, -3940)
    record(-60, 0)
    assert len(served.samples("--from", "-10m")) == 12


def test_todays_file_is_followed_in_spite_of_a_later_one(served, record, archive, processes):
    record(365 * DAY, 365 * DAY + 60)
    processes.start(*served.command("record", "-d", 0.1, archive))
    wait_until(lambda: served.run("--from", "-1m", status=None).returncode == 0, "a sample")
    samples = served.samples("--from", "-1s", "--follow", "-n", 20, "--tables", "system")
    assert samples[-1]["time"] < text_of(time.time() + 1, "%FT%T")


def test_a_period_that_is_recorded_whole_raises_nothing(served, record):
    record(-1200, 0)
    run = served.run("check", "--from", "-15m")
    assert first_line(run).startswith("OK") and "only" not in first_line(run)
    assert served.run("-b", "--from", "-15m").stderr == ""


def test_a_recorder_that_died_within_the_period_is_no_all_clear(served, record):
    end = record(-720, -600)
    stop = f"the recording stops at {text_of(end)}"
    assert served.text("check", "--from", "-15m", status=3).startswith(f"UNKNOWN: {stop}")
    assert stop in served.run("check", "--from", "-15m", "--format", "json", status=3).stderr
    for command in ("-b --from -15m", "--format sar --from -15m", "compare @-15m @-15m"):
        assert stop in served.run(*command.split()).stderr
    served.run("check", "--from", "-15m", "--to", "-10m", status=0)


def test_what_was_found_before_it_died_still_counts(served, record, machine):
    machine.meminfo["MemAvailable"] = 100 << 10
    record(-720, -600)
    line = first_line(served.run("check", "--from", "-15m", status=2))
    assert "short of memory" in line and "only 2 min" in line


def test_gaps_are_named_beside_the_verdict(usetop, record, archive):
    start = record(-DAY - 900, -DAY - 840) - 60
    end = record(-DAY - 60, -DAY)
    told = f"recorded {text_of(start)} to "
    check = ("check", "--replay", archive)
    assert told in first_line(usetop.run(*check)) and "only 2 min" in first_line(usetop.run(*check))
    (report,) = usetop.json(*check, "--format", "json")
    assert any("only 2 min" in spot["reason"] for spot in report["blind_spot"])
    assert f"wrong in what is {told}" in usetop.text("--replay", archive, "--format", "html")
    past_the_end = ("--from", f"@{end - 60}", "--to", "+1h")
    assert "period's 1 h" in usetop.run("-b", "--replay", archive, *past_the_end).stderr
    assert "only" not in first_line(usetop.run(*check, "--from", "-1m"))
    assert "only" not in first_line(usetop.run(*check, "-t", 30))


@pytest.mark.parametrize("days", [-3, 365])
def test_with_replay_times_count_from_the_end_and_the_date_is_given(usetop, record, archive, days):
    date = text_of(record(days * DAY - 60, days * DAY) - 30, "%F")
    for command in ("check", "-b", "--format=sar"):
        assert date in first_line(usetop.run(command, "--replay", archive, "--from", "-25s"))
    assert date in first_line(usetop.run("compare", f"{archive}@-25s", "@-25s"))
    assert "no sample" in usetop.error("--replay", archive, "--to", "2020-01-01", status=1)


def test_the_dashboard_refuses_a_stale_archive(served, record, terminal):
    record(-3 * DAY - 60, -3 * DAY)
    record(365 * DAY, 365 * DAY + 60)
    assert terminal(*served.command("--from", "-15m")).wait_for_exit() == 3


def test_the_dashboard_says_where_the_recording_stops(served, record, terminal):
    end = record(-720, -600)
    record(365 * DAY, 365 * DAY + 60)
    screen = terminal(*served.command("--from", "-15m"))
    screen.wait_for(f"The recording stops at {text_of(end)}")
    screen.press("l")
    shown = screen.wait_for("following")
    assert text_of(end, "%F  %T") in shown.split("\n")[0] and "The recording stops" in shown


def test_the_dashboard_says_when_it_starts_later_than_asked(served, record, terminal):
    record(-60, 0)
    terminal(*served.command("--from", "-15m")).wait_for("Of that period there is only")
    assert "Of that period" not in terminal(*served.command("--from", "-45s")).wait_for("paused")


def test_the_dashboard_dates_an_old_recording_on_a_pipe(usetop, record, archive, terminal):
    date = text_of(record(-3 * DAY - 60, -3 * DAY), "%F")
    script = f'cat {archive}/* | "$0" --replay -'
    assert date in terminal("sh", "-c", script, usetop.binary).wait_for("stream ended")
