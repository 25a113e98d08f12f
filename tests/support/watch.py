"""usetop watching the running machine, sample by sample."""

import time
from datetime import datetime

from support import strict_json
from support.samples import amount, rows
from support.waiting import PATIENCE_SECONDS


class Watch:
    """Batch mode as JSON, read as it comes. It has taken a sample when this returns.

    `first` is that sample, and `seen` holds those that were read after it.
    """

    def __init__(self, processes, command, seconds=None):
        interval = () if seconds is None else ("-d", seconds)
        self.process = processes.start(*command, "-b", "--format", "json", *interval)
        self.first = self._read()
        self.seen = []

    def _read(self):
        line = self.process.stdout.readline()
        assert line, f"{self.process.args} ended"
        (sample,) = strict_json.parse_lines(line.decode())
        return sample

    def next(self):
        self.seen.append(self._read())
        return self.seen[-1]

    def until(self, condition):
        """The new samples up to the first for which the condition holds."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        start = len(self.seen)
        while not condition(self.next()):
            assert time.monotonic() < deadline, f"not so in {len(self.seen) - start} samples"
        return self.seen[start:]

    def row(self, table, condition=lambda row: True, **wanted):
        """The first new row that has these values and meets the condition."""
        def find(sample):
            return next(filter(condition, rows(sample, table, **wanted)), None)

        return find(self.until(find)[-1])

    def total(self, table, rate, **wanted):
        """What a rate of such rows adds up to, over the samples seen."""
        return amount(self.seen, rate, table, **wanted)

    def catch_up(self):
        """The samples up to the first that was begun after this call."""
        # Times are printed rounded down, so this errs on the late side.
        now = time.time()
        return self.until(lambda sample: datetime.fromisoformat(sample["time"]).timestamp() > now)
