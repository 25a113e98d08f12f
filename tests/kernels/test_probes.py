"""Every probe gives a result, or says why there is none."""

from kernels.guest import DATA_DISK, Workload, usetop_line
from support import strict_json
from support.latency import WORK, counts
from support.samples import only_row, rows


def probe_command(guest, *arguments):
    """The report on a command, apart from that command's own output."""
    path = guest.new_path()
    guest.run(usetop_line(arguments[0], "--format", "json", "--output", path, *arguments[1:]))
    return strict_json.parse(guest.run(f"cat {path}"))


def test_profile(guest):
    report = probe_command(guest, "profile", "-F", 199, "--", "shares", 3)
    assert only_row(report, "function", symbol="sixty")["self_pct"] > 20
    assert only_row(report, "function", symbol="main")["total_pct"] > 50


def test_ruby_frames_are_taken_at_the_sample(guest):
    script = "def spin(to) = (nil until Process.times.utime > to); spin(Process.times.utime + 2)"
    report = probe_command(guest, "profile", "-F", 97, "--", "ruby", "--disable-all", "-e", script)
    assert only_row(report, "function", symbol="spin")["total_pct"] > 5  # Its start takes long.
    assert not any("after each sample" in note["text"] for note in report["note"])


def test_stat_counts_in_software_and_says_that_there_is_no_hardware(guest):
    report = probe_command(guest, "stat", "--", "sleep", 0.1)
    assert only_row(report, "counter", event="page-faults")["count"] > 0
    cycles = only_row(report, "counter", event="cycles")
    assert (cycles["count"], cycles["state"]) == (None, "not supported")


def test_latency_of_markers(guest):
    report = probe_command(guest, "latency", *WORK, "--", "marked", "burst", 50)
    assert sum(row["count"] for row in report["latency"]) == 50


def test_latency_in_later_children(guest):
    for options, events in (([], 150), (["--no-children"], 50)):
        report = probe_command(guest, "latency", *WORK, *options, "--", "marked", "family", 50)
        assert counts(report) == (events, 0, 0)


def test_latency_of_a_function(guest):
    report = probe_command(guest, "latency", "--function", "descend", "--", "marked", "calls", 30)
    assert counts(report) == (30, 1, 0)


def test_latency_with_the_arguments_of_markers(guest):
    report = probe_command(guest, "latency", *WORK, "--text", 2, "--slowest", 1,
                           "--", "marked", "burst", 5)
    assert counts(report) == (5, 0, 0) and report["slow_event"][0]["text"] == "burst"


def test_latency_of_disks(guest):
    read = f"dd if=/dev/{DATA_DISK} of=/dev/null bs=4k count=20 iflag=direct"
    report = probe_command(guest, "latency", "--disk", "--", *read.split())
    assert only_row(report, "latency", name=DATA_DISK)["count"] == 20


def test_latency_of_the_run_queue(guest):
    report = probe_command(guest, "latency", "--run-queue", "--", "sleep", 0.1)
    assert report["latency_total"]["count"] > 0


def test_waits(guest):
    report = probe_command(guest, "waits", "--", "sleep", 0.5)
    assert only_row(report, "wait_class", **{"class": "sleep"})["total_seconds"] >= 0.3


def test_leaks(guest):
    target = guest.start("leaking 100 4 0 4096 leak_calloc leak_mmap")
    report = guest.usetop("leaks", "-t", 5, "-p", target)
    assert {row["symbol"] for row in report["leak"]} == {"leak_calloc", "leak_mmap"}


def test_waits_of_a_thread_that_was_blocked_before(guest):
    workload = Workload(guest)
    report = guest.usetop("waits", "-t", 0.5, "-p", workload.pid)
    assert "main" in only_row(report, "wait", reason="pipe")["stack"].split(" < ")


def test_why_follows_a_pipe_to_its_writer(guest):
    pipe = guest.new_path()
    guest.run(f"mkfifo {pipe}")
    writer, reader = guest.start(f"sleep 600 3>{pipe}"), guest.start(f"dd if={pipe}")
    guest.until(lambda: guest.run(f"cat /proc/{writer}/comm") == "sleep\n", "the pipe to open")
    assert guest.usetop("why", "-t", 1, "-p", reader)["chain"][-1]["pid"] == writer


def test_thieves(guest):
    one_cpu = guest.cgroup("narrow", {"cpuset.cpus": 3})
    victim, thief = (guest.start("toucher 1", one_cpu) for _ in range(2))
    report = guest.usetop("thieves", "-t", 1, "-p", victim)
    assert only_row(report, "thief", kind="task", pid=thief)["stolen_seconds"] > 0.1


def test_thieves_under_a_limit(guest):
    victim = guest.start("toucher 1", guest.cgroup("limited", {"cpu.max": 10000}))
    report = guest.usetop("thieves", "-t", 1, "-p", victim)
    assert report["thief"][0]["name"] == "[cgroup limit]"


def test_timers(guest):
    guest.start("top -b -d 0.2")
    report = guest.usetop("timers", "-t", 2)
    assert rows(report, "timer", name="top", kind="sleep", function="hrtimer_wakeup")
    assert any(row["function"].startswith("tick_") for row in rows(report, "timer", kind="hrtimer"))
