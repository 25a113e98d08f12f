"""CPU load, forks, limits and drops from sysroots: busy is not sick, and nothing is cut."""

import os

import pytest

from support.fake_findings import alarms, culprits, findings_over, roots_over, set_cgroup

SATURATED = [("cpu.saturated", "warning", "all CPUs")]


def fill_cpus(machine, state="user", **attributes):
    for cpu in machine.cpus:
        cpu.grow(**{state: 100})
    machine.stat["procs_running"] = 9
    workers = [machine.add_process(pid, "batch", **attributes).main for pid in range(200, 208)]
    for worker in workers:
        worker.use_cpu(user_pct=24, wait_pct=76)
        worker.state = "R"
    return workers


@pytest.mark.parametrize("service_wait_pct, expected", [(2, []), (70, SATURATED)])
@pytest.mark.parametrize("how", ["nice", "policy", "cgroup"])
def test_work_that_goes_last_may_queue(usetop, machine, how, service_wait_pct, expected):
    set_cgroup(machine, "batch", 0, cpu_idle=int(how == "cgroup"))
    for worker in fill_cpus(machine, "nice" if how == "nice" else "user", cgroup="/batch"):
        worker.nice = 19 if how == "nice" else 0
        worker.policy = os.SCHED_IDLE if how == "policy" else os.SCHED_OTHER
    machine.add_process(100, "service").main.use_cpu(user_pct=8, wait_pct=service_wait_pct)
    assert alarms(findings_over(usetop, machine)) == expected


@pytest.mark.parametrize("own_pid, name, expected", [
    ("100", "renamed", []), ("1", "usetop", []), ("1", "service", SATURATED),
])
def test_the_waits_of_a_usetop_are_no_queue(usetop, machine, own_pid, name, expected):
    machine.links["proc/self"] = own_pid
    for worker in fill_cpus(machine, "nice"):
        worker.nice = 19
    machine.add_process(100, name).main.use_cpu(user_pct=8, wait_pct=70)
    assert alarms(findings_over(usetop, machine)) == expected


def test_one_niced_thread_does_not_hide_a_queue_of_unseen_ones(usetop, machine):
    for cpu in machine.cpus:
        cpu.grow(user=100)
    machine.stat["procs_running"] = 9
    indexer = machine.add_process(100, "indexer").main
    indexer.nice, indexer.state = 19, "R"
    assert alarms(findings_over(usetop, machine)) == SATURATED


@pytest.mark.parametrize("state, verdict", [("user", "warning"), ("iowait", "note"), (None, "ok")])
def test_the_overall_step_is_not_ok_without_idle_time(usetop, machine, state, verdict):
    if state:
        fill_cpus(machine, state)
    (report,) = usetop.json("check", "--format", "json", *roots_over(machine), status=None)
    assert [step["verdict"] for step in report["step"] if step["name"] == "overall"] == [verdict]


@pytest.mark.parametrize("rise_per_s, expected", [
    (0, []), (700, [("cpu.fork_storm", "warning", "new tasks")]),
])
def test_forks_on_a_free_machine_warn_only_if_they_pile_up(usetop, machine, rise_per_s, expected):
    machine.cpus[0].grow(user=30, system=50)
    machine.stat.grow(processes=800)

    def each_second(second):
        machine.files["proc/loadavg"] = f"1.00 1.00 1.00 2/{300 + rise_per_s * second} 9\n"

    findings = findings_over(usetop, machine, each_second)
    assert "cpu.fork_storm" in [each["id"] for each in findings]
    assert alarms(findings) == expected


def test_init_is_not_blamed_for_the_orphans_that_it_reaps(usetop, machine):
    machine.stat.grow(processes=400)
    machine.processes[1].main.stat.grow(cminflt=900_000)
    machine.add_process(100, "script").main.stat.grow(cminflt=40_000)
    assert culprits(findings_over(usetop, machine)[0]) == ["script"]


def test_a_script_is_not_blamed_for_the_load_of_others(usetop, machine):
    for worker in fill_cpus(machine):
        worker.use_cpu(user_pct=22, wait_pct=78)
    machine.stat.grow(processes=400)
    machine.add_process(100, "configure").main.use_cpu(system_pct=20, wait_pct=30)
    assert alarms(findings_over(usetop, machine)) == SATURATED


@pytest.mark.parametrize("counted_in", [
    pytest.param({"": (1, 0), "/app": (1, 1), "/app/job": (0, 0)}, id="at the limit and above"),
    pytest.param({"": (1, None), "/app": (1, None), "/app/job": (0, None)}, id="no local file"),
    pytest.param({"": (0, None), "/app": (0, None), "/app/job": (1, None)}, id="where it forks"),
])
def test_only_the_limit_that_refuses_forks_is_named(usetop, machine, counted_in):
    limits = {"": (90, 30_000), "/app": (30, 50), "/app/job": (30, 4000)}

    def each_second(second):
        for path, (refused, own) in counted_in.items():
            local = {} if own is None else {"pids_events_local": f"max {own * second}"}
            set_cgroup(machine, f"slice{path}", second, pids_current=limits[path][0],
                       pids_max=limits[path][1], pids_events=f"max {refused * second}", **local)

    findings = findings_over(usetop, machine, each_second)
    assert alarms(findings) == [("limit.pids", "critical", "/slice/app")]
    assert "its limit of 50," in findings[0]["summary"]


@pytest.mark.parametrize("forks_per_s, saying", [(5, "cannot see"), (40_000, "limit of 30,000")])
def test_a_limit_that_was_not_reached_is_not_named(usetop, machine, forks_per_s, saying):
    machine.stat.grow(processes=forks_per_s)

    def each_second(second):
        set_cgroup(machine, "app", second, pids_current=90, pids_max=30_000,
                   pids_events=f"max {second}")

    findings = findings_over(usetop, machine, each_second)
    assert alarms(findings) == [("limit.pids", "critical", "/app")]
    assert saying in findings[0]["summary"]


def throttle_twenty(machine):
    def each_second(second):
        for number in range(20):
            throttled = 99 if number == 13 else 30
            counts = f"nr_periods {100 * second}\nnr_throttled {throttled * second}"
            set_cgroup(machine, f"job{number}", second, cpu_max="10000 100000",
                       cpu_stat=f"usage_usec {1000 * (second + 1)}\n{counts}")

    return roots_over(machine, each_second)


def test_every_candidate_is_judged_and_the_worst_comes_first(usetop, machine):
    (report,) = usetop.json("check", "--format", "json", *throttle_twenty(machine), status=1)
    subjects = [each["subject"] for each in report["finding"]]
    assert subjects == ["/job13", *(f"/job{number}" for number in range(20) if number != 13)]


@pytest.mark.parametrize("command", [["check"], ["-b", "-n", "3"], ["check", "--format", "html"]])
def test_a_shortened_list_says_so(usetop, machine, command):
    text = usetop.run(*command, *throttle_twenty(machine), status=None).stdout
    assert "12 more of cpu.throttled" in text and "cgroup job13 " in text


def test_a_steady_overload_is_not_hidden_by_a_passing_one(usetop, make_machine):
    machine = make_machine(cpu_count=4)

    def each_second(second):
        machine.cpus[3].grow(softirq=60)
        for number in range(3):
            machine.cpus[number].grow(softirq=90 * (second % 3 == number))

    findings = findings_over(usetop, machine, each_second, seconds=6)
    assert ("irq.overload", "warning") in [alarm[:2] for alarm in alarms(findings)]


@pytest.mark.parametrize("gaps_per_s, severity", [(0, "note"), (200, "critical")])
def test_incoming_drops_warn_when_something_is_lost(usetop, machine, gaps_per_s, severity):
    machine.network.interfaces["eth0"].grow(rx_packets=4000, rx_dropped=3000)
    machine.network.snmp["Tcp"].grow(InSegs=1000)
    machine.network.netstat["TcpExt"].grow(TCPOFOQueue=gaps_per_s)
    (finding,) = findings_over(usetop, machine)
    assert finding["severity"] == severity
    assert finding["summary"].startswith("eth0 drops 75% of the packets on the way in.")


@pytest.mark.parametrize("is_up, expected", [
    (False, []), (True, [("net.drops", "critical", "tap0")]),
])
def test_broadcasts_to_a_port_without_a_guest_lose_nothing(usetop, machine, is_up, expected):
    machine.files["sys/class/net/eth0/device/vendor"] = "0x1\n"
    tap = machine.network.add_interface("tap0", operstate="up" if is_up else "down")
    tap.grow(tx_dropped=50)
    assert alarms(findings_over(usetop, machine)) == expected


def test_forks_outside_a_pid_namespace_accuse_nobody_inside(usetop, machine):
    machine.stat.grow(processes=500)
    leaker = machine.add_process(200, "leaker").main
    leaker.use_cpu(system_pct=2)
    leaker.stat.grow(minflt=450)
    machine.files["proc/loadavg"] = "0.10 0.20 0.30 1/900 200\n"
    found = usetop.json("check", "--format", "json", *machine.sysroots(3))[0]["finding"]
    assert [(each["id"], each["culprits"]) for each in found] == [("cpu.fork_storm", [])]
