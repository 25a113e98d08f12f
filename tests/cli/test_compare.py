"""usetop compare."""

import shutil

import pytest

from support.fake_machine import BOOT_TIME, FakeMachine, sysroot_arguments
from support.incident import MIB, calm, incident, seconds_pass

CALM, TROUBLE = "@..22:30:10", "@22:30:11.."


@pytest.fixture(scope="module")
def recording(usetop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("incident")
    usetop.run("record", *incident(FakeMachine(folder)), folder / "r")
    return str(folder / "r")


def compare(usetop, *arguments):
    (result,) = usetop.json("compare", "--format", "json", *arguments)
    return result


def by_name(changes):
    return {(change["name"], change["field"]): change for change in changes}


@pytest.fixture
def record(usetop, make_machine, tmp_path):
    """record(change) is a recording of a calm machine after that change."""
    def make(change=lambda machine: None, samples=2):
        change(machine := calm(make_machine()))
        path = tmp_path / str(len(list(tmp_path.iterdir())))
        usetop.run("record", *machine.sysroots(samples), path)
        return path

    return make


def test_the_trouble_and_its_cause_lead(usetop, recording):
    result = compare(usetop, recording + CALM, TROUBLE)
    assert (result["a"]["samples"], result["b"]["covered_seconds"]) == (10, 10)
    assert result["resources"][0]["name"] == "sda"
    resources = by_name(result["resources"])
    assert (resources["sda", "busy_pct"]["a"], resources["sda", "busy_pct"]["b"]) == (5, 100)
    assert resources["sda", "await_seconds"]["b"] == 0.04
    assert (None, "used_pct") not in resources
    first = result["programs"][0]
    assert (first["name"], first["field"], first["a"]) == ("backup", "read_bytes_per_s", 0)
    assert first["b"] == 199 * MIB
    assert result["appeared"] == [{"table": "process", "name": "backup"}]
    assert result["vanished"] == [{"table": "process", "name": "cron"}]
    assert result["a"]["findings"] == result["not_compared"] == []
    finding = result["b"]["findings"][0]
    assert (finding["id"], finding["culprits"][0]["name"]) == ("disk.saturated", "backup")
    assert result["b"]["from"] <= finding["from"] < finding["to"] == result["b"]["to"]
    assert 0 < finding["seen_seconds"] <= 10


def test_text(usetop, recording):
    text = usetop.text("compare", "-w", 80, recording + CALM, TROUBLE)
    assert max(map(len, text.splitlines())) <= 80
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[0] == "A 2023-11-14 22:30:00 to 22:30:10; 10 samples cover 10 s"
    for start in ("sda: busy 5.0% 100% +95%", "backup: reads 199 MiB/s new", "No findings in A",
                  "Appeared program backup", "Vanished program cron", "disk.saturated, not in A"):
        assert any(line.startswith(start) for line in lines), start


def test_a_period_does_not_differ_from_itself(usetop, recording):
    assert "Nothing that both periods know changed much" in usetop.text("compare", recording, "@..")
    everything = compare(usetop, "--all", recording, recording)
    assert {change["score"] for change in everything["resources"] + everything["programs"]} == {0}
    # Half of the time, and by requests: 100 of 0.5 ms and 800 of 40 ms.
    assert by_name(everything["programs"])["backup", "cpu_pct"]["a"] == 15
    wait = by_name(everything["resources"])["sda", "await_seconds"]
    assert (wait["a"], wait["a_peak"]) == (pytest.approx(32.05 / 900, rel=1e-4), 0.04)


def test_next_to_nothing_does_not_lead_however_much_it_grows(usetop, record):
    def before(machine):
        machine.add_process(400, "tiny").main.use_cpu(user_pct=0.01)
        machine.add_disk("sdb", 8, 16).grow(reads=1, read_ms=1)

    def after(machine):
        machine.add_process(400, "tiny").main.use_cpu(user_pct=2)
        machine.add_disk("sdb", 8, 16).grow(reads=1, read_ms=200)
        machine.cpus[0].grow(user=80)
        machine.processes[200].main.use_cpu(user_pct=30)

    result = compare(usetop, record(before), record(after))
    (program,) = result["programs"]
    assert (program["name"], program["a"], program["b"]) == ("web", 20, 40)
    assert (result["resources"][0]["name"], result["resources"][0]["field"]) == (None, "busy_pct")


def test_programs_are_matched_by_name_and_lengths_do_not_matter(usetop, record):
    def restart(machine):
        del machine.processes[200], machine.processes[201]
        machine.add_process(900, "web", res_bytes=200 * MIB).main.use_cpu(user_pct=20)
        machine.add_process(50, "kworker/1:2-events", command=[])

    first = record(lambda machine: machine.add_process(40, "kworker/0:1", command=[]))
    result = compare(usetop, first, record(restart, samples=6))
    assert result["programs"] == result["appeared"] == result["vanished"] == []


def test_what_one_side_lacks_is_not_a_change(usetop, record):
    blind = record(lambda machine: machine.files.update({"proc/diskstats": None}))
    result = compare(usetop, record(), blind)
    assert result["resources"] == result["vanished"] == []
    assert {"table": "disk", "field": "busy_pct", "unknown_in": "b"} in result["not_compared"]


def test_a_name_stays_text(usetop, record):
    name = 'a"\x1b[31m\nb'
    paths = record(), record(lambda m: m.add_process(400, name).main.use_cpu(user_pct=50))
    assert compare(usetop, *paths)["programs"][0]["name"] == name
    assert 'a"?[31m?b: CPU' in usetop.text("compare", *paths)


def test_ways_to_name_a_period(usetop, recording, tmp_path):
    odd = shutil.copy(recording, tmp_path / "me@host")
    for operand, samples in {
        odd: 20, f"{odd}@2023-11-14": 20, f"{odd}@-5s": 6, f"{odd}@22:30:03 .. +4s": 5,
        f"{odd}@@{BOOT_TIME + 1005}..@{BOOT_TIME + 1007}": 3,
    }.items():
        assert compare(usetop, recording, operand)["b"]["samples"] == samples, operand
    with open(recording) as piped:
        assert "Findings in A" in usetop.text("compare", "-", recording, stdin=piped)


def test_errors_name_the_side(usetop, recording):
    assert "is missing" in usetop.error("compare", recording)
    assert "B: " in usetop.error("compare", recording, recording + "x")
    assert "noon-ish" in usetop.error("compare", recording + "@noon-ish..", recording)
    assert "B: the recording holds no sample" in usetop.error("compare", recording, "@2001-01-01")
    assert "html" in usetop.error("compare", "--format", "html", recording, recording)


def test_a_name_that_was_forgotten_has_not_appeared(usetop, make_machine, tmp_path):
    """Of 4,200 disks that go, A forgets half. Thirty of them are in B, and one that is new."""
    names = [f"vd{number}" for number in range(4200)]
    for side, listed in (("a", names), ("b", [*names[:1500:50], "new"])):
        machine = make_machine()
        lines = [f"254 {minor} {name} 1 0 8 1 0 0 0 0 0 1 1\n" for minor, name in enumerate(listed)]
        machine.files["proc/diskstats"] = "".join(lines)
        roots = seconds_pass(machine, 2)
        machine.files["proc/diskstats"] = lines[0]
        usetop.run("record", *sysroot_arguments(*roots, *seconds_pass(machine, 1)), tmp_path / side)
    result = compare(usetop, tmp_path / "a", tmp_path / "b")
    assert [row["name"] for row in result["appeared"]] == ["new"]
