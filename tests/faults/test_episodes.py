"""A finding is one trouble from a start to an end, with its own culprits and victims."""

import datetime
import shlex

import pytest

from support.fake_findings import culprits, findings_over, roots_over, set_cgroup
from support.fake_machine import BOOT_TIME

MIB = 1 << 20


def load_by(machine, pid, name):
    """Fills the CPUs from now on, or with no name lets them rest."""
    for other in [each for each in machine.processes if each >= 200]:
        del machine.processes[other]
    for cpu in machine.cpus:
        cpu.grow(user=100 if name else 0)
    machine.processes[100].main.use_cpu(user_pct=1, wait_pct=30 if name else 0)
    if name:
        for thread in machine.add_process(pid, name, threads=4).threads:
            thread.use_cpu(user_pct=49, wait_pct=51)


def two_loads(machine, pause_seconds):
    machine.add_process(100, "service")
    second_start = 20 + pause_seconds
    plan = {5: (200, "backup"), 20: (0, None)}
    plan |= {second_start: (300, "indexer"), second_start + 10: (0, None)}

    def each_second(second):
        if second in plan:
            load_by(machine, *plan[second])

    return roots_over(machine, each_second, seconds=second_start + 18)


def second_of(time):
    return datetime.datetime.fromisoformat(time).timestamp() - BOOT_TIME - 1000


@pytest.mark.parametrize("pause_seconds", [12, 0])
def test_each_spell_has_its_own_times_and_culprit(usetop, machine, pause_seconds):
    (report,) = usetop.json("check", "--format", "json", *two_loads(machine, pause_seconds),
                            status=1)
    spells = sorted(report["finding"], key=lambda finding: finding["started"])
    assert [culprits(spell) for spell in spells] == [["backup"], ["indexer"]]
    for spell, start, length in zip(spells, (5, 20 + pause_seconds), (15, 10)):
        assert second_of(spell["started"]) == pytest.approx(start, abs=3)
        assert second_of(spell["ended"]) == pytest.approx(start + length, abs=3)
        assert [victim["name"] for victim in spell["victims"]] == ["service"]
    assert spells[0]["culprits"][0]["start_seconds"] == 1005
    assert (spells[0]["action"], spells[0]["action_pid"]) == ("profile", 200)
    assert "usetop profile -p 200" == spells[0]["command"] in spells[0]["next"]


def test_a_spell_ends_when_its_culprit_goes_back_to_light_work(usetop, machine):
    machine.add_process(100, "service")
    load_by(machine, 200, "backup")

    def each_second(second):
        if second == 10:
            backup = machine.processes[200]
            load_by(machine, 300, "indexer")
            machine.processes[200] = backup
            for thread in backup.threads:
                thread.use_cpu(user_pct=0.25)

    spells = sorted(findings_over(usetop, machine, each_second, 22), key=lambda s: s["started"])
    assert [culprits(spell)[0] for spell in spells] == ["backup", "indexer"]
    assert second_of(spells[1]["started"]) == pytest.approx(10, abs=3)


def test_a_report_on_the_past_gives_times_and_advice_that_fit_it(usetop, machine, tmp_path):
    recording = tmp_path / "last night.rec"
    usetop.run("record", recording, *two_loads(machine, 12))
    text = usetop.text("check", "--replay", recording, status=1)
    assert " That was from " in text.splitlines()[0] and text.count("; it has ended") == 2
    (report,) = usetop.json("check", "--replay", recording, "--format", "json", status=1)
    for finding in report["finding"]:
        assert "profile" not in finding["next"] and finding["action_pid"] is None
        moment = usetop.text(*shlex.split(finding["command"])[1:], "-b", "-n", "1")
        assert "CPUs are saturated" in moment and culprits(finding)[0] in moment
    page = usetop.text("--replay", recording, "--format", "html")
    assert page.count("<article") == 2


@pytest.mark.parametrize("reboots, cause", [(False, "memory.swapping"), (True, None)])
def test_nothing_is_caused_by_a_trouble_of_an_earlier_boot(usetop, machine, tmp_path, reboots,
                                                           cause):
    machine.vmstat.grow(pswpin=9000, pswpout=9000, pgscan_kswapd=30000)
    machine.pressure["memory"].grow(some=600_000)

    def each_second(second):
        if second == 6:
            machine.disks["sda"].grow(writes=400, write_sectors=200_000, write_ms=30_000,
                                      busy_ms=1000, queue_ms=30_000)
        if second == 6 and reboots:
            machine.files["proc/sys/kernel/random/boot_id"] = (
                "00000000-0000-4000-8000-000000000002\n")
            machine.stat["btime"] += 3000
            machine.uptime_seconds = 1000
            machine.vmstat.grow(pswpin=0, pswpout=0, pgscan_kswapd=0)
            machine.pressure["memory"].grow(some=0)

    usetop.run("record", tmp_path / "boots.rec", *roots_over(machine, each_second, 12))
    (report,) = usetop.json("check", "--replay", tmp_path / "boots.rec", "--format", "json",
                            status=None)
    causes = {finding["id"]: finding["cause"] for finding in report["finding"]}
    assert causes == {"memory.swapping": None, "disk.saturated": cause}


def test_a_finding_that_is_only_held_says_how_old_it_is(usetop, machine):
    samples = usetop.samples("--tables", "finding", *two_loads(machine, 12))
    going_on, held = samples[15]["finding"][0], samples[22]["finding"][0]
    assert going_on["summary"].startswith("The CPUs") and going_on["ended"] is None
    assert held["summary"].startswith("3 s ago: The CPUs") and held["ago_seconds"] == 3


def test_one_subjects_finding_lowers_no_threshold_for_another(usetop, machine):
    def each_second(second):
        for name, throttled in (("over", 30 * second), ("under", 22 * second)):
            set_cgroup(machine, name, second, cpu_max="10000 100000", cpu_stat=(
                f"usage_usec {1 + second}\nnr_periods {100 * second}\nnr_throttled {throttled}"))

    assert [each["subject"] for each in findings_over(usetop, machine, each_second, 6)] == ["/over"]


@pytest.mark.parametrize("sees_io, expected", [(True, ["loader"]), (False, [])])
def test_writeback_is_the_work_of_whoever_dirtied_the_pages(usetop, machine, sees_io, expected):
    files = ["stat", "schedstat", *["io"] * sees_io]
    loader = machine.add_process(200, "loader", only_files=files).main
    database = machine.add_process(300, "database", only_files=files).main
    database.use_cpu(user_pct=3)
    database.io.grow(write_bytes=MIB)
    for pid in range(1000, 1120):
        machine.add_process(pid, "bystander", only_files=files).main.use_cpu(user_pct=1)

    def each_second(second):
        loader.io.grow(write_bytes=700 * MIB * (second in (1, 2)))
        if second == 17:
            database.state = "D"
            machine.disks["sda"].grow(writes=400, write_sectors=400_000, write_ms=30_000,
                                      busy_ms=1000, queue_ms=30_000)

    finding = findings_over(usetop, machine, each_second, seconds=21)[0]
    assert (finding["id"], culprits(finding)) == ("disk.saturated", expected)
    assert [victim["name"] for victim in finding["victims"]] == ["database"]


@pytest.mark.parametrize("steady_mib, disk_mib, delay_seconds, expected", [
    (20, 100, 14, ["loader"]),
    (10, 50, 30, ["loader"]),
    (60, 200, 14, ["loader"]),
    (95, 100, 14, ["database"]),
])
def test_a_steady_writer_answers_only_for_its_own_writes(usetop, machine, steady_mib, disk_mib,
                                                         delay_seconds, expected):
    files = ["stat", "schedstat", "io"]
    loader = machine.add_process(200, "loader", only_files=files).main
    database = machine.add_process(300, "database", only_files=files).main
    database.use_cpu(user_pct=3)
    database.io.grow(write_bytes=steady_mib * MIB)
    machine.disks["sda"].grow(writes=50, write_sectors=steady_mib * 2048)

    def each_second(second):
        loader.io.grow(write_bytes=700 * MIB * (second in (1, 2)))
        if second == 3 + delay_seconds:
            machine.disks["sda"].grow(writes=400, write_sectors=disk_mib * 2048, write_ms=30_000,
                                      busy_ms=1000, queue_ms=30_000)

    samples = usetop.samples("--tables", "finding",
                             *roots_over(machine, each_second, delay_seconds + 8))
    blamed = [culprits(finding) for sample in samples for finding in sample["finding"]]
    assert blamed == [expected] * 4


@pytest.mark.parametrize("earlier_mib, earlier_disk_mib, expected", [
    (30, 30, []),
    (30, 0, ["database"]),  # It wrote into the cache, which is being flushed now.
    (9, 30, ["database"]),  # A journal triples its writes, and it has sped up.
])
def test_a_steady_writer_is_not_blamed_for_load_that_nobody_is_seen_to_add(
        usetop, machine, earlier_mib, earlier_disk_mib, expected):
    database = machine.add_process(300, "database", only_files=["stat", "schedstat", "io"]).main
    database.use_cpu(user_pct=3)
    database.io.grow(write_bytes=earlier_mib * MIB)
    machine.disks["sda"].grow(write_sectors=earlier_disk_mib * 2048)

    def each_second(second):
        if second == 15:
            database.state = "D"
            database.io.grow(write_bytes=30 * MIB)
            machine.disks["sda"].grow(writes=400, write_sectors=100 * 2048, write_ms=30_000,
                                      busy_ms=1000, queue_ms=30_000)

    (finding,) = findings_over(usetop, machine, each_second, 22)
    assert (finding["id"], culprits(finding)) == ("disk.saturated", expected)
    assert [victim["name"] for victim in finding["victims"]] == ([] if expected else ["database"])


def test_oom_kills_that_follow_each_other_list_every_victim(usetop, machine):
    machine.files["dev/kmsg"] = "4,7,5000000,-;booted\n"
    kills = {4: (300, "first"), 24: (400, "second")}

    def each_second(second):
        if second in kills:
            pid, name = kills[second]
            machine.vmstat["oom_kill"] += 1
            machine.files["dev/kmsg"] += (
                f"3,{pid},{999 + second}000000,-;Out of memory: Killed process {pid} ({name}) "
                "total-vm:9kB, anon-rss:4000000kB, file-rss:0kB\n")

    found = findings_over(usetop, machine, each_second, 28)
    (finding,) = [each for each in found if each["id"] == "memory.oom_kill"]
    assert [victim["name"] for victim in finding["victims"]] == ["second", "first"]


def test_a_disk_that_slows_down_makes_its_only_user_a_victim(usetop, machine):
    database = machine.add_process(300, "database", only_files=["stat", "schedstat", "io"]).main
    database.use_cpu(user_pct=3)
    database.io.grow(write_bytes=80 * MIB)
    machine.disks["sda"].grow(writes=3000, write_sectors=80 * 2048, write_ms=900, busy_ms=500,
                              queue_ms=900)

    def each_second(second):
        if second == 15:
            database.state = "D"
            database.io.grow(write_bytes=8 * MIB)
            machine.disks["sda"].grow(writes=300, write_sectors=8 * 2048, write_ms=30_000,
                                      busy_ms=1000, queue_ms=30_000)

    (finding,) = findings_over(usetop, machine, each_second, 22)
    assert "become slower" in finding["summary"] and culprits(finding) == []
    assert [victim["name"] for victim in finding["victims"]] == ["database"]


@pytest.mark.parametrize("has_waiter, severity", [(True, "warning"), (False, "note")])
def test_a_disk_that_is_swamped_in_bursts_has_a_period(usetop, machine, has_waiter, severity):
    files = ["stat", "schedstat", "io"]
    flusher = machine.add_process(200, "flusher", only_files=files).main
    database = machine.add_process(300, "database", only_files=files).main
    database.use_cpu(user_pct=3)
    database.state = "D" if has_waiter else "S"

    def each_second(second):
        on = int(second % 4 == 1)
        flusher.io.grow(write_bytes=on * 100 * MIB)
        machine.disks["sda"].grow(writes=on * 400, write_sectors=on * 100 * 2048,
                                  write_ms=on * 30_000, busy_ms=on * 1000, queue_ms=on * 30_000)

    (finding,) = findings_over(usetop, machine, each_second, 20)
    assert (finding["severity"], culprits(finding)) == (severity, ["flusher"])
    assert "saturated in bursts, every 4.0 s" in finding["summary"]
