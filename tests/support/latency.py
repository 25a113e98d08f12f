"""What the tests of usetop latency share."""

WORK = ("work__start", "work__done")


def counts(result):
    """The events, the starts without an end, and the ends without a start."""
    total = result["latency_total"]
    assert total["lost_events"] == 0
    return total["count"], total["unmatched_starts"], total["unmatched_ends"]
