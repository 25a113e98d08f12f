"""usetop timers on timers with known periods."""

import pytest

from support import probes
from support.processes import read_line

pytestmark = pytest.mark.needs_root


@pytest.fixture(autouse=True)
def _probe_works(usetop):
    probes.require(usetop, "timers")
    with probes.real_time():
        yield


def test_timers_that_were_set_before_the_start(usetop, program, processes):
    process = processes.start(program("waiting"), "timers", 250, 100, 170)
    read_line(process)
    result = probes.result_of(usetop, "timers", "-t", 1.6)
    own = {row["kind"]: row for row in result["timer"] if row["pid"] == process.pid}
    assert own["timerfd"]["function"] == "timerfd_tmrproc"
    for kind, period in (("timerfd", 0.25), ("posix", 0.1), ("itimer", 0.17)):
        row = own[kind]
        assert row["name"] == "waiting"
        assert row["period_seconds"] == pytest.approx(period, rel=0.04)
        assert row["count"] == pytest.approx(result["interval_seconds"] / period, abs=2)
        assert row["regular_pct"] >= 60
        assert row["ago_seconds"] < 2 * period

    # The kernel's own have no owner, and the longest period comes first.
    assert {"hrtimer", "work"} <= {row["kind"] for row in result["timer"] if row["name"] is None}
    periods = [row["period_seconds"] or 0 for row in result["timer"]]
    assert periods == sorted(periods, reverse=True)


def test_a_script_that_sleeps_in_a_new_process_each_time(usetop):
    script = "sleep 0.2; " * 4 + "true"
    result = probes.result_of(usetop, "timers", "--", "sh", "-c", script)
    (row,) = result["timer"]
    assert (row["name"], row["kind"], row["count"], row["pid"]) == ("sleep", "sleep", 4, None)
    # It is the median of three gaps, which share what the first sleep leaves of the run.
    assert 0.2 <= row["period_seconds"] <= 1.04 * (result["interval_seconds"] - 0.4) / 2


def test_expiries_beyond_the_table_are_reported(usetop, program):
    result = probes.result_of(usetop, "timers", "--", program("waiting"), "names", 5000)
    lost = probes.lost_events(result, "the table of timers was full")
    assert lost > 0
    assert lost + sum(row["count"] for row in result["timer"]) == 5000


def test_uneven_sleeps_are_irregular(usetop, program, processes):
    process = processes.start(program("waiting"), "paths")
    read_line(process)
    (row,) = probes.result_of(usetop, "timers", "-p", process.pid, "-t", 0.4)["timer"]
    assert row["pid"] == process.pid and row["regular_pct"] < 60


def test_a_target_without_timers(usetop):
    assert "No timer expired." in usetop.run("timers", "--", "true").stderr
