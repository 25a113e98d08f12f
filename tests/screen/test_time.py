"""Rewinding the dashboard, and the controls of a replay."""

import re
import shlex

import pytest

from support.fake_machine import FakeMachine, sysroot_arguments

CALM = "No bottleneck found"


def five_minutes(machine):
    """A sample every 10 s from 22:30:00 UTC. Memory is short from 22:32:00 to 22:32:30."""
    worker = machine.add_process(200, "worker")
    roots = [machine.snapshot()]
    for step in range(1, 31):
        machine.cpus[0].grow(user=2 * step)
        worker.main.use_cpu(user_pct=2 * step)
        machine.meminfo["MemAvailable"] = 100 << 10 if 12 <= step <= 15 else 6 << 20
        machine.advance(10)
        roots.append(machine.snapshot())
    return sysroot_arguments(*roots)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return five_minutes(FakeMachine(tmp_path_factory.mktemp("roots")))


@pytest.fixture(scope="module")
def recording(usetop, roots, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "r"
    usetop.run("record", *roots, path)
    return path


def header(state, time):
    return re.compile(rf"\A.*{state}.* {time} *\n")


def clock_of(text):
    return text.split("\n")[0].split()[-1]


def go_to(screen, time):
    screen.press("g")
    screen.type(time)
    screen.press("Enter")


@pytest.fixture
def replay(usetop, terminal, recording):
    screen = terminal(*usetop.command("--replay", recording))
    screen.wait_for(header("replay paused  2023-11-14", "22:30:10"))
    return screen


def test_steps_and_jumps_show_that_moment(replay):
    for keys, time, cpu_pct in [
        (["Right", "Right"], "22:30:30", 6),
        (["]", "]"], "22:32:30", 30),
        (["Left", "Left", "Left"], "22:32:00", 24),
        (["["], "22:31:00", 12),
        (["}"], "22:35:00", 60),
        (["{", "Left"], "22:30:10", 2),
    ]:
        replay.press(*keys)
        assert re.search(rf"worker .* {cpu_pct}\.0 ", replay.wait_for(header("replay", time)))


@pytest.mark.parametrize("options", [["-n", 1], ["-n", 3], ["-n", 99, "--from", "22:34:50"]])
def test_a_count_plays_that_many_samples_or_to_the_end(usetop, terminal, recording, options):
    assert terminal(*usetop.command("--replay", recording, *options)).wait_for_exit() == 0


def test_going_to_a_time(replay):
    go_to(replay, "22:33")
    replay.wait_for(header("paused", "22:33:00"))
    go_to(replay, "-30s")
    replay.wait_for(header("paused", "22:32:30"))
    go_to(replay, "23:00")
    replay.wait_for("There is only 2023-11-14 22:30:00 to 2023-11-14 22:35:00")
    go_to(replay, "teatime")
    replay.wait_for("is not a time")


def test_findings_are_marked_and_can_be_gone_to(usetop, recording, replay):
    first = next(s for s in usetop.samples("--replay", recording) if s["finding"])["time"][11:19]
    replay.wait_for(re.compile("22:30:00 .*─[▲■]+─+ 22:35:00"))
    replay.press("n")
    assert CALM not in replay.wait_for(header("paused", first))
    replay.press("n")
    replay.wait_for("No later finding")
    replay.press("}")
    assert CALM in replay.wait_for(header("replay", "22:35:00"))
    replay.press("b")
    replay.wait_for(header("paused", first))


def test_a_search_goes_on_past_the_timeline(usetop, terminal, roots, make_machine, tmp_path):
    earlier = make_machine()
    earlier.stat["btime"] -= 3 * 86400
    usetop.run("record", *earlier.sysroots(samples=2, seconds=10), tmp_path)
    usetop.run("record", *roots, tmp_path)
    screen = terminal(*usetop.command("--replay", tmp_path))
    screen.wait_for(header("2023-11-11", "22:30:10"))
    screen.press("n")
    assert CALM not in screen.wait_for(header("paused  2023-11-14", r"22:32:\d0"))
    go_to(screen, "2023-11-14 22:30:10")
    screen.press("Left")
    screen.wait_for(header("2023-11-11", "22:30:20"))


def test_it_plays_to_the_end_and_follows_what_is_added(usetop, terminal, machine, tmp_path):
    usetop.run("record", *machine.sysroots(samples=4), tmp_path / "r")
    screen = terminal(*usetop.command("--replay", tmp_path / "r"))
    screen.wait_for(header("paused", "22:30:01"))
    screen.press("x", "x")
    screen.wait_for(header("following", "22:30:04"))
    usetop.run("record", *machine.sysroots(samples=2), tmp_path / "r")
    screen.wait_for(header("following", "22:30:06"))


def test_the_period_bounds_it_and_samples_can_be_merged(usetop, terminal, recording):
    options = ("--replay", recording, "--from", "22:31:10", "--to", "22:34", "-d", 30)
    screen = terminal(*usetop.command(*options))
    assert re.search(r"worker .* 16\.0 ", screen.wait_for(header("paused", "22:31:30")))
    for key, time in [("Right", "22:32:00"), ("Right", "22:32:30"), ("Left", "22:32:00"),
                      ("}", "22:34:00"), ("{", "22:31:30")]:
        screen.press(key)
        screen.wait_for(header("replay", time))


def test_damage_is_told_on_screen(usetop, terminal, recording, tmp_path):
    (tmp_path / "r").write_bytes(bytes(100) + recording.read_bytes())
    terminal(*usetop.command("--replay", "r"), cwd=tmp_path).wait_for("r: skipped 100 damaged")


def test_an_empty_period_never_takes_the_terminal(usetop, terminal, recording):
    screen = terminal(*usetop.command("--replay", recording, "--to", "22:30:00"), columns=200)
    assert screen.wait_for_exit() == 1
    screen.wait_until(lambda _: "no sample" in screen.tmux("capture-pane", "-p", "-S", "-"))


def test_a_recording_on_standard_input_takes_keys_from_the_terminal(usetop, terminal, recording):
    line = f"cat {shlex.quote(str(recording))} | {shlex.join(usetop.command('--replay', '-'))}"
    screen = terminal("sh", "-c", line)
    screen.wait_for(header("stream ended", "22:35:00"))
    screen.press("[")
    screen.wait_for(header("rewound", "22:34:00"))
    screen.press("q")
    assert screen.wait_for_exit() == 0


def test_the_past_can_be_saved(usetop, terminal, roots, tmp_path):
    (tmp_path / "notes").write_text("precious")
    screen = terminal(*usetop.command(*roots[:12]), cwd=tmp_path)
    screen.wait_for(header("sysroot", "22:30:50"))
    for name, answer in (("notes", "holds something other"), ("saved.rec", "Saved"),
                         ("saved.rec", "is a recording")):
        screen.press("w", "C-u")
        screen.type(name)
        screen.press("Enter")
        screen.wait_for(answer)
        screen.press("Escape")
        screen.wait_for_absence(answer)
    assert (tmp_path / "notes").read_text() == "precious"
    assert usetop.text("--replay", tmp_path / "saved.rec") == usetop.text("-b", *roots[:12])


def test_sampling_goes_on_behind_a_rewound_screen(usetop, terminal):
    screen = terminal(*usetop.command("-d", 0.1))
    screen.wait_for("live 0.1s")
    screen.wait_for_absence("No verdict yet")
    screen.press("Left")
    then = clock_of(screen.wait_for("rewound"))
    assert clock_of(screen.wait_for(re.compile(r"rewound -[2-9]"))) == then
    screen.press("F")
    assert "rewound" in screen.wait_for("only for the running machine")
    screen.press("l")
    assert clock_of(screen.wait_for("live 0.1s")) != then


@pytest.mark.parametrize("columns, rows", [(1, 1), (12, 12), (38, 10), (300, 80)])
def test_the_timeline_survives_any_size(replay, columns, rows):
    replay.resize(columns, rows)
    replay.press("]")
    replay.resize(80, 24)
    replay.wait_for(header("paused", "22:31:10"))


def test_a_time_from_a_log_is_gone_to(replay):
    go_to(replay, "Nov 14 22:31:00")
    replay.wait_for(header("replay paused", "22:31:00"))
    go_to(replay, "[14/Nov/2023:23:32:00 +0100]")
    replay.wait_for(header("replay paused", "22:32:00"))
