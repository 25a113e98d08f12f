"""The neighbours amid which the real faults are diagnosed."""

import tempfile

import pytest

from support.processes import Processes, read_line


@pytest.fixture(scope="module")
def neighbours(program):
    """200 processes that use a little CPU, write a little, and grow and shrink."""
    with tempfile.TemporaryDirectory() as folder, Processes() as processes:
        crowd = processes.start(program("crowd"), "--processes", 200, "--waking", 100, "--breathe",
                                "--write", folder, "--seconds", 1800)
        assert read_line(crowd) == "ready"
        yield
        assert crowd.poll() is None, "the neighbours did not last"
