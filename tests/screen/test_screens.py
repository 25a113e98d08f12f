"""What each screen of the dashboard shows."""

import re

import pytest

from support.fake_machine import sysroot_arguments
from support.fake_server import add_cgroups, populate

SCREEN_KEYS = "12345789"


def row(*cells):
    """A line that has these cells, in this order."""
    return re.compile(r"(?:^|\s)" + r"\s(?:.*\s)?".join(map(re.escape, cells)) + r"(?:\s|$)", re.M)


def first_task(screen):
    return re.search(r"^ +PID .*\n\W*\d+ +(\S+)", screen, re.M)[1]


@pytest.fixture
def show(terminal, usetop):
    def start(machine, *arguments, **options):
        dashboard = terminal(*usetop.command(*machine.sysroots(), *arguments), **options)
        dashboard.wait_until(lambda text: "usetop" in text and "second sample" not in text)
        return dashboard

    return start


def test_the_overview_has_each_resource_and_the_busiest_task(show, machine):
    screen = show(populate(machine)).wait_for("cruncher")
    assert "testbox" in screen and "load 0.1 0.2 0.3" in screen
    assert row("CPU", "50%").search(screen)
    assert row("Memory", "25%", "2.0G of 8.0G", "none").search(screen)
    assert row("Disk", "45%", "sda,").search(screen)
    assert row("Network", "20%", "eth0,").search(screen)
    assert first_task(screen) == "cruncher"


@pytest.mark.parametrize(
    "name, cells, task",
    [
        ("cpu", ("0", "80.0", "70.0", "10.0"), "cruncher"),
        ("memory", ("RAM", "8.0G total", "2.0G used", "6.0G available"), "hoarder"),
        ("disk", ("sda", "45.0", "400", "40M", "2.0ms", "0.80"), "reader"),
        ("network", ("eth0", "20.0", "24M", "18k"), "cruncher"),
    ],
)
def test_a_resource_has_its_devices_and_its_greatest_user(show, machine, name, cells, task):
    screen = show(populate(machine), "--screen", name).wait_for(row(*cells))
    assert first_task(screen) == task
    assert " now" in screen, "no graph"


def test_the_heat_map_puts_an_interrupt_under_its_cpu(show, machine):
    dashboard = show(populate(machine), "--screen", "irq")
    lines = dashboard.wait_for(row("25", "18k", "0-1", "eth0")).splitlines()
    titles = next(line for line in lines if "CPU0" in line)
    source = next(line for line in lines if "eth0" in line)
    assert source.index("█ 18k") == titles.index("CPU1")


def test_the_irq_screen_lists_the_threads_that_serve_interrupts(show, machine):
    populate(machine).add_process(16, "ksoftirqd/1", command=[]).main.use_cpu(system_pct=40)
    machine.add_process(90, "irq/25-eth0", command=[]).main.use_cpu(system_pct=20)
    machine.add_process(91, "irq/impostor").main.use_cpu(user_pct=50)
    screen = show(machine, "--screen", "irq").wait_for(row("90", "irq/25-eth0", "20.0"))
    assert first_task(screen) == "ksoftirqd/1"
    assert "impostor" not in screen and "cruncher" not in screen


def test_the_disk_row_is_about_the_disk_of_the_finding(terminal, usetop, machine):
    machine.disks["sda"].grow(reads=9000, read_ms=900, busy_ms=1000, queue_ms=900)
    machine.add_disk("sdb", 8, 16)
    machine.disks["sdb"].grow(reads=400, read_ms=30_000, busy_ms=990, queue_ms=30_000)
    machine.pressure["io"].grow(some=600_000, full=400_000)
    dashboard = terminal(*usetop.command(*machine.sysroots(samples=8)))
    screen = dashboard.wait_for("sdb is saturated")
    assert row("▲", "Disk", "99%", "sdb,", "queue 30,").search(screen)


def test_a_cgroup_limit_that_is_near_is_shown_and_an_unset_one_is_not(terminal, usetop, machine):
    machine.files["sys/fs/cgroup/web/pids.max"] = "100\n"
    machine.files["sys/fs/cgroup/web/pids.current"] = "97\n"
    dashboard = terminal(*usetop.command(*add_cgroups(populate(machine)), "--screen", "cgroups"))
    screen = dashboard.wait_for(row("web", "10.0", "97.0"))
    assert "PIDLIM%" in screen and "MEMLIM" not in screen


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_the_command_line_stands_beside_the_pid(show, machine, columns):
    screen = show(populate(machine), columns=columns).wait_for(re.compile("300 +cruncher --fast"))
    assert "NAME" not in screen


@pytest.mark.parametrize("columns", [44, 60, 80, 100, 200])
@pytest.mark.parametrize("options", [(), ("--tree",)], ids=str)
def test_threads_keep_their_cpu_and_memory_at_any_width(show, machine, columns, options):
    dashboard = show(populate(machine), "--screen", "threads", *options, columns=columns + 3)
    dashboard.wait_for(re.compile(r"TID.*COMMAND .*P +CPU%.* RES +VIRT"))


def test_threads_show_their_own_use(show, machine):
    show(populate(machine), "--screen", "threads").wait_for(
        row("301", "300", "crunch-worker", "60.0")
    )


def test_cgroups_are_a_tree_that_folds_and_narrows_the_tasks(terminal, usetop, machine):
    dashboard = terminal(*usetop.command(*add_cgroups(populate(machine)), "--screen", "cgroups"))
    dashboard.wait_for(re.compile(r"├─ batch +60\.0.*\n │  └─ job +60\.0.*\n └─ web +10\.0"))
    dashboard.press("Down", "Down")
    screen = dashboard.wait_for("Tasks in /batch")
    assert "cruncher" in screen and "reader" not in screen
    dashboard.press("-")
    assert "└─ job" not in dashboard.wait_for("├+ batch")


def test_unmeasured_delays_say_how_to_measure_them(show, machine):
    dashboard = show(populate(machine), "--screen", "disk", columns=110)
    dashboard.wait_for("IOWAIT% is not measured: run usetop --delay-accounting")
    dashboard.press("0")
    dashboard.wait_for(row("delays", "unavailable"))


def test_80_columns_keep_the_task_counts_and_the_way_to_help(show, machine):
    machine.add_process(200, "server", threads=1200)
    lines = show(machine, columns=80).lines()
    assert "2 procs  1,201 thr" in lines[0]
    assert lines[-1].endswith("9 Cgroups  ? help")
    lines = show(machine, columns=120).lines()
    assert "load 0.10 0.20 0.30  2 CPUs  2 processes  1,201 threads" in lines[0]
    assert "5 Network" in lines[-1]


def test_the_collectors_show_how_tasks_are_read_and_the_whole_cost(terminal, usetop):
    dashboard = terminal(*usetop.command("--task-reader", "proc", "-d", 0.2))
    dashboard.wait_for("UTILIZATION")
    dashboard.press("0")
    dashboard.wait_for(row("tasks", "partial", "proc"))
    dashboard.wait_for("of CPU time for this sample")


def test_the_checklist_ends_no_line_in_a_comma(show, machine):
    screen = show(populate(machine), "--screen", "60s").wait_for("vmstat")
    assert not re.search(r"(uptime|vmstat|sar -n).*,$", screen, re.M)


def test_measured_delays_need_no_note(show, machine):
    machine.files["proc/sys/kernel/task_delayacct"] = "1\n"
    assert "not measured" not in show(populate(machine), "--screen", "disk",
                                      columns=110).wait_for("IOWAIT%")


def test_the_verdict_is_calm_on_a_quiet_machine(show, machine):
    assert "No bottleneck found" in show(machine).lines()[1]


def test_the_top_finding_heads_every_screen(terminal, usetop, machine):
    populate(machine).disks["sda"].grow(busy_ms=1000, read_ms=30_000, queue_ms=30_000)
    machine.pressure["io"].grow(some=600_000, full=400_000)
    dashboard = terminal(*usetop.command(*machine.sysroots(samples=8)))
    for key, word in [("1", "SATURATION"), ("3", "available"), ("8", "TID"), ("?", "Searching")]:
        dashboard.press(key)
        dashboard.wait_for(re.compile(rf"\A.*\n [▲■] sda .*(?s:.*)reader(?s:.*){word}"))


def test_a_finding_that_does_not_fit_ends_in_an_ellipsis(terminal, usetop, machine):
    populate(machine).disks["sda"].grow(busy_ms=1000, read_ms=30_000, queue_ms=30_000)
    dashboard = terminal(*usetop.command(*machine.sysroots(samples=8)), columns=38, rows=10)
    dashboard.wait_for(re.compile(r"[▲■] sda .*…"))


def test_no_interval_is_no_verdict(terminal, usetop, machine):
    dashboard = terminal(*usetop.command(*sysroot_arguments(machine.snapshot())))
    assert "No bottleneck" not in dashboard.wait_for("No verdict yet")


@pytest.mark.parametrize("missing, what", [("proc/stat", "CPU"), ("proc/meminfo", "memory")])
def test_blindness_is_not_health(show, machine, missing, what):
    machine.files[missing] = None
    assert f"No verdict: {what} use cannot be read" in show(machine).lines()[1]


def test_cpus_that_proc_hides_are_left_out_and_named(show, machine):
    machine.files["sys/devices/system/cpu/online"] = "0-11\n"
    machine.cpus[1].grow(user=100)
    dashboard = show(machine, columns=120)
    screen = dashboard.wait_for(row("CPU", "50%", "2 CPUs,"))
    assert "  2 CPUs  " in screen and "Not everything can be seen: key 0" in screen
    assert re.findall(r"\d+", re.search("per CPU.*", screen)[0]) == ["0", "0", "1", "100"]
    dashboard.press("2")
    screen = dashboard.wait_for(row("Busy", "50%"))
    listed = re.findall(r"^ +(\d+) +([\d.]+)  [·■]", screen, re.M)
    assert listed == [("0", "0.0"), ("1", "100.0")]
    dashboard.press("0")
    dashboard.wait_for(re.compile(r"stat +partial .* cover the 2 of 12 online CPUs"))


def test_one_busy_cpu_stands_out_among_a_thousand(show, make_machine):
    machine = make_machine(cpu_count=1024)
    machine.cpus[700].grow(user=100)
    dashboard = show(machine, "--screen", "cpu")
    screen = dashboard.wait_for(row("700", "100.0"))
    assert "busiest of 8 CPUs" in screen and "of 1,024" in screen
    cells = next(line for line in screen.splitlines() if "512-1023" in line).split()[1:]
    assert "".join(cells).index("█") == (700 - 512) // 8


def test_thousands_of_disks_scroll_with_the_busiest_first(show, machine):
    for number in range(1500):
        machine.add_disk(f"vol{number}", 250, number).update(reads=1)
    machine.disks["vol1234"].grow(reads=10, busy_ms=300)
    dashboard = show(machine, "--screen", "disk")
    dashboard.wait_for(re.compile(r"DISK .*\n vol1234 +30\.0"))
    dashboard.press("Tab", "End")
    dashboard.wait_for(re.compile(r"-1500 of 1,500(.|\n)*vol1499 "))


def test_a_wide_terminal_shows_more(show, machine):
    screen = show(populate(machine), columns=200, rows=60).wait_for("cruncher")
    assert row("Network", "↑in 24M").search(screen) and row("SHR", "TIME").search(screen)


@pytest.mark.parametrize("columns, rows", [(1, 1), (2, 30), (120, 2), (38, 10), (500, 200)])
def test_every_screen_survives_any_size(terminal, usetop, machine, columns, rows):
    command = usetop.command(*add_cgroups(populate(machine)))
    dashboard = terminal(*command, columns=columns, rows=rows)
    dashboard.wait_until(lambda _: dashboard.ask("alternate_on") == "1", "the dashboard")
    for key in SCREEN_KEYS:
        dashboard.press(key, "Down", "NPage", "Tab", "End", ">")
    dashboard.press("0", "?", "End", "q", "q", "d", "1", "Enter", "q")
    assert dashboard.wait_for_exit() == 0


@pytest.mark.parametrize(
    "key, cells, graph",
    [
        ("1", ("Disk", "45%", "sda,"), "↑in 24M"),
        ("2", ("0", "80.0", "70.0", "10.0"), "4,200/s"),
        ("3", ("RAM", "8.0G total", "2.0G used", "3.0G committed"), "25% ─"),
        ("4", ("sda", "45.0", "400", "40M", "2.0ms", "0.80", "102K"), "400/s"),
        ("5", ("eth0", "20.0", "24M", "18k", "119M", "device"), "↑in 24M"),
        ("7", ("25", "18k", "0-1", "device", "eth0"), "/s ─"),
        ("8", ("301", "300", "crunch-worker", "cruncher --fast", "60.0"), None),
        ("9", ("300", "cruncher --fast", "60.0", "/batch/job"), None),
    ],
)
def test_every_screen_fills_a_huge_terminal(terminal, usetop, machine, key, cells, graph):
    dashboard = terminal(*usetop.command(*add_cgroups(populate(machine))), columns=500, rows=200)
    dashboard.wait_for("60.0")
    dashboard.press(key)
    lines = dashboard.wait_until(
        lambda text: any(map(row(*cells).search, text.splitlines()))
        and text.endswith("q quit\n") and (graph or "") in text, cells
    ).splitlines()
    assert re.fullmatch(r" usetop  testbox .* sysroot  22:30:02", lines[0])
    assert re.fullmatch(r" 1 Overview .* 9 Cgroups .* \? help  q quit", lines[-1])
    assert (len(lines), len(lines[0]), len(lines[-1])) == (200, 499, 499)
    if graph:
        assert max(line.find(graph) for line in lines) > 370, "not in the last quarter"
    if key != "7":  # It lists only the threads that serve interrupts.
        for name in ("init", "reader", "hoarder"):
            assert sum(f"  {name}  " in line for line in lines) == 1


def test_a_small_terminal_shows_what_fits(show, machine):
    screen = show(populate(machine), columns=38, rows=10).wait_for(row("CPU", "50%"))
    assert row("Disk", "45%").search(screen)


def test_a_hostile_name_is_harmless(show, machine):
    machine.add_process(50, "\x1b[2J\x9b\u202eb\nc").command = ["\x1b]0;title\x07 \udcff"]
    dashboard = show(machine)
    assert "UTILIZATION" in dashboard.wait_for("?[2J??b?c  ?]0;title? ?")
    assert dashboard.ask("pane_title") != "title"


def test_wide_and_combining_characters_keep_columns_in_line(show, machine):
    for pid, name in [(50, "漢字漢字"), (51, "cafe\u0301"), (52, "plain")]:
        machine.add_process(pid, name, uid=77777)
    dashboard = show(machine, "-H", columns=120)
    assert "cafe\u0301" in dashboard.wait_for("漢字漢字")
    places = [index for line in dashboard.cells() for index in range(len(line))
              if "".join(cell.text or "_" for cell in line[index:index + 5]) == "77777"]
    assert len(places) == 3 and len(set(places)) == 1


def test_long_text_is_shortened_and_numbers_are_not(show, machine):
    machine.add_process(4194303, "long").command = ["漢" * 400_000]
    machine.network.add_interface("fifteen-letters").grow(rx_packets=1)
    dashboard = show(machine, "-c")
    dashboard.wait_for(re.compile(r"^ +4194303 .*漢… +0 +S ", re.M))
    dashboard.press("5")
    dashboard.wait_for("fifteen-letters")


def test_without_utf8_everything_is_ascii(terminal, usetop, machine):
    machine.add_process(50, "aé")
    command = usetop.command(*add_cgroups(populate(machine)))
    dashboard = terminal(*command, env={"LANG": "C"})
    assert "####" in dashboard.wait_for(re.compile(r"cruncher.*60\.0(.|\n)* a\?\?"))
    for key, word in zip(SCREEN_KEYS[1:], "BUSY% RAM sda eth0 CPU0 TID batch".split()):
        dashboard.press(key)
        assert dashboard.wait_for(word).isascii()


def colours(dashboard):
    cells = [cell for line in dashboard.cells() for cell in line]
    return {colour for cell in cells for colour in (cell.foreground, cell.background)} - {None}


@pytest.mark.parametrize(
    "arguments, env",
    [((), {"NO_COLOR": "1"}), ((), {"TERM": "vt100"}), (("--theme=monochrome",), {})],
)
def test_without_colour_the_selection_still_shows(show, machine, arguments, env):
    dashboard = show(populate(machine), *arguments, env=env)
    dashboard.press("Down")
    dashboard.wait_until(lambda _: any(line[70].reverse for line in dashboard.cells()))
    assert not colours(dashboard)


def test_an_eight_colour_terminal_gets_its_own_palette(show, machine):
    used = colours(show(populate(machine), env={"TERM": "screen"}))
    assert used and max(used) < 8


def watch(terminal, usetop, machine, samples, change=lambda number: None, **size):
    roots = []
    for number in range(samples + 1):
        roots.append(machine.snapshot())
        change(number)
        machine.advance()
    dashboard = terminal(*usetop.command(*sysroot_arguments(*roots)), **{"rows": 40, **size})
    return dashboard.wait_for(f"22:{30 + samples // 60}:{samples % 60:02}")


@pytest.mark.parametrize("columns", [60, 240])
def test_a_graph_reaches_back_minutes_at_any_width(terminal, usetop, machine, columns):
    def change(number):
        machine.cpus[0].grow(user=100 if number == 5 else 10)

    screen = watch(terminal, usetop, machine, 200, change, columns=columns)
    assert re.search(r"^ +[⠀-⣿] *$", screen, re.M), "the spike is lost"
    assert re.search(r"-3m .* now", screen)


def test_a_flat_graph_gives_way_and_loopback_is_told_of(terminal, usetop, machine):
    machine.network.interfaces["lo"].grow(rx_bytes=50 << 20, tx_bytes=50 << 20, rx_packets=9)
    screen = watch(terminal, usetop, machine, 3, columns=120)
    assert row("Network", "0%", "loopback 50M/s,").search(screen)
    assert re.findall(r"─ (CPU|Disk|Network|Memory|Loopback) ", screen) == ["Loopback"]


def test_the_eye_is_led_to_the_trouble(terminal, usetop, machine):
    populate(machine)

    def change(number):
        if number == 10:
            machine.disks["sda"].grow(busy_ms=1000, read_ms=30_000, queue_ms=30_000)

    screen = watch(terminal, usetop, machine, 20, change, columns=120)
    assert re.search(r"^▲ +200 +reader .*(culprit|suspect) ", screen, re.M)
    assert re.search(r"^ +300 +cruncher", screen, re.M)
    assert re.search(r"▲━+now", screen), "no mark on the time axis"


def test_the_footer_follows_the_selection(show, machine):
    dashboard = show(populate(machine))
    assert "Enter details" not in dashboard.lines()[-1]
    dashboard.press("Down")
    dashboard.wait_for("Enter details")


def test_space_is_on_the_overview_and_the_disk_screen(terminal, usetop):
    dashboard = terminal(*usetop.command("-d", 0.2), columns=120, rows=40)
    dashboard.wait_for(re.compile(r"Space .* \d+% +/"))
    dashboard.press("4")
    dashboard.wait_for(re.compile(r"Filesystems .*\n MOUNT .*USED%▼"))
