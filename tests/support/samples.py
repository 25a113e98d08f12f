"""Finding rows and amounts in the samples of batch mode."""


def rows(sample, table="process", **wanted):
    listed = sample[table] if isinstance(sample[table], list) else [sample[table]]
    return [row for row in listed if all(row[key] == wanted[key] for key in wanted)]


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
