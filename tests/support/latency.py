"""What the tests of usetop latency share."""

import platform
import re

WORK = ("work__start", "work__done")


def touches_target_alone():
    """Whether this kernel can follow children without breakpoints in every process."""
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 12)


def counts(result):
    """The events, the starts without an end, and the ends without a start."""
    total = result["latency_total"]
    assert total["lost_events"] == 0
    return total["count"], total["unmatched_starts"], total["unmatched_ends"]
