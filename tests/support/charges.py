"""What the io table charged, over many samples."""

from support.samples import rows

MIB = 1 << 20


def charged(samples, field, **wanted):
    """The sum of `field`, such as write_bytes, over the rows that match."""
    return sum(row[field] for sample in samples for row in rows(sample, "io", **wanted))


def seconds_in_syncs(samples, **wanted):
    return sum(row["syncs"] * row["sync_seconds"] for sample in samples
               for row in rows(sample, "io", **wanted) if row["syncs"])
