"""Asking usetop why."""

from support import probes
from support.waiting import wait_until


def ask(usetop, pid, seconds=0.25, **options):
    return probes.result_of(usetop, "why", "-t", seconds, "-p", pid, **options)


def kinds(result):
    return [link["kind"] for link in result["chain"]]


def pids(result):
    return [link["pid"] for link in result["chain"]]


def share(result, kind):
    return sum(row["share_pct"] for row in result["spent"] if row["kind"] == kind)


def answer(result):
    return result["answer"][0]["text"]


def ask_until(usetop, pid, expected, goes_on=False, **options):
    """The first result whose chain has these kinds, or begins with them, since programs take a
    while to get stuck."""
    results = []

    def has_settled():
        results.append(ask(usetop, pid, **options))
        found = [kind.replace("run_queue", "cpu") for kind in kinds(results[-1])]
        return (found[:len(expected)] if goes_on else found) == expected

    wait_until(has_settled, lambda: f"the chain {expected} in {results[-1]}")
    return results[-1]
