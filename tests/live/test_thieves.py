"""usetop thieves on spinners that share a CPU."""

import os
from subprocess import PIPE

import pytest

from faults.lab import Lab
from support import attached, probes
from support.processes import read_line

pytestmark = pytest.mark.needs_root
CPUS = sorted(os.sched_getaffinity(0))


@pytest.fixture(autouse=True)
def _probe_works(usetop):
    probes.require(usetop, "thieves")


def thieves_of(usetop, victim, seconds):
    """The spinners must not hold up usetop's own start and end."""
    with probes.real_time():
        return probes.result_of(usetop, "thieves", "-p", victim.pid, "-t", seconds)


def spell(result, state):
    return next(row for row in result["spell"] if row["state"] == state)


def test_a_spinner_beside_the_victim_is_the_first_thief(usetop, spinner):
    victim, thief = spinner(-15), spinner(-15)
    result = thieves_of(usetop, victim, 1)
    first, totals = result["thief"][0], result["victim"]
    assert (first["kind"], first["pid"], first["name"]) == ("task", thief.pid, "waiting")
    # The two get equal shares, whatever else runs there.
    assert first["stolen_seconds"] == pytest.approx(totals["on_cpu_seconds"], rel=0.1)
    assert 10 < first["count"] <= totals["preemptions"] * 2
    assert totals["migrations"] == 0
    assert "irq" in {row["kind"] for row in result["thief"]}

    on, off, waiting = (spell(result, state) for state in ("on_cpu", "off_cpu", "waiting"))
    whole = on["total_seconds"] + off["total_seconds"]
    assert whole == pytest.approx(result["interval_seconds"], rel=0.1)
    assert totals["stolen_seconds"] == pytest.approx(waiting["total_seconds"], rel=0.1)
    assert sum(bar["count"] for bar in on["histogram"]) == on["count"]


def test_a_cgroup_limit_is_not_put_down_to_a_neighbour(usetop, spinner, tmp_path):
    victim, neighbour = spinner(0), spinner(19)
    with Lab(tmp_path, None) as lab:
        cgroup = lab.cgroup("cpu", v1={"cpu.cfs_quota_us": 10000}, v2={"cpu.max": 10000})
        (cgroup / "cgroup.procs").write_text(str(victim.pid))
        result = thieves_of(usetop, victim, 1)
        victim.kill()
        victim.wait()
    first = result["thief"][0]
    assert first["name"] == "[cgroup limit]" and first["stolen_seconds"] > 0.4
    blamed = [row["stolen_seconds"] for row in result["thief"] if row["pid"] == neighbour.pid]
    assert sum(blamed) < 0.1
    assert "CPU limit holds the target back" in probes.notes(result)


def test_the_run_queue_tells_of_a_wait_that_has_not_ended(usetop, spinner, tmp_path):
    victim = spinner(0)
    with Lab(tmp_path, None) as lab:
        limit = {"cpu.cfs_period_us": 1000000, "cpu.cfs_quota_us": 1000}
        cgroup = lab.cgroup("cpu", v1=limit, v2={"cpu.max": "1000 1000000"})
        (cgroup / "cgroup.procs").write_text(str(victim.pid))
        result = probes.result_of(usetop, "latency", "--run-queue", "-p", victim.pid, "-t", 0.3)
        (cgroup.parent / "cgroup.procs").write_text(str(victim.pid))
    total = result["latency_total"]
    assert "still waiting" in probes.notes(result) or total["max_seconds"] > 0.1


def test_a_starved_thread_that_hardly_causes_an_event(usetop, spinner):
    victim, thief = spinner(19), spinner(-20)
    result = thieves_of(usetop, victim, 0.5)
    assert result["thief"][0]["pid"] == thief.pid
    assert result["victim"]["stolen_seconds"] == pytest.approx(result["interval_seconds"], rel=0.1)


def test_a_sleeper_is_robbed_of_nothing(usetop, spinner, processes):
    spinner(0)
    sleeper = processes.start("taskset", "-c", CPUS[-1], "sh", "-c", "echo; read _", stdin=PIPE)
    read_line(sleeper)
    result = probes.result_of(usetop, "thieves", "-p", sleeper.pid, "-t", 0.2)
    assert result["victim"]["stolen_seconds"] < 0.05


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_migrations_are_counted(usetop):
    moves = "; ".join(f"taskset -pc {CPUS[turn % 2]} $$" for turn in range(11))
    result = probes.result_of(usetop, "thieves", "--", "sh", "-c", moves)
    assert 10 <= result["victim"]["migrations"] <= 40


def test_the_whole_machine_has_no_more_time_than_its_cpus(usetop):
    with probes.real_time():
        result = probes.result_of(usetop, "thieves", "-t", 1)
    assert result["victim"]["on_cpu_seconds"] <= 1.1 * os.cpu_count() * result["interval_seconds"]


def test_thieves_beyond_the_table_stay_in_the_total(usetop, spinner, program, processes):
    victim = spinner(0)
    probe = attached.start(usetop, processes, "thieves", "-p", victim.pid)
    with probes.real_time():
        names = processes.start("taskset", "-c", CPUS[-1], program("waiting"), "names", 20000)
    assert names.wait() == 0
    probe.terminate()
    result = attached.result_of(probe)
    assert "The table of thieves is full" in probes.notes(result)
    assert sum(row["share_pct"] for row in result["thief"]) < 99.9


def test_text(usetop, spinner):
    victim, thief = spinner(0), spinner(0)
    text = usetop.run("thieves", "-p", victim.pid, "-t", 0.3).stdout
    assert f"CPU thieves of waiting ({victim.pid})" in text and f" {thief.pid} " in text
    assert "0 migrations" in text and "On the CPU: " in text and "Off the CPU: " in text
