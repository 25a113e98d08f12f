"""Brings about real incidents, and scores what `usetop check` says as root and as nobody.

It needs root and a quiet machine. It fails if a run could not be scored.
"""

import argparse
import os
import platform
import random
import signal
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

from faults.diagnosis import diagnose_at_once, troubles_of_the_host
from faults.lab import noisy_neighbours
from support import paths, users
from support.usetop import Usetop
from trial import gauges
from trial.controls import CONTROLS
from trial.family import Family
from trial.incidents import INCIDENTS
from trial.report import Report
from trial.score import Judge
from trial.stage import Stage

RUNS = {run.__name__: run for run in (*CONTROLS, *INCIDENTS)}
SETTLING_SECONDS = 0.4  # For programs to start and queues to fill.


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./build.sh trial",
        description=__doc__,
        epilog="\n\n".join(
            textwrap.fill(f"{title}: {' '.join(run.__name__ for run in runs)}", 80)
            for title, runs in (("controls", CONTROLS), ("incidents", INCIDENTS))),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the incidents and controls to run (default all)")
    add("--usetop", type=Path, metavar="PATH", help="the binary (default the one just built)")
    add("--seed", default="1", help="picks sizes and intensities (default 1)")
    add("--verbose", action="store_true", help="print every finding, and the proofs' readings")
    arguments = parser.parse_args()
    arguments.usetop = arguments.usetop or paths.usetop_binary()
    if unknown := [name for name in arguments.names if name not in RUNS]:
        parser.error(f"there is no incident or control '{unknown[0]}'; --help lists them")
    if not (arguments.usetop.is_file() and os.access(arguments.usetop, os.X_OK)):
        parser.error(f"{arguments.usetop} is not a program")
    if not users.is_root():
        parser.error("only root can bring the incidents about")
    return arguments


class Trial:
    def __init__(self, folder, arguments):
        binary = users.public_copy(arguments.usetop, folder)
        self._users = [Usetop(binary, privileged) for privileged in (True, False)]
        self._host_troubles = troubles_of_the_host(self._users[0])
        self._seed = arguments.seed
        self.report = Report(arguments.verbose)

    def run(self, name):
        dice = random.Random(f"{self._seed} {name}")
        try:
            with public_folder() as folder, Family() as family, Stage(Path(folder), dice) as stage:
                truth = RUNS[name](stage)
                answers = self._watch(stage)
                family.catch_up()
        except pytest.skip.Exception as need:
            return self.report.leave_out(name, f"skipped: {need}")
        except AssertionError as failure:
            return self.report.leave_out(name, f"failed: {failure}")
        judge = Judge(truth, family.lineage, stage.stand_ins)
        self.report.score(name, judge, answers, stage.proofs)

    def _watch(self, stage):
        stage.prove(gauges.outsiders_cpus(), most=0.25)
        time.sleep(SETTLING_SECONDS)
        for proof in stage.proofs:
            proof.begin()
        answers = diagnose_at_once(stage, self._users, self._host_troubles, stage.seconds)
        for proof in stage.proofs:
            proof.end()
        return answers


def public_folder():
    folder = tempfile.TemporaryDirectory(prefix="usetop-trial-")
    os.chmod(folder.name, 0o755)
    return folder


def main():
    arguments = parse_arguments()
    os.umask(0o022)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit("The trial was interrupted."))
    began = time.monotonic()
    print(f"{arguments.usetop} on Linux {platform.release()} with {os.cpu_count()} CPUs, "
          f"seed {arguments.seed}\n")
    with public_folder() as folder, noisy_neighbours(paths.load_program("crowd")):
        trial = Trial(folder, arguments)
        for name in arguments.names or RUNS:
            trial.run(name)
    trial.report.finish()
    print(f"\nIt took {time.monotonic() - began:.0f} s.")
    return 1 if trial.report.unscored else 0


sys.exit(main())
