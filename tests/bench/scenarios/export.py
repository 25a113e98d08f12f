"""Checking, listing, comparing, drawing and exporting a day."""

import subprocess

from bench.scenarios import scenario
from bench.scenarios.recording import DAY_SECONDS, stretch_to_a_day
from support import paths

HOUR_END = f"@{DAY_SECONDS + 3600}"


def cost(folder, *arguments):
    """The CPU seconds and the peak memory in MiB of one run."""
    times = folder / "times"
    status = subprocess.run(
        ["/usr/bin/time", "-o", times, "-f", "%U %S %M", paths.usetop_binary(), *arguments],
        stdout=subprocess.DEVNULL, check=False,
    ).returncode
    # A check may well find something.
    assert status in ((0, 1, 2) if arguments[0] == "check" else (0,)), f"{arguments}: {status}"
    user, system, kibibytes = map(float, times.read_text().splitlines()[-1].split())
    return user + system, kibibytes / 1024


@scenario
def export(bench):
    """A day of this machine's one-second samples, checked, listed, compared, drawn and exported"""
    short, day = bench.folder / "short.rec", bench.folder / "day.rec"
    subprocess.run([paths.usetop_binary(), "record", "-d", "0.2", "-n", "60", short], check=True)
    stretch_to_a_day(short, day)
    checking, _ = cost(bench.folder, "check", "--replay", day)
    bench.report.row("check, CPU s", checking, "", None, at_most=1)
    listing, _ = cost(bench.folder, "--replay", day, "--format", "sar")
    bench.report.row("sar, CPU s", listing, "", None, at_most=0.4)
    reading, _ = cost(bench.folder, "--replay", day, "--tables", "finding")
    jobs = {
        "compare": lambda end: ["compare", f"{day}@..{end}", short],
        "html": lambda end: ["--replay", day, "--to", end, "--format", "html"],
        "openmetrics -d 15": lambda end: ["--replay", day, "--to", end, "--format", "openmetrics",
                                          "-d", "15"],
    }
    for name, arguments in jobs.items():
        _, hour_memory = cost(bench.folder, *arguments(HOUR_END))
        seconds, memory = cost(bench.folder, *arguments(f"@{3 * DAY_SECONDS}"))
        bench.report.row(f"{name}, CPU s", seconds, "findings alone", reading, at_most=3 * reading)
        bench.report.row(f"{name}, MiB", memory, "an hour", hour_memory, at_most=hour_memory + 8)
    day.unlink()
