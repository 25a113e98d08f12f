"""The table of results, printed a line at a time."""

from collections import Counter

LINE = "  {:<44} {:>8}  {:<17} {:>8}  {:>10}  {:<12} {}"
FIGURES = {
    "cpu_ms": "CPU ms/refresh",
    "resident_mib": "resident MiB",
    "descriptors": "descriptors",
    "first_frame_ms": "first frame ms",
    "first_tasks_ms": "first tasks ms",
    "slowest_key_ms": "slowest key ms",
}


def _number(value):
    if value is None:
        return "-"
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _ratio(ours, theirs):
    if not ours or not theirs:
        return "-"
    return f"{theirs / ours:.1f}x less" if ours <= theirs else f"{ours / theirs:.1f}x more"


def _target(theirs, times_less=None, times_more=None, at_most=None):
    """Its wording, and the highest value that meets it."""
    if at_most is not None:
        return f"at most {at_most:,}", at_most
    if times_less is not None:
        wording = "no more" if times_less == 1 else f"{times_less}x less"
        return wording, theirs and theirs / times_less
    if times_more is not None:
        return f"up to {times_more}x", theirs and theirs * times_more
    return "", None


class Report:
    def __init__(self):
        self.totals = Counter()

    def heading(self, name, description):
        print(f"\n{name}: {description}")
        self._line("", "usetop", "peer", "", "ratio", "target", "")

    def note(self, text):
        print(f"  {text}", flush=True)

    def problem(self, outcome, text):
        """`outcome` is "skipped" or "failed"."""
        self.totals[outcome] += 1
        self.note(f"{outcome}: {text}")

    def compare(self, figure, ours, theirs, **target):
        """A line for one figure of two Costs."""
        what = f"{FIGURES[figure]}, {ours.name}"
        self.row(what, getattr(ours, figure), theirs.name, getattr(theirs, figure), **target)

    def row(self, what, ours, peer, theirs, **target):
        """A line for any two numbers. The target is times_less, times_more or at_most."""
        wording, limit = _target(theirs, **target)
        verdict = ""
        if wording and ours is not None and limit is not None:
            verdict = "met" if ours <= limit else "missed"
            self.totals[verdict] += 1
        elif wording:
            verdict = "not measured"
        ratio = _ratio(ours, theirs)
        self._line(what, _number(ours), peer, _number(theirs), ratio, wording, verdict)

    def finish(self):
        """Prints the totals, and returns whether all is well."""
        outcomes = ("met", "missed", "failed", "skipped")
        print("\n" + ", ".join(f"{self.totals[outcome]} {outcome}" for outcome in outcomes))
        return not self.totals["missed"] and not self.totals["failed"]

    @staticmethod
    def _line(*cells):
        print(LINE.format(*cells).rstrip(), flush=True)
