"""A strict reader of what --format openmetrics writes."""

import re

LABEL = r'(\w+)="((?:[^"\\\n]|\\["\\n])*)"'
POINT = re.compile(rf"(\w+)(\{{{LABEL}(?:,{LABEL})*\}})? (?P<value>\S+)(?: (?P<time>\S+))?")


def parse(text):
    """The (value, time) pairs by series. Families and series must each stand in one piece."""
    points, families, last = {}, [], None
    for line in text.removesuffix("# EOF\n").removesuffix("\n").split("\n"):
        if line.startswith("# TYPE "):
            _, _, family, kind = line.split()
            assert family not in families
            families.append(family)
        elif not line.startswith(("# HELP ", "# UNIT ")):
            assert (match := POINT.fullmatch(line)), line
            assert match[1].endswith("_total") == (kind == "counter")
            assert match[1] in (family, family + "_total")
            series = match[1] + (match[2] or "")
            assert series not in points or (series == last and match["time"]), f"twice: {series}"
            time = match["time"] and float(match["time"])
            points.setdefault(last := series, []).append((float(match["value"]), time))
    return points


def values(text):
    """The value by series, of one exposition."""
    return {series: value for series, ((value, _),) in parse(text).items()}
