"""Measurements that a pause of the machine, or a burst of other work, can spoil."""

ATTEMPTS = 4


def assert_measures(measure, expected):
    """`measure()` gives `expected` in one of a few attempts. A wrong figure stays wrong."""
    results = []
    for _ in range(ATTEMPTS):
        results.append(measure())
        if results[-1] == expected:
            return
    raise AssertionError(f"expected {expected}, and measured {results}")
