"""JSON as the strictest reader takes it: UTF-8, finite numbers, no key twice."""

import json
import math


def _finite_number(text):
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a JSON number")
    return number


def _object(pairs):
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError(f"a key is repeated among {[key for key, _ in pairs]}")
    return members


def parse(text):
    if isinstance(text, bytes):
        text = text.decode("utf-8")
    value = json.loads(
        text, parse_float=_finite_number, parse_constant=_finite_number, object_pairs_hook=_object
    )
    json.dumps(value, ensure_ascii=False).encode("utf-8")  # Refuses half a surrogate pair.
    return value


def parse_lines(text):
    """One value a line. The last line has to be complete."""
    *lines, rest = text.split("\n")
    if rest:
        raise ValueError(f"the output ends within a line: {rest[-200:]!r}")
    return [parse(line) for line in lines]


def row(rows, **wanted):
    """The one row with those values, as in row(sample["disk"], name="sda")."""
    found = [each for each in rows if all(each[key] == value for key, value in wanted.items())]
    assert len(found) == 1, f"{len(found)} of {len(rows)} rows have {wanted}"
    return found[0]
