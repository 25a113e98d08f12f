"""The dashboard beside the other monitors."""

from bench import monitors
from bench.crowd import MAIN_CROWD
from bench.scenarios import scenario


@scenario
def peers(bench):
    """Other monitors, with 2,000 processes x 5 threads, 2% waking"""
    with bench.load(MAIN_CROWD):
        cost = bench.measure(monitors.DASHBOARD, bench.users[0])
        others = [bench.measure(peer) for peer in monitors.PEERS]
    for other in others:
        bench.report.compare("cpu_ms", cost, other, times_less=2)
    for figure in ("resident_mib", "first_frame_ms", "first_tasks_ms"):
        for other in others:
            bench.report.compare(figure, cost, other)
