"""usetop record beside `atop -w`, and seeking in a day of its samples."""

import itertools
import json
import struct
import subprocess
import time

from bench import monitors
from bench.crowd import MAIN_CROWD
from bench.measure import WARM_UP_SECONDS, cpu_seconds
from bench.scenarios import scenario
from support import paths, users
from support.processes import Processes
from support.recordings import FORMAT_VERSION, checksum

SAMPLES_PER_BENCH_SECOND = 12  # 120 samples by default.
DAY_SECONDS = 86400
SPAWNERS = 4
FORKS_PER_SECOND = 5500
STORM_SAMPLES = 30
HEADER = struct.Struct("<4sBcIqII")  # All of a frame's header but its own checksum.


def record_side_by_side(bench, name):
    """The path of usetop's recording, and each recorder's KB and CPU ms for a sample."""
    samples = bench.seconds * SAMPLES_PER_BENCH_SECOND
    files = {"usetop": bench.folder / f"{name}.rec", "atop": bench.folder / f"{name}.atop"}
    commands = {"usetop": [paths.usetop_binary(), "record", "-n", samples, files["usetop"]]}
    if atop := paths.find_command("atop"):
        commands["atop"] = [atop, "-w", files["atop"], 1, samples + 1]
    else:
        bench.report.problem("skipped", "atop is not installed")
    with Processes() as processes:
        # An empty ATOPACCT keeps atop from switching on process accounting for the whole machine.
        running = {key: processes.start(*command, env={"ATOPACCT": ""})
                   for key, command in commands.items()}
        time.sleep(WARM_UP_SECONDS)
        at_start = {key: cpu_seconds(process.pid) for key, process in running.items()}
        time.sleep(timed := samples - 3)
        cpu_ms = {key: (cpu_seconds(process.pid) - at_start[key]) * 1000 / timed
                  for key, process in running.items()}
        for key, process in running.items():
            if process.wait(samples + 60) != 0:
                bench.report.problem("failed", f"{key} ended with {process.returncode}")
    kilobytes = {key: files[key].stat().st_size / 1000 / samples for key in running}
    return files["usetop"], kilobytes, cpu_ms


def compare_recorders(bench, name, times_smaller):
    path, kilobytes, cpu_ms = record_side_by_side(bench, name)
    row = bench.report.row
    row("KB/sample", kilobytes["usetop"], "atop -w", kilobytes.get("atop"),
        times_less=times_smaller)
    row("CPU ms/sample", cpu_ms["usetop"], "atop -w", cpu_ms.get("atop"), times_less=2)
    dashboard = bench.measure(monitors.DASHBOARD)
    row("CPU ms/sample", cpu_ms["usetop"], dashboard.name, dashboard.cpu_ms, times_less=1)
    return path


def first_group(recording):
    """The kind, payload and payload checksum of each frame between the first two group_headers."""
    offset = 0
    while offset < len(recording):
        _, _, kind, length, _, _, payload_checksum = HEADER.unpack_from(recording, offset)
        if kind == b"S" and offset > 0:
            return
        offset += HEADER.size + 4 + length
        if kind != b"S":
            yield kind, recording[offset - length:offset], payload_checksum


def write_frame(file, kind, second, link, payload, payload_checksum):
    header = HEADER.pack(b"\xf5use", FORMAT_VERSION, kind, len(payload), second * 10**9, link,
                         payload_checksum)
    file.write(header + struct.pack("<I", frame_id := checksum(header)) + payload)
    return frame_id


def stretch_to_a_day(path, day_path):
    """Repeats the recording's first group through the day that starts at @86400."""
    frames = list(first_group(path.read_bytes()))
    seconds = itertools.count(DAY_SECONDS)
    group_header = bytes(24)
    with open(day_path, "wb") as file:
        for first in range(DAY_SECONDS, 2 * DAY_SECONDS, len(frames)):
            start, link = file.tell(), 0
            write_frame(file, b"S", first, 0, group_header, checksum(group_header))
            for (kind, *payload), second in zip(frames, seconds):
                link = write_frame(file, kind, second, link, *payload)
            group_header = struct.pack("<Qqq", file.tell() - start, first * 10**9, second * 10**9)


def slowest_seek_ms(day_path):
    """From starting usetop to its one sample, with findings; the best of three at each time."""
    def seek_ms(second):
        started = time.monotonic()
        subprocess.run(
            [paths.usetop_binary(), "--replay", day_path, f"--from=@{second}", "-n1", "--top=20"],
            stdout=subprocess.DEVNULL, check=True,
        )
        return (time.monotonic() - started) * 1000

    times = range(DAY_SECONDS + 59, 2 * DAY_SECONDS, 7213)
    return max(min(seek_ms(second) for _ in range(3)) for second in times)


@scenario
def record_quiet(bench):
    """Recording this machine as it is"""
    compare_recorders(bench, "quiet", times_smaller=16)


@scenario
def record_crowd(bench):
    """Recording 2,000 processes x 5 threads, 2% waking, and seeking in a day of that"""
    with bench.load(MAIN_CROWD):
        path = compare_recorders(bench, "crowd", times_smaller=30)
    stretch_to_a_day(path, day_path := bench.folder / "day.rec")
    bench.report.row("slowest seek in a day, ms", slowest_seek_ms(day_path), "", None, at_most=100)
    day_path.unlink()


def count_forks(path, parents):
    """The machine's forks, and the exits that the recording gives to these parents."""
    command = [paths.usetop_binary(), "--replay", path, "--format=json", "--tables=system,process"]
    forks = exits = 0
    for line in subprocess.check_output(command).splitlines():
        sample = json.loads(line)
        forks += sample["system"]["forks_per_s"] * sample["interval_seconds"]
        exits += sum(row["exits"] or 0 for row in sample["process"] if row["ppid"] in parents)
    return forks, exits


@scenario
def record_forks(bench):
    """Recording 5,500 forks a second, each under a name that was never used"""
    if not users.is_root():
        bench.report.problem("skipped", "exit records need root")
        return
    path = bench.folder / "forks.rec"
    with Processes() as processes:
        spawners = [processes.start(paths.load_program("workload"), stdin=subprocess.PIPE)
                    for _ in range(SPAWNERS)]
        for spawner in spawners:
            spawner.stdin.write(f"main spawn {FORKS_PER_SECOND // SPAWNERS}\n".encode())
            spawner.stdin.flush()
        subprocess.run([paths.usetop_binary(), "record", f"-n{STORM_SAMPLES}", path], check=True)
    forks, exits = count_forks(path, {spawner.pid for spawner in spawners})
    row = bench.report.row
    row("forks/s", forks / STORM_SAMPLES, "", None)
    row("KB/sample", path.stat().st_size / 1000 / STORM_SAMPLES, "", None, at_most=4)
    row("% of forks not counted for their parent", 100 * abs(1 - exits / forks), "", None,
        at_most=5)
