"""Among those that compete for a CPU, who takes it and who suffers, from sysroots."""

import os

import pytest

from support.fake_counters import TICKS_PER_SECOND
from support.fake_findings import alarms, culprits, findings_over, roots_over, set_cgroup

SATURATED = [("cpu.saturated", "warning", "all CPUs")]
STARVED = [("cpu.starved", "warning", "CPU 1")]


def victims(finding):
    return [victim["name"] for victim in finding["victims"]]


def run(machine, pid, name, cpu_pct, wait_pct=0, pinned_to=None, **attributes):
    if pinned_to is not None:
        attributes["allowed_cpus"] = str(pinned_to)
    thread = machine.add_process(pid, name, **attributes).main
    thread.use_cpu(user_pct=cpu_pct, wait_pct=wait_pct)
    thread.last_cpu = pinned_to or 0
    thread.state = "R" if cpu_pct + wait_pct > 90 else "S"
    return thread


def fill(machine, *cpus):
    for cpu in cpus or range(len(machine.cpus)):
        machine.cpus[cpu].grow(user=100)


def make_real_time(thread, priority=50):
    thread.policy, thread.real_time_priority = os.SCHED_FIFO, priority


@pytest.mark.parametrize("how, saying", [
    ("policy", "real-time priority (SCHED_FIFO)"), ("priority", "real-time priority"),
    ("nice", "at nice -15 against 0"), ("weight", "cgroup weight"), ("low weight", "cgroup weight"),
])
@pytest.mark.parametrize("has_busy_bystander", [False, True])
def test_whoever_goes_first_is_the_culprit(usetop, machine, how, saying, has_busy_bystander):
    fill(machine, 1)
    taker = run(machine, 200, "poller", 95, 5, pinned_to=1, cgroup="/a")
    service = run(machine, 100, "service", 5, 95, pinned_to=1,
                  cgroup="/b" if "weight" in how else "/a")
    weights = {"weight": (2000, 100), "low weight": (100, 5)}.get(how, (100, 100))
    for path, weight in zip("ab", weights):
        set_cgroup(machine, path, 0, cpu_weight=weight)
    taker.nice = -15 * (how == "nice")
    if how in ("policy", "priority"):
        make_real_time(taker)
    if how == "priority":
        make_real_time(service, 10)
    if has_busy_bystander:
        fill(machine, 0)
        run(machine, 50, "bystander", 100)
    findings = findings_over(usetop, machine)
    assert alarms(findings)[:1] == STARVED
    assert victims(findings[0]) == ["service"] and saying in findings[0]["summary"]
    assert all(culprits(each) == ["poller"] for each in findings if each["severity"] != "note")


def test_a_thread_that_never_gets_its_turn_is_starved_too(usetop, machine):
    fill(machine, 1)
    make_real_time(run(machine, 200, "poller", 100, pinned_to=1))
    run(machine, 100, "service", 0, pinned_to=1).state = "R"
    (finding,) = findings_over(usetop, machine)
    assert alarms([finding]) == STARVED
    assert (culprits(finding), victims(finding)) == (["poller"], ["service"])


@pytest.mark.parametrize("neighbour", ["elsewhere", "nice", "idle"])
def test_a_real_time_task_that_starves_nobody_is_no_alarm(usetop, machine, neighbour):
    fill(machine, 1)
    make_real_time(run(machine, 200, "poller", 95, 5, pinned_to=1))
    if neighbour == "elsewhere":
        run(machine, 100, "service", 20, 1)
    else:
        batch = run(machine, 100, "batch", 5, 95, pinned_to=1)
        batch.nice = 19 * (neighbour == "nice")
        batch.policy = os.SCHED_IDLE if neighbour == "idle" else os.SCHED_OTHER
    assert alarms(findings_over(usetop, machine)) == []


@pytest.mark.parametrize("cgroup, expected", [
    ("batch", []), ("kubepods/pod0b3f9d1c-7a52-4e0b-9c1d-2f6a8e4b7c90", SATURATED),
])
def test_a_low_weight_asks_to_go_last_but_not_in_a_pod(usetop, machine, cgroup, expected):
    fill(machine)
    set_cgroup(machine, cgroup, 0, cpu_weight=1)
    for pid in range(200, 204):
        run(machine, pid, "batch", 35, 65, cgroup=f"/{cgroup}")
    run(machine, 100, "service", 60, 2)
    assert alarms(findings_over(usetop, machine)) == expected


@pytest.mark.parametrize("cpu_count, expected", [(2, "cpu.saturated"), (3, "cpu.pinned")])
@pytest.mark.parametrize("bystander_cpu", [None, 0])
def test_one_with_a_cpu_to_itself_crowds_nobody(usetop, make_machine, cpu_count, expected,
                                                bystander_cpu):
    machine = make_machine(cpu_count=cpu_count)
    fill(machine, 0, 1)
    run(machine, 50, "bystander", 99, 1, pinned_to=bystander_cpu)
    for pid in range(200, 203):
        run(machine, pid, "worker", 33, 67, pinned_to=1)
    first = findings_over(usetop, machine)[0]
    assert (first["id"], culprits(first)) == (expected, ["worker"] * 3)


def test_a_service_that_paces_itself_is_the_victim_of_loops(usetop, machine):
    fill(machine)
    run(machine, 100, "service", 60, 15)
    for pid in range(200, 202):
        run(machine, pid, f"loop{pid}", 70, 30)
    first = findings_over(usetop, machine)[0]
    assert (culprits(first), victims(first)) == (["loop200", "loop201"], ["service"])


def test_a_service_is_not_blamed_with_the_pool_that_crowds_it(usetop, machine):
    fill(machine)
    run(machine, 100, "service", 40, 60)
    for pid in range(200, 204):
        run(machine, pid, "worker", 40, 60)
    first = findings_over(usetop, machine)[0]
    assert (set(culprits(first)), victims(first)) == ({"worker"}, ["service"])


def test_niced_work_that_does_not_give_way_is_blamed(usetop, machine):
    fill(machine)
    run(machine, 100, "service", 66, 34)
    for pid in (200, 201):
        run(machine, pid, "batch", 66, 34).nice = 19
    run(machine, 101, "sidecar", 2, 30)
    first = findings_over(usetop, machine)[0]
    assert (culprits(first), victims(first)) == (["batch"] * 2, ["service", "sidecar"])


def test_the_heaviest_of_many_light_users_is_not_blamed(usetop, machine):
    fill(machine)
    for pid in range(200, 210):
        run(machine, pid, f"job{pid}", 20, 80)
    assert [culprits(each) for each in findings_over(usetop, machine)] == [[]]


def test_a_service_that_was_there_first_is_the_victim_of_newcomers(usetop, machine):
    fill(machine)
    run(machine, 100, "service", 50, 50).schedstat["run_ns"] = 600 * 10**9
    machine.processes[100].main.stat["utime"] = 60_000
    for pid in range(200, 203):
        run(machine, pid, f"loop{pid}", 50, 50, start_ticks=98_000)
    first = findings_over(usetop, machine)[0]
    assert (len(culprits(first)), victims(first)) == (3, ["service"])


def test_a_service_that_does_as_before_stays_the_victim(usetop, machine):
    service = run(machine, 100, "service", 70)
    indexer = machine.add_process(200, "indexer", threads=2)
    machine.cpus[0].grow(user=70)

    def each_second(second):
        if second == 8:
            fill(machine)
            service.use_cpu(user_pct=67, wait_pct=33)
            for thread in indexer.threads:
                thread.use_cpu(user_pct=66, wait_pct=34)

    samples = usetop.samples("--tables", "finding", *roots_over(machine, each_second, 75))
    blamed = {(*culprits(each), "harms", *victims(each))
              for sample in samples for each in sample["finding"]}
    assert blamed == {("indexer", "harms", "service")}


def throttle(machine, path, cpu_pct):
    def each_second(second):
        set_cgroup(machine, path, second, cpu_max=f"{cpu_pct}000 100000", cpu_stat=(
            f"usage_usec {1 + second * cpu_pct * 10_000}\nnr_periods {10 * second}\n"
            f"nr_throttled {10 * second}"))

    return each_second


def test_waits_for_a_quota_are_not_laid_on_busy_neighbours(usetop, machine):
    fill(machine)
    for pid in (50, 51):
        run(machine, pid, "bystander", 90, 10)
    for pid in range(200, 204):
        run(machine, pid, "capped", 4, 96, cgroup="/job")
    run(machine, 100, "sidecar", 4, 40, cgroup="/job")
    findings = findings_over(usetop, machine, throttle(machine, "job", 20))
    assert alarms(findings) == [("cpu.throttled", "warning", "/job")]
    assert (set(culprits(findings[0])), victims(findings[0])) == ({"capped"}, ["sidecar"])


@pytest.mark.parametrize("state, expected", [("steal", "cpu.steal"), ("softirq", "irq.overload")])
def test_those_who_lose_their_cpu_time_are_only_victims(usetop, machine, state, expected):
    for cpu in machine.cpus:
        cpu.grow(user=45, **{state: 55})
    for pid in range(100, 103):
        run(machine, pid, "service", 30, 40)
    findings = findings_over(usetop, machine)
    assert (findings[0]["id"], victims(findings[0])) == (expected, ["service"] * 3)
    assert not any(culprits(each) for each in findings)


@pytest.mark.parametrize("name, expected", [("init", []), ("sh", ["sh"])])
def test_only_a_script_as_init_answers_for_what_it_reaps(usetop, machine, name, expected):
    fill(machine)
    machine.processes[1].main.name = name
    machine.processes[1].main.stat.grow(cutime=190)
    run(machine, 100, "service", 10, 80)
    assert culprits(findings_over(usetop, machine)[0]) == expected


def test_a_build_is_not_blamed_for_the_forks_of_a_script(usetop, machine):
    machine.stat.grow(processes=500)
    build = run(machine, 100, "make", 1)
    build.stat.grow(cminflt=200_000)
    script = run(machine, 200, "script", 5)
    script.stat.grow(cminflt=40_000)
    script.schedstat.grow(slices=500)
    (finding,) = findings_over(usetop, machine)
    assert (culprits(finding), finding["basis"]) == (["script"], "inferred")


def test_a_busy_caller_is_not_blamed_for_the_threads_of_another(usetop, machine):
    machine.stat.grow(processes=500)
    machine.add_process(100, "copier").main.use_cpu(system_pct=60)
    spawner = machine.add_process(200, "spawner").main
    spawner.use_cpu(system_pct=10)
    spawner.schedstat.grow(slices=500)
    (finding,) = findings_over(usetop, machine)
    assert culprits(finding) == ["spawner"]


def one_after_another(machine, parent, names, seconds_each, pause_seconds=0, width=1):
    """The parent starts so many processes of each name in turn, each through a wrapper."""
    reaper = machine.add_process(100, parent).main
    turn_seconds = seconds_each + pause_seconds

    def each_second(second):
        turn, into = divmod(second, turn_seconds)
        if into == seconds_each % turn_seconds:
            for pid in [each for each in machine.processes if each >= 200]:
                reaper.stat["cutime"] += machine.processes.pop(pid).main.stat["utime"]
            for cpu in machine.cpus:
                cpu.grow(user=0)
        if into == 0 and turn < len(names):
            wrapper = 200 + 10 * turn
            born = dict(start_ticks=round(machine.uptime_seconds * TICKS_PER_SECOND))
            machine.add_process(wrapper, "wrapper", ppid=100, **born)
            share = min(100, 200 / width)
            for pid in range(wrapper + 1, wrapper + 1 + width):
                run(machine, pid, names[turn], share, 100 - share, ppid=wrapper, **born)
            fill(machine, *range(min(width, 2)))

    return each_second, turn_seconds * len(names)


@pytest.mark.parametrize("seconds_each", [2, 7])
@pytest.mark.parametrize("width, expected", [(1, "cpu.hot_thread"), (4, "cpu.saturated")])
def test_a_build_is_one_episode_of_make(usetop, machine, seconds_each, width, expected):
    jobs = one_after_another(machine, "make", ["cc1"] * 4, seconds_each, width=width)
    (finding,) = findings_over(usetop, machine, *jobs)
    assert (finding["id"], culprits(finding)) == (expected, ["make"])
    assert "cc1" in finding["summary"] and victims(finding) == []


def test_a_script_answers_for_a_series_of_like_jobs(usetop, machine):
    findings = findings_over(usetop, machine, *one_after_another(machine, "sh", ["gzip"] * 5, 3))
    assert culprits(max(findings, key=lambda each: each["started"])) == ["sh"]


@pytest.mark.parametrize("names, seconds_each, pause_seconds", [
    (["one", "two", "three", "four"], 4, 0), (["load"] * 4, 4, 3), (["load"] * 4, 7, 0),
])
@pytest.mark.parametrize("width", [1, 4])
def test_a_shell_is_not_blamed_for_separate_commands(usetop, machine, names, seconds_each,
                                                     pause_seconds, width):
    commands = one_after_another(machine, "sh", names, seconds_each, pause_seconds, width)
    samples = usetop.samples("--tables", "finding", *roots_over(machine, *commands))
    blamed = {name for sample in samples for each in sample["finding"] for name in culprits(each)}
    assert blamed - {"wrapper"} == set(names)


@pytest.mark.parametrize("sleeps_per_s, expected", [(50, ["loop"]), (0, ["loop", "other"])])
def test_one_that_still_sleeps_under_a_quota_only_suffers(usetop, machine, sleeps_per_s, expected):
    run(machine, 200, "loop", 35, 65, cgroup="/app").switches.grow(voluntary=0)
    run(machine, 100, "other", 25, 62, cgroup="/app").switches.grow(voluntary=sleeps_per_s)

    def each_second(second):
        set_cgroup(machine, "app", second, cpu_max="60000 100000", cpu_stat=(
            f"usage_usec {600_000 * second}\nnr_periods {10 * second}\n"
            f"nr_throttled {10 * second}\nthrottled_usec {600_000 * second}"))

    (finding,) = findings_over(usetop, machine, each_second)
    assert (finding["id"], culprits(finding)) == ("cpu.throttled", expected)
