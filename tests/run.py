"""Runs the suites named as arguments, or all, and ends with one line of totals."""

import os
import re
import subprocess
import sys
import tempfile
from collections import ChainMap, Counter
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

from kernels.images import SERIES
from support import paths

PYTEST_SUITES = ["live", "screen", "faults", "cli"]  # The longest tests come first.
SUITES = ["unit", *PYTEST_SUITES]
# These need more than a build, so they run only when they are named.
PREPARED_SUITES = ["cross", "package", "portable", "races", "runtimes", "static"]
SENSITIVE_TO_LOAD = ("tests/live/", "tests/screen/", "tests/faults/test_real_", "tests/kernels/")
TESTS_PER_CPU = 5
MOST_TESTS_AT_ONCE = 10
UNIT_TIMEOUT_SECONDS = 300
NO_TESTS_COLLECTED = 5


def describe(totals):
    return ", ".join(f"{totals[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def count_tap(output, status):
    """A program that crashes, stops early or tests nothing has one more failure."""
    totals = Counter()
    for line in re.findall(r"^(?:not )?ok \d+.*", output, re.MULTILINE):
        passed = line.startswith("ok")
        totals["skipped" if "# SKIP" in line else "passed" if passed else "failed"] += 1
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)", output, re.MULTILINE)))
    unfinished = planned == 0 or sum(totals.values()) != planned
    if unfinished or (status != 0 and not totals["failed"]):
        totals["failed"] += 1
    return totals


def run_unit_program(name):
    variables = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    if captures := paths.find_captures():
        variables["USETOP_CAPTURES"] = str(captures)
    result = subprocess.run(
        ["timeout", "-k", "5", str(UNIT_TIMEOUT_SECONDS), paths.BUILD / "tests/unit" / name],
        env=variables,
        cwd=paths.BUILD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    totals = count_tap(result.stdout, result.returncode)
    if totals["failed"]:
        print(f"{result.stdout}FAILED {name}, exit status {result.returncode}")
    return totals


def run_unit_tests():
    names = sorted(source.stem for source in (paths.TOP / "tests/unit").glob("test_*.c"))
    totals = sum(map(run_unit_program, names), Counter())
    print(f"unit tests ({len(names)} programs): {describe(totals)}", flush=True)
    return totals


def find_pytest():
    """The distribution's own comes first: the python3 on the PATH may be another one."""
    for command in (["/usr/bin/python3", "-m", "pytest"], [sys.executable, "-m", "pytest"]):
        if os.path.exists(command[0]):
            if subprocess.run([*command, "--version"], capture_output=True).returncode == 0:
                return command
    return None


def node_id(case):
    """From a class name such as tests.live.test_x.TestY."""
    parts = case.get("classname").split(".")
    return "::".join(["/".join(parts[:3]) + ".py", *parts[3:], case.get("name")])


def read_junit(report):
    """Each test's outcome, by its id. A failed clean-up can be a second entry."""
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            outcomes[node_id(case)] = "failed"
        else:
            outcomes.setdefault(node_id(case), "skipped" if "skipped" in tags else "passed")
    return outcomes


def run_pytest(*arguments, output=None):
    pytest = find_pytest()
    if not pytest:
        print(f"pytest is not installed, so {' '.join(arguments)} cannot run")
        return {"pytest": "failed"}
    with tempfile.NamedTemporaryFile(suffix=".xml") as report:
        status = subprocess.call(
            [*pytest, "-q", "--continue-on-collection-errors", "--junitxml", report.name,
             *arguments],
            stdout=output,
            env={**os.environ, "PYTHONPATH": "tests", "USETOP_BUILD": str(paths.BUILD)},
            cwd=paths.TOP,
        )
        outcomes = read_junit(report.name) if os.path.getsize(report.name) else {}
    if status not in (0, NO_TESTS_COLLECTED) and "failed" not in outcomes.values():
        outcomes["pytest"] = "failed"
    return outcomes


def folders_of(suites, chosen):
    return [f"tests/{suite}" for suite in suites if suite in chosen]


def largest_first(folder):
    """A file's size stands for its time. A long one that started late would end alone."""
    files = (paths.TOP / folder).glob("test_*.py")
    return sorted(files, key=lambda file: (-file.stat().st_size, file))


def with_last_word(outcomes):
    """Tests that measure this machine, and have failed beside others, are decided alone on it."""
    disturbed = [test for test, outcome in outcomes.items()
                 if outcome == "failed" and test.startswith(SENSITIVE_TO_LOAD)]
    if not disturbed:
        return Counter(outcomes.values())
    print(f"{len(disturbed)} failed beside other tests, and now run alone", flush=True)
    return Counter((outcomes | run_pytest(*disturbed)).values())


def run_side_by_side(folders):
    """Most tests mostly wait."""
    if not folders:
        return Counter()
    workers = min(TESTS_PER_CPU * len(os.sched_getaffinity(0)), MOST_TESTS_AT_ONCE)
    files = [str(file) for folder in folders for file in largest_first(folder)]
    outcomes = run_pytest("-n", str(workers), "--dist", "loadfile", "-m", "not needs_quiet", *files)
    return with_last_word(outcomes) + Counter(run_pytest("-m", "needs_quiet", *folders).values())


def run_on_kernel(series):
    with tempfile.TemporaryFile("w+") as output:
        outcomes = run_pytest("tests/kernels", "-k", f"[{series}]", output=output)
        output.seek(0)
        print(f"Linux {series}:\n{output.read()}", end="", flush=True)
    return outcomes


def run_on_kernels():
    """Side by side: an emulator uses one CPU, and its tests sleep for half of the time."""
    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
        return with_last_word(dict(ChainMap(*pool.map(run_on_kernel, SERIES))))


def main(suites):
    choices = [*SUITES, *PREPARED_SUITES, "kernels"]
    if unknown := [suite for suite in suites if suite not in choices]:
        sys.exit(f"there is no suite '{unknown[0]}'; choose from {' '.join(choices)}")
    totals = run_unit_tests() if "unit" in suites else Counter()
    totals += run_side_by_side(folders_of(PYTEST_SUITES, suites))
    if prepared := folders_of(PREPARED_SUITES, suites):
        totals += Counter(run_pytest(*prepared).values())
    totals += run_on_kernels() if "kernels" in suites else Counter()
    print(describe(totals))
    return 1 if totals["failed"] or not totals else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SUITES))
