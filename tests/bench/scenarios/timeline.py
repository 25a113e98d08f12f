"""`usetop timeline` beside the scheduler's events in perf."""

import os

from bench.probing import best_in_turns, has_needs, run_probed
from bench.scenarios import scenario
from bench.tracing import WITH_TRACEFS
from support import paths

# Those of `perf sched record` that every kernel has.
EVENTS = ("switch", "waking", "wakeup_new", "migrate_task", "stat_runtime", "process_fork")
FIRST = ("chrt", "--fifo", "1")  # Nothing else gets between the two threads.
MOST_MIB = 320
MOST_PAGE_MIB = 10


def ping_pong(turns):
    words = (paths.find_command("taskset"), "-c", max(os.sched_getaffinity(0)),
             paths.load_program("waiting"), "ping-pong", turns)
    return [str(word) for word in words]


@scenario
def timeline(bench):
    """Two threads wake each other 100,000 times, the best of three runs; then until it is full"""
    if not has_needs(bench, "perf", "chrt", "time", "taskset", "unshare"):
        return
    load = ping_pong(100_000)
    usetop = [paths.usetop_binary(), "timeline"]
    perf = ["unshare", "--mount", "sh", "-c", WITH_TRACEFS, "-", "perf", "record", "--no-bpf-event",
            "-a", "-R", "-m", "1024", "-c", "1", "-o", bench.folder / "perf.data",
            *(f"--event=sched:sched_{event}" for event in EVENTS)]
    probed = [*usetop, "--output", "-", "--", *load]
    alone, ours, theirs = best_in_turns(
        bench, ([*FIRST, *load],), ([*FIRST, *probed], " waiting"), ([*FIRST, *perf, *load],))
    added = [(run.load_figure - alone.load_figure) * 1e6 for run in (ours, theirs)]
    bench.report.row("us added to each switch", added[0], "perf", added[1], times_less=2)

    page = bench.folder / "timeline.svg"
    full = run_probed(bench, [*usetop, "--format", "svg", "--output", page, "--",
                              *ping_pong(1_000_000)])
    if "The timeline was full" not in page.read_text():
        bench.report.problem("failed", "the load did not fill the timeline")
    bench.report.row("peak MiB when full", full.peak_mib, "", None, at_most=MOST_MIB)
    bench.report.row("MiB of SVG when full", page.stat().st_size / 2**20, "", None,
                     at_most=MOST_PAGE_MIB)
