"""The cpu and system tables, with figures worked out by hand."""

import pytest
from pytest import approx

from support.fake_changes import samples_through, values
from support.fake_machine import sysroot_arguments
from support.strict_json import row

SHARES = [f"{name}_pct" for name in "user nice system iowait irq softirq steal guest idle".split()]


def stat(**cpus):
    lines = "".join(f"{name} {ticks}\n" for name, ticks in cpus.items())
    return {"proc/stat": f"cpu  1 1 1 1 1 1 1 1 1 1\n{lines}ctxt 10\n"}


def test_every_share(usetop, machine):
    machine.cpus[0].grow(user=30, nice=12, system=10, iowait=8, irq=4, softirq=6, steal=5,
                         guest=10, guest_nice=2)
    sample = usetop.sample(*machine.sysroots(seconds=2))
    assert values(sample["cpu"][0], *SHARES) == (20, 10, 10, 8, 4, 6, 5, 12, 25)
    assert values(sample["cpu"][0], "busy_pct", "interrupt_pct") == (62, 10)
    assert values(sample["system"], *SHARES) == (10, 5, 5, 4, 2, 3, 2.5, 6, 62.5)
    assert values(sample["system"], "busy_pct", "busiest_cpu_pct", "busiest_interrupt_pct") == (
        31, 62, 10)


def test_the_machine_as_a_whole(usetop, machine):
    machine.load = (5.25, 0.5, 12)
    machine.stat.update(procs_running=6, procs_blocked=4)
    machine.stat.grow(ctxt=700, processes=9)
    machine.pressure["cpu"].grow(some=250_000)
    machine.pressure["io"].grow(some=400_000, full=1_000_900)
    machine.add_process(20, "worker", threads=3)
    system = usetop.sample(*machine.sysroots(seconds=2))["system"]
    assert values(system, "hostname", "kernel", "uptime_seconds") == ("testbox", "6.1.0", 1002)
    assert values(system, "load1", "load5", "load15") == (5.25, 0.5, 12)
    assert values(system, "cpus", "run_queue", "waiting", "blocked", "threads") == (2, 5, 3, 4, 4)
    assert values(system, "context_switches_per_s", "forks_per_s") == (700, 9)
    assert values(system, "cpu_pressure_pct", "io_pressure_pct", "io_full_pressure_pct") == (
        25, 40, 100)
    assert system["irq_pressure_pct"] is None


@pytest.mark.parametrize("after, shares", [
    pytest.param("150 0 100 150 97 0 0 0 50 0", (50, 0, 0, 0, 0, 0, 0, 0, 50), id="iowait falls"),
    pytest.param("98 0 125 175 100 0 0 0 50 0", (0, 0, 25, 0, 0, 0, 0, 0, 75), id="user falls"),
    pytest.param("138 0 100 160 100 0 0 0 90 0", (0, 0, 0, 0, 0, 0, 0, 40, 60), id="guest leads"),
])
def test_jitter_leaves_shares_that_add_up(usetop, machine, after, shares):
    before = stat(cpu0="100 0 100 100 100 0 0 0 50 0")
    (sample,) = samples_through(usetop, machine, before, stat(cpu0=after))
    assert values(sample["cpu"][0], *SHARES) == shares
    assert values(sample["system"], *SHARES) == shares


@pytest.mark.parametrize("state, step", [
    ("steal", 10**9), ("steal", 400), ("user", 5000), ("idle", 2**40), ("guest", 900),
    ("idle", -90_000), ("idle", -100), ("idle", -90),
])
def test_an_impossible_step_is_unknown_and_stays_out_of_a_period(usetop, machine, state, step):
    roots = []
    for second in range(6):
        for cpu in machine.cpus:
            cpu.grow(user=10)
            cpu[state] += step * (second == 3)
        roots.append(machine.snapshot())
        machine.advance()
    arguments = sysroot_arguments(*roots)
    busy = [sample["system"]["busy_pct"] for sample in usetop.samples(*arguments)]
    assert busy == [10, 10, None, 10, 10]
    (report,) = usetop.json("check", "--format", "json", *arguments)
    assert values(report["system"], "busy_pct", "idle_pct", "steal_pct") == (10, 90, 0)


def test_steal_that_runs_backwards_spoils_nothing_else(usetop, machine):
    before, after = stat(cpu0="0 0 0 0 0 0 0 9000000"), stat(cpu0="30 0 0 70 0 0 0 8000000")
    (sample,) = samples_through(usetop, machine, before, after)
    assert values(sample["system"], "busy_pct", "steal_pct") == (30, 0)


def test_counters_that_stand_still_are_unknown(usetop, machine):
    still = stat(cpu0="0 0 0 0 0 0 0 0 0 0", cpu1="0 0 0 0 0 0 0 0 0 0")
    (sample,) = samples_through(usetop, machine, still, still)
    for each in (*sample["cpu"], sample["system"]):
        assert set(values(each, "busy_pct", *SHARES)) == {None}
    assert sample["system"]["busiest_cpu_pct"] is None
    assert usetop.text("check", *machine.sysroots(2), status=3).startswith("UNKNOWN")


def test_rows_follow_cpu_numbers_through_hot_plugging(usetop, machine):
    first, second = samples_through(
        usetop, machine,
        stat(cpu1="0 0 0 0", cpu5="0 0 0 0", cpu9="0 0 0 0"),
        stat(cpu1="10 0 0 90", cpu9="30 0 0 70"),
        stat(cpu1="20 0 0 180", cpu5="90000 0 0 10", cpu9="60 0 0 140"),
    )
    assert [values(cpu, "cpu", "busy_pct") for cpu in first["cpu"]] == [(1, 10), (9, 30)]
    assert [values(cpu, "cpu", "busy_pct") for cpu in second["cpu"]] == [
        (1, 10), (5, None), (9, 30)]
    assert values(first["system"], "cpus", "busy_pct") == (2, 20)
    assert values(second["system"], "cpus", "busy_pct") == (3, 20)


def test_fewer_and_more_states_than_expected(usetop, machine):
    (sample,) = samples_through(
        usetop, machine,
        stat(cpu0="0 0 0 0 0 0 0", cpu1="0 0 0 0 0 0 0 0 0 0 0 0"),
        stat(cpu0="40 0 0 60 0 0 0", cpu1="20 0 0 80 0 0 0 0 0 0 500 500"),
    )
    assert [values(cpu, "busy_pct", "steal_pct") for cpu in sample["cpu"]] == [(40, None), (20, 0)]


def test_proc_decides_which_cpus_there_are(usetop, machine):
    machine.files["sys/devices/system/cpu/online"] = "0-11\n"
    machine.cpus[1].grow(user=100)
    sample = usetop.sample(*machine.sysroots())
    assert values(sample["system"], "cpus", "busy_pct") == (2, 50)
    assert "cover the 2 of 12 online CPUs" in usetop.text("check", *machine.sysroots(), status=None)


def test_text_says_which_cpus_its_figures_cover(usetop, machine):
    machine.files["sys/devices/system/cpu/online"] = "0-11\n"
    machine.cpus[1].grow(user=100)
    roots = machine.sysroots()
    assert "CPU 50% of 2 CPUs" in " ".join(usetop.text("-b", *roots).split())
    listed = usetop.text("-b", "--fields", "cpu.cpu,cpu.busy_pct", *roots).partition("BUSY%")[2]
    assert listed.split() == ["0", "0.0", "1", "100.0"]
    reasons = usetop.text("-b", "--fields", "system.cpus,collector.reason", *roots)
    assert "cover the 2 of 12 online CPUs" in reasons


def test_1152_cpus(usetop, make_machine):
    machine = make_machine(cpu_count=1152)
    machine.cpus[1151].grow(system=72)
    machine.interrupts["25"].grow(cpu1151=900)
    machine.network.softnet[1151].grow(squeezed=3)
    sample = usetop.sample(*machine.sysroots())
    assert row(sample["cpu"], cpu=1151)["busy_pct"] == 72
    assert sample["system"]["busy_pct"] == approx(72 / 1152)
    assert sample["irq_cpu"] == [{"name": "25", "cpu": 1151, "count_per_s": 900}]
    assert row(sample["softnet"], cpu=1151)["squeezes_per_s"] == 3


def test_rates_use_the_time_that_passed(usetop, machine):
    machine.stat.grow(ctxt=100)
    sample = usetop.sample(*machine.sysroots(seconds=61.5))
    assert (sample["interval_seconds"], sample["system"]["context_switches_per_s"]) == (61.5, 100)


def test_a_wrap_inside_the_sum_of_interrupts(usetop, machine):
    (sample,) = samples_through(
        usetop, machine, {"proc/stat": f"intr {2**32 + 5000}\n"}, {"proc/stat": "intr 5300\n"})
    assert sample["system"]["interrupts_per_s"] == 300
