"""Rewinding after the wall clock was set back, so that times have come twice."""

import re

import pytest

from support.fake_machine import sysroot_arguments


@pytest.mark.parametrize("back_seconds", [5, 3600])
def test_left_goes_to_the_sample_before(terminal, usetop, machine, back_seconds):
    """In second N, the worker uses N% of a CPU. The clock is set in second 11."""
    worker = machine.add_process(200, "worker")
    roots = [machine.snapshot()]
    for second in range(1, 13):
        worker.main.use_cpu(user_pct=second)
        machine.stat["btime"] -= back_seconds if second == 11 else 0
        machine.advance()
        roots.append(machine.snapshot())
    dashboard = terminal(*usetop.command(*sysroot_arguments(*roots)))
    dashboard.wait_for(re.compile(r"worker .* 12\.0 "))
    for steps in (1, 2, 3):
        dashboard.press("Left")
        dashboard.wait_for(re.compile(rf"rewound -{steps}\.0s(.|\n)*worker .* {12 - steps}\.0 "))
