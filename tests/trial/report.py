"""A line for each run, the reasons for those that are not right, and the totals."""

import re
from collections import Counter

from trial.score import Outcome

USERS = ("root", "unprivileged")
TOTALS = {
    "incidents": (Outcome.RIGHT, Outcome.WRONGLY_ACCUSED, Outcome.NOBODY_NAMED, Outcome.SILENT),
    "controls": (Outcome.CALM, Outcome.FALSE_ALARM),
}


def print_row(name, *cells):
    row = f"{name:<44}" + "".join(f"{cell:<18}" for cell in cells)
    print(row.rstrip(), flush=True)


def missing_details(truth, findings):
    told = " ".join(f"{each['summary']} {each['evidence']}"
                    for each in findings if truth.is_topic_of(each))
    return [pattern for pattern in truth.details if not re.search(pattern, told)]


class Report:
    def __init__(self, is_verbose):
        self._is_verbose = is_verbose
        self._totals = {user: Counter() for user in USERS}
        self.unscored = []
        print_row("", *USERS)

    def leave_out(self, name, reason):
        self.unscored.append(name)
        print_row(name, reason)

    def score(self, name, judge, answers, proofs):
        """`answers` holds each user's findings. They count only if every proof holds."""
        outcomes = list(map(judge.outcome, answers))
        counts = all(proof.holds() for proof in proofs)
        print_row(name, *(outcome.value for outcome in outcomes), "" if counts else "(not scored)")
        for proof in proofs:
            if self._is_verbose or not proof.holds():
                print(f"    {proof}")
        for user, outcome, findings in zip(USERS, outcomes, answers):
            self._totals[user][outcome] += counts
            if self._is_verbose or outcome not in (Outcome.RIGHT, Outcome.CALM):
                self._print_findings(user, judge, findings)
        if outcomes[0] is Outcome.RIGHT:
            for pattern in missing_details(judge.truth, answers[0]):
                print(f"    root: does not mention {pattern}")
        if not counts:
            self.unscored.append(name)

    def _print_findings(self, user, judge, findings):
        for finding in findings:
            print(f"    {user}: {finding['severity']} {finding['id']}: {finding['summary']}")
            for innocent in judge.innocents_in(finding) if judge.truth else ():
                print(f"        {innocent['name']} ({innocent['pid']}) is innocent")

    def finish(self):
        for group, outcomes in TOTALS.items():
            count = sum(self._totals["root"][outcome] for outcome in outcomes)
            print()
            print_row(f"Of {count} {group}", *USERS)
            for outcome in outcomes:
                print_row(f"  {outcome.value}", *(self._totals[user][outcome] for user in USERS))
        if self.unscored:
            print(f"\nNot scored: {' '.join(self.unscored)}")
