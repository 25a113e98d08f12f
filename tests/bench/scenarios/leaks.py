"""What `usetop leaks` costs its target, beside heaptrack."""

import contextlib
import statistics
import subprocess
from pathlib import Path

from bench.probing import has_needs
from bench.scenarios import scenario
from support import attached, paths
from support.processes import Processes, environment, words
from support.usetop import Usetop
from support.waiting import wait_until

ROUNDS = 3
REQUESTS = 200_000


def rounds_per_cpu_second(load, *prefix):
    output = subprocess.run(words([*prefix, *load]), env=environment(), check=True, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout.splitlines()
    return float(output[output.index("ready") + 1].split()[1]), "\n".join(output)


@scenario
def leaks(bench):
    """A loop of malloc and free for 4 s, which leaks one block in 1,000; medians of three runs"""
    if not has_needs(bench, "heaptrack"):
        return
    load = (paths.load_program("leaking"), 4, 0, 1000, 256, "leak_malloc")
    prefixes = ((), (paths.usetop_binary(), "leaks", "--"),
                ("heaptrack", "--output", bench.folder / "heaptrack"))
    runs = [[rounds_per_cpu_second(load, *prefix) for prefix in prefixes] for _ in range(ROUNDS)]
    if not all("leak_malloc" in ours[1] for _, ours, _ in runs):
        bench.report.problem("failed", "usetop did not name the leak")
    alone, ours, theirs = (statistics.median(pace for pace, _ in each) for each in zip(*runs))
    bench.report.row("times slower", alone / ours, "heaptrack", alone / theirs, at_most=1.3)


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


@contextlib.contextmanager
def watched(pid):
    with Processes() as processes:
        usetop = Usetop(paths.usetop_binary(), privileged=True)
        attached.start(usetop, processes, "leaks", "-t", 600, "-p", pid)
        yield


@scenario
def leaks_redis(bench):
    """Redis serves 200,000 SETs with and without the probe; the median of seven pairs"""
    if not has_needs(bench, "redis-server", "redis-benchmark"):
        return
    socket = bench.folder / "redis"
    client = ["redis-benchmark", "-s", socket, "-q", "-t", "set", "-r", 10_000, "-n", REQUESTS]

    def serve_requests():
        before = cpu_seconds(server.pid)
        subprocess.run(words(client), env=environment(), check=True, stdout=subprocess.DEVNULL)
        return cpu_seconds(server.pid) - before

    with Processes() as processes:
        server = processes.start("redis-server", "--port", 0, "--unixsocket", socket, "--save", "",
                                 stdout=subprocess.DEVNULL)
        wait_until(socket.exists, "Redis")
        ratios = []
        for _ in range(7):
            alone = serve_requests()
            with watched(server.pid):
                ratios.append(serve_requests() / alone)
    added_pct = (statistics.median(ratios) - 1) * 100
    bench.report.row("% more CPU for a request", added_pct, "", None, at_most=5)
