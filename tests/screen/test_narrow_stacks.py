"""Stacks that begin alike, in a list that has no room for them."""

import re

import pytest

from support import probes
from support.processes import read_line


@pytest.mark.needs_root
def test_each_leads_with_the_frame_that_differs(usetop, terminal, program, processes):
    target = processes.start(program("waiting"), "paths")
    read_line(target)
    screen = terminal(*probes.require(usetop, "waits").command("-d", 0.2, "-p", target.pid))
    screen.wait_for(re.compile(rf"{target.pid} .*waiting"))
    screen.press("Down", "B")
    screen.wait_for(re.compile("… < .*long_path"))
    screen.wait_for(re.compile("… < .*short_path"))
    screen.resize(200, 24)
    screen.wait_for(re.compile(r"waiting .*nanosleep.* < short_path"))
