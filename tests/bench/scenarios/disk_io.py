"""The io table beside a bpftrace script that does what biotop does, under fio."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from bench.bench import Bench
from bench.measure import cpu_seconds
from bench.probing import has_needs
from bench.scenarios import scenario
from bench.tracing import TURN_SECONDS, Tracing
from support.processes import Processes
from support.waiting import wait_until

FILE_BYTES = 64 << 20
RANDOM_READS = ["--rw=randread", "--direct=1", "--bs=4k", "--ioengine=libaio", "--iodepth=32"]
LOADS = {
    "direct random reads of 4 KiB": RANDOM_READS,
    "buffered reads of 128 KiB": ["--rw=read", "--bs=128k"],
    "buffered writes of 4 KiB": ["--rw=write", "--bs=4k"],
    "a sync after each 4 KiB": ["--rw=write", "--bs=4k", "--fdatasync=1"],
}
# biotop and filetop themselves need kprobes, which not every kernel has.
SCRIPT = """
tracepoint:block:block_bio_queue {
    @bytes[pid, comm, args->dev] = sum(args->nr_sector * 512);
    @queued[args->dev, args->sector] = (nsecs, pid, comm);
}
tracepoint:block:block_rq_complete {
    $queued = @queued[args->dev, args->sector];
    if ($queued.0 != 0) {
        @ns[$queued.1, $queued.2, args->dev] = stats(nsecs - $queued.0);
        delete(@queued[args->dev, args->sector]);
    }
}
interval:s:1 { time(); print(@bytes); print(@ns); clear(@bytes); clear(@ns); }
"""
IO = Tracing("io", b"fio", SCRIPT)


class Fio:
    """It runs on one CPU, on the disk of the temporary folder."""

    def __init__(self, bench: Bench, processes: Processes, options: list[str]) -> None:
        data = bench.folder / "data"
        with data.open("wb") as file:
            file.write(bytes(FILE_BYTES))
            os.fsync(file.fileno())
        self._pid = processes.start(
            "nice", "-n", -20, "taskset", "-c", max(os.sched_getaffinity(0)),
            "fio", "--thread", "--name=load",
            f"--filename={data}", "--time_based", "--runtime=600", *options).pid
        wait_until(lambda: self._moved_bytes() > FILE_BYTES / 8, "fio to start")

    def _moved_bytes(self) -> int:
        counters = Path(f"/proc/{self._pid}/io").read_text()
        return sum(map(int, re.findall(r"^(?:read|write)_bytes: (\d+)", counters, re.MULTILINE)))

    def _rate(self, clock: Callable[[], float]) -> float:
        bytes_before, seconds_before = self._moved_bytes(), clock()
        time.sleep(TURN_SECONDS)
        return (self._moved_bytes() - bytes_before) / (clock() - seconds_before)

    def bytes_per_second(self) -> float:
        return self._rate(time.monotonic)

    def bytes_per_cpu_second(self) -> float:
        """As if the disk were so fast that only the CPU held it back."""
        return self._rate(lambda: cpu_seconds(self._pid))


def in_words(bytes_per_second: float) -> str:
    return f"{bytes_per_second / 2**20:,.0f} MiB/s"


@scenario
def io_overhead(bench: Bench) -> None:
    """Throughput that a saturating fio loses, the median of 40 turns with and without"""
    if not has_needs(bench, "fio", "taskset"):
        return
    for name, options in LOADS.items():
        with Processes() as processes:
            fio = Fio(bench, processes, options)
            IO.measure_loss(bench, name, fio.bytes_per_second, in_words, at_most=3)
            if options is RANDOM_READS:
                IO.measure_loss(bench, "those by CPU time", fio.bytes_per_cpu_second, in_words)


@scenario
def io_cost(bench: Bench) -> None:
    """Five seconds of I/O by process and disk, start included, under random reads"""
    if has_needs(bench, "fio", "taskset", "bpftrace"):
        with Processes() as processes:
            Fio(bench, processes, RANDOM_READS)
            IO.compare_costs(bench)
