"""Measures what usetop costs beside other monitors. Fails if a target is missed."""

import argparse
import os
import platform
import shlex
import signal
import sys
import tempfile

from bench import monitors, scenarios
from bench.bench import Bench
from bench.crowd import DoesNotFit, LoadFailed
from bench.measure import COLUMNS, ROWS
from support import users


def parse_arguments(known):
    listing = "".join(f"\n  {name:<12} {function.__doc__}" for name, function in known.items())
    parser = argparse.ArgumentParser(
        prog="./build.sh bench",
        description=__doc__,
        epilog="scenarios:" + listing,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    possible_users = ["root", "unprivileged"] if users.is_root() else ["unprivileged"]
    add = parser.add_argument
    add("names", nargs="*", metavar="SCENARIO", help="by default, all but memory")
    add("--seconds", type=int, default=10, help="how long to measure each program (default 10)")
    add("--user", choices=possible_users, help="run usetop only as this user")
    add("--usetop", type=shlex.split, default=[], metavar="ARGS", help="as in --usetop='-o RES'")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no scenario '{unknown[0]}'; choose from {' '.join(known)}")
    if not 1 <= arguments.seconds <= 300:
        parser.error("--seconds must be from 1 to 300")
    arguments.names = arguments.names or [name for name in known if not known[name].is_slow]
    arguments.users = [arguments.user] if arguments.user else possible_users
    return arguments


def print_setting(seconds):
    everybody = [monitors.DASHBOARD, monitors.TOP, *monitors.PEERS]
    print(", ".join(f"{monitor.program} {monitor.version()}" for monitor in everybody))
    print(f"Linux {platform.release()} on {os.cpu_count()} {platform.machine()} CPUs")
    print(f"Each program runs alone at {COLUMNS}x{ROWS}, and is timed for {seconds} s once warm.")


def main():
    known = scenarios.load_all()
    arguments = parse_arguments(known)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit("The benchmark was interrupted."))
    print_setting(arguments.seconds)
    with tempfile.TemporaryDirectory(prefix="usetop-bench-") as folder:
        os.chmod(folder, 0o755)
        bench = Bench(folder, arguments.seconds, arguments.users, arguments.usetop)
        for name in arguments.names:
            bench.report.heading(name, known[name].__doc__)
            try:
                known[name](bench)
            except DoesNotFit as reason:
                bench.report.problem("skipped", reason)
            except LoadFailed as reason:
                bench.report.problem("failed", reason)
    return 0 if bench.report.finish() else 1


sys.exit(main())
