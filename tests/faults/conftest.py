"""The neighbours amid which the real faults are diagnosed."""

import pytest

from faults.lab import noisy_neighbours


@pytest.fixture(scope="module")
def neighbours(program):
    with noisy_neighbours(program("crowd")):
        yield
