"""A usetop that goes on sampling while a test changes the machine."""

import json
import time

from support.waiting import PATIENCE_SECONDS

INTERVAL_SECONDS = 0.1


class Feed:
    """`seen` holds every sample that was read. The first is there from the start."""

    def __init__(self, processes, command):
        self.process = processes.start(*command, "-b", "--format", "json", "-d", INTERVAL_SECONDS)
        self.seen = []
        self.next()

    def next(self):
        line = self.process.stdout.readline()
        assert line, f"{self.process.args} ended"
        self.seen.append(json.loads(line))
        return self.seen[-1]

    def until(self, condition):
        """The first true result of `condition` on a new sample."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition(self.next())):
            assert time.monotonic() < deadline, f"never so; the last sample: {self.seen[-1]}"
        return result

    def row(self, table, condition=lambda row: True, **wanted):
        """The first new row that has these values and meets the condition."""
        return self.until(lambda sample: next(filter(condition, rows(sample, table, wanted)), None))

    def total(self, table, rate, **wanted):
        """What a rate of such rows adds up to, over the samples seen."""
        return sum((row[rate] or 0) * sample["interval_seconds"]
                   for sample in self.seen for row in rows(sample, table, wanted))


def rows(sample, table, wanted):
    listed = sample[table] if isinstance(sample[table], list) else [sample[table]]
    return [row for row in listed if row and wanted.items() <= row.items()]
