"""Batch mode beside `top -b -H`."""

from bench import monitors
from bench.crowd import MAIN_CROWD
from bench.scenarios import scenario


@scenario
def batch(bench):
    """Every row as JSON, for 2,000 processes x 5 threads, 2% waking"""
    with bench.load(MAIN_CROWD):
        top = bench.measure(monitors.TOP_BATCH)
        for user in bench.users:
            cost = bench.measure(monitors.JSON_BATCH, user)
            bench.report.compare("cpu_ms", cost, top, times_less=4 if user == "root" else None)
