"""What the findings are worth, given what really happened."""

import dataclasses
import enum

WARNINGS = ("warning", "critical")


class Outcome(enum.Enum):
    RIGHT = "right"
    WRONGLY_ACCUSED = "wrongly accused"
    NOBODY_NAMED = "nobody named"
    SILENT = "silent"
    CALM = "calm"
    FALSE_ALARM = "false alarm"


@dataclasses.dataclass
class Truth:
    """An incident as its maker knows it. A pid stands for all that descends from it too."""

    ids: tuple  # A finding is about it if its id begins with one of these,
    culprits: list = ()
    victims: list = ()
    subjects: tuple = ("",)  # and its subject holds one of these.
    severities: tuple = WARNINGS
    details: tuple = ()  # Patterns for what a full answer tells, such as the name of a file.

    def is_topic_of(self, finding):
        return (finding["id"].startswith(self.ids) and finding["severity"] in self.severities
                and any(subject in finding["subject"] for subject in self.subjects))


class Judge:
    """`lineage(pid)` is that pid and its ancestors. Stand-ins play hardware or another machine,
    which usetop would not see in earnest, so naming them is neither right nor wrong."""

    def __init__(self, truth, lineage, stand_ins=()):
        self.truth = truth
        self._lineage = lineage
        self._stand_ins = stand_ins

    def _is_among(self, process, pids):
        return not set(pids).isdisjoint(self._lineage(process["pid"]))

    def innocents_in(self, finding):
        """A note on something else, such as a bystander's busy thread, accuses nobody. Whoever
        started a true culprit may be named after it."""
        if finding["severity"] not in WARNINGS and not self.truth.is_topic_of(finding):
            return []
        innocents, starters = [], set()
        for process in finding["culprits"]:
            if self._is_among(process, self.truth.culprits):
                starters.update(self._lineage(process["pid"]))
            elif process["pid"] not in starters and not self._is_among(process, self._stand_ins):
                innocents.append(process)
        return innocents

    def _names_somebody(self, finding):
        """Naming the victim is enough where no other process is at fault."""
        culprits, victims = self.truth.culprits, self.truth.victims
        if any(self._is_among(each, culprits) for each in finding["culprits"]):
            return True
        return set(culprits) <= set(victims) and any(
            self._is_among(each, victims) for each in finding["victims"])

    def outcome(self, findings):
        """With no truth, the machine is healthy."""
        if not self.truth:
            warns = any(each["severity"] in WARNINGS for each in findings)
            return Outcome.FALSE_ALARM if warns else Outcome.CALM
        if any(map(self.innocents_in, findings)):
            return Outcome.WRONGLY_ACCUSED
        on_topic = list(filter(self.truth.is_topic_of, findings))
        if any(map(self._names_somebody, on_topic)):
            return Outcome.RIGHT
        return Outcome.NOBODY_NAMED if on_topic else Outcome.SILENT
