"""A process that works on command, and usetop watching it sample by sample."""

import subprocess
import time
from datetime import datetime

from support import strict_json
from support.processes import read_line
from support.waiting import PATIENCE_SECONDS


class Puppet:
    """tests/programs/puppet.c, which lists the commands."""

    def __init__(self, processes, command, **options):
        self.process = processes.start(*command, stdin=subprocess.PIPE, **options)
        self.pid = self.process.pid
        read_line(self.process)

    def do(self, where, job, amount=0):
        """Returns the id of the task that it started, if any."""
        self.process.stdin.write(f"{where} {job} {amount}\n".encode())
        self.process.stdin.flush()
        answer = read_line(self.process)
        return None if answer == "done" else int(answer)


class Watch:
    """Batch mode as JSON, read as it comes. It has taken a sample when this returns."""

    def __init__(self, processes, command):
        self.process = processes.start(*command, "-b", "--format", "json")
        self.next()

    def next(self):
        line = self.process.stdout.readline()
        assert line, "usetop ended"
        (sample,) = strict_json.parse_lines(line.decode())
        return sample

    def until(self, condition):
        """The samples up to the first for which the condition holds."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        samples = [self.next()]
        while not condition(samples[-1]):
            assert time.monotonic() < deadline, "no sample met the condition"
            samples.append(self.next())
        return samples

    def catch_up(self):
        """The samples up to the first that was begun after this call."""
        # Times are printed rounded down, so this errs on the late side.
        now = time.time()
        return self.until(lambda sample: datetime.fromisoformat(sample["time"]).timestamp() > now)


def rows(sample, table="process", **wanted):
    return [row for row in sample[table] if all(row[key] == wanted[key] for key in wanted)]


def only_row(sample, table="process", **wanted):
    (row,) = rows(sample, table, **wanted)
    return row


def amount(samples, field, table="process", **wanted):
    """A rate, summed over the samples' intervals and the rows that match."""
    return sum(
        (row[field] or 0) * sample["interval_seconds"]
        for sample in samples
        for row in rows(sample, table, **wanted)
    )
