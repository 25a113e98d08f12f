"""Bursts, time in the kernel and slow clocks, from sysroots."""

import pytest

from support.fake_findings import alarms, culprits, findings_over, roots_over

BURSTS = [("cpu.bursts", "warning", "all CPUs")]
THROTTLED = [("cpu.thermal", "warning", "CPU 0")]


def bursting(machine, phase, threads=8, steady_count=1, nice=0):
    """One second in every three, beside steady processes that each want a whole CPU."""
    steady = [machine.add_process(100 + each, "steady").main for each in range(steady_count)]
    burster = machine.add_process(200, "flusher", threads=threads)
    share = min(1, 2 / (threads + steady_count))

    def each_second(second):
        part = [0, 1 - phase, phase][second % 3]
        for thread in burster.threads:
            thread.nice = nice
            thread.use_cpu(user_pct=100 * part * share, wait_pct=100 * part * (1 - share))
        for thread in steady:
            lost = 0 if nice else 100 * part * (1 - share)
            thread.use_cpu(user_pct=100 - lost, wait_pct=lost)
        for cpu in machine.cpus:
            cpu.grow(user=50 * (part * min(2, threads + steady_count) + (1 - part) * steady_count))
        machine.pressure["cpu"].grow(some=1e6 * part * (share < 1))

    return each_second


@pytest.mark.parametrize("steady_count", [0, 1, 2])
@pytest.mark.parametrize("phase", [0, 0.3, 0.5, 0.8])
def test_bursts_are_found_at_any_phase(usetop, machine, phase, steady_count):
    findings = findings_over(usetop, machine, bursting(machine, phase, 8, steady_count), 10)
    assert alarms(findings)[:1] == BURSTS
    assert all(culprits(each) == ["flusher"] for each in findings if each["severity"] != "note")
    assert [each["name"] for each in findings[0]["victims"]] == ["steady"] * steady_count
    period = float(findings[0]["summary"].split(" every ")[1].split()[0])
    assert period == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("threads, nice", [(1, 0), (8, 19)])
def test_bursts_that_delay_nobody_are_no_alarm(usetop, machine, threads, nice):
    each_second = bursting(machine, 0.3, threads, nice=nice)
    assert alarms(findings_over(usetop, machine, each_second, 12)) == []


def test_bursts_of_unseen_children_are_inferred_from_their_parent(usetop, machine):
    scheduler = machine.add_process(200, "scheduler").main
    service = machine.add_process(100, "service").main

    def each_second(second):
        is_on = second % 3 == 1
        service.use_cpu(user_pct=20, wait_pct=70 * is_on)
        scheduler.stat.grow(cutime=180 * is_on)
        for cpu in machine.cpus:
            cpu.grow(user=100 if is_on else 10)

    (finding,) = findings_over(usetop, machine, each_second, 10)
    assert (alarms([finding]), culprits(finding)) == (BURSTS, ["scheduler"])
    assert finding["basis"] == "inferred" and "probably" in finding["summary"]


def test_bursts_are_one_episode_that_ends_with_them_also_in_a_replay(usetop, machine, tmp_path):
    burst = bursting(machine, 0.5, steady_count=0)
    roots = roots_over(machine, lambda second: burst(second if second < 15 else 0), 30)
    usetop.run("record", tmp_path / "bursts.rec", *roots)
    (report,) = usetop.json("check", "--replay", tmp_path / "bursts.rec", "--format", "json",
                            status=1)
    assert alarms(report["finding"]) == BURSTS and report["finding"][0]["ended"]


@pytest.mark.parametrize("faults_per_s, scans_per_s, saying", [
    (0, 0, "system calls"), (400_000, 0, "page faults"), (400_000, 900_000, "memory reclaim"),
])
def test_without_a_sample_kernel_time_is_guessed_from_counters(usetop, machine, faults_per_s,
                                                               scans_per_s, saying):
    machine.cpus[0].grow(user=5, system=90)
    machine.cpus[1].grow(user=70)
    machine.vmstat.grow(pgfault=faults_per_s, pgscan_direct=scans_per_s)
    machine.add_process(100, "bystander").main.use_cpu(user_pct=70)
    machine.add_process(200, "copier").main.use_cpu(user_pct=5, system_pct=90)
    (finding,) = [each for each in findings_over(usetop, machine)
                  if each["id"] == "cpu.kernel_time"]
    assert (finding["severity"], culprits(finding)) == ("note", ["copier"])
    assert f"probably goes to {saying}" in finding["summary"]


def clock_findings(usetop, machine, busy_pct=100, mhz=None, limit_mhz=4000, **counts_per_s):
    machine.cpus[0].grow(user=busy_pct)
    machine.add_process(100, "service").main.use_cpu(user_pct=busy_pct)
    folder = "sys/devices/system/cpu/cpu0"
    if mhz:
        for name, each in (("cpuinfo_max", 4000), ("scaling_max", limit_mhz), ("scaling_cur", mhz)):
            machine.files[f"{folder}/cpufreq/{name}_freq"] = f"{each}000\n"

    def each_second(second):
        for name, rate in counts_per_s.items():
            machine.files[f"{folder}/thermal_throttle/{name}"] = f"{5000 + rate * second}\n"

    return findings_over(usetop, machine, each_second)


def add_sensor(machine, chip, celsius):
    for name, text in dict(name=chip, temp1_input=celsius * 1000, temp1_crit=100_000).items():
        machine.files[f"sys/class/hwmon/hwmon0/{name}"] = f"{text}\n"


@pytest.mark.parametrize("state, saying", [
    (dict(core_throttle_count=40), "by heat."),
    (dict(package_throttle_count=1, package_throttle_total_time_ms=600), "by heat."),
    (dict(core_throttle_count=1, mhz=1800), "by heat: it runs at 1.8"),
    (dict(package_power_limit_count=9), "by a power limit"),
    (dict(mhz=800, limit_mhz=800), "by a cap"),
    (dict(mhz=400), "probably by a power limit"),
])
def test_a_slowed_cpu_has_victims_and_no_culprit(usetop, machine, state, saying):
    findings = clock_findings(usetop, machine, **state)
    assert alarms(findings) == THROTTLED and saying in findings[0]["summary"]
    assert culprits(findings[0]) == [] and findings[0]["victims"][0]["name"] == "service"


@pytest.mark.parametrize("state", [
    dict(core_throttle_count=0, mhz=3900),
    dict(core_throttle_count=3, core_throttle_total_time_ms=4, mhz=3800),
    dict(busy_pct=3, core_throttle_count=40),
    dict(busy_pct=3, mhz=400),
    dict(mhz=2200),
])
def test_a_cpu_at_rest_or_near_its_speed_is_no_alarm(usetop, machine, state):
    assert alarms(clock_findings(usetop, machine, **state)) == []


@pytest.mark.parametrize("chip, celsius, expected", [
    ("k10temp", 96, THROTTLED), ("k10temp", 60, []), ("nvme", 96, []),
])
def test_without_counters_the_temperature_explains_a_low_clock(usetop, machine, chip, celsius,
                                                               expected):
    add_sensor(machine, chip, celsius)
    findings = clock_findings(usetop, machine, mhz=2200)
    assert alarms(findings) == expected
    assert not expected or "probably by heat" in findings[0]["summary"]
