"""What a table that BPF counts for takes from a load, and what it costs beside bpftrace."""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.bench import Bench
from bench.measure import Watched, cpu_seconds, watch
from support import paths

TURNS = 40
TURN_SECONDS = 0.15
WATCHED_SECONDS = 5
WITH_TRACEFS = 'mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"'


@dataclass(frozen=True)
class Tracing:
    table: str
    sign: bytes  # In the output, once the load is seen.
    script: str  # For bpftrace, to print as much each second.

    def _usetop(self, *arguments: str) -> list[str]:
        return [str(paths.usetop_binary()), "-b", "--tables", self.table, *arguments]

    @contextlib.contextmanager
    def _running(self, command: list[str]) -> Iterator[Watched]:
        with watch(command, {}, on_terminal=False) as watched:
            watched.ms_until_it_shows(self.sign)
            yield watched

    def measure_loss(self, bench: Bench, name: str, throughput: Callable[[], float],
                     describe: Callable[[float], str], **target: int) -> None:
        """`throughput` measures for one turn, and `describe` puts that into words."""
        alone, losses = [throughput()], []
        for _ in range(TURNS):
            with self._running(self._usetop("-d", "0.1")):
                traced = throughput()
            alone.append(throughput())
            losses.append(100 * (1 - traced / statistics.mean(alone[-2:])))
        low, median, high = statistics.quantiles(losses)
        bench.report.row(f"% lost, {name}", median, "", None, **target)
        bench.report.note(f"({describe(statistics.median(alone))} alone; "
                          f"the middle half of the turns lost {low:.1f}% to {high:.1f}%)")

    def _cost_of(self, command: list[str]) -> tuple[float, float, float]:
        """CPU time in ms from its start, and its resident and peak MiB."""
        started = time.monotonic()
        with self._running(command) as watched:
            watched.drain(started + WATCHED_SECONDS - time.monotonic())
            cpu_ms = cpu_seconds(watched.pid) * 1000
            return cpu_ms, watched.resident_mib(), watched.peak_resident_mib()

    def compare_costs(self, bench: Bench) -> None:
        bpftrace = ["unshare", "--mount", "sh", "-c", WITH_TRACEFS, "-",
                    "bpftrace", "-B", "none", "-e", self.script]
        costs = zip(self._cost_of(self._usetop()), self._cost_of(bpftrace))
        for what, (ours, theirs) in zip(("CPU ms", "resident MiB", "peak MiB"), costs):
            bench.report.row(what, ours, "bpftrace", theirs, times_less=2)
