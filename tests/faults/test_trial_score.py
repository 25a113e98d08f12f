"""How the trial scores findings, and what it counts."""

import pytest

from trial.gauges import Gauge, Proof
from trial.report import Report
from trial.score import Judge, Outcome, Truth

STARTER, CULPRIT, CHILD, VICTIM, BYSTANDER, STAND_IN = range(1, 7)
DISK = Truth(("disk.",), [CULPRIT], [VICTIM], ("loop1",), details=("export.csv",))


def lineage(pid):
    return {STARTER: [STARTER], CHILD: [CHILD, CULPRIT, STARTER]}.get(pid, [pid, STARTER])


def judge(truth):
    return Judge(truth, lineage, [STAND_IN])


def finding(*culprits, victims=(), **changes):
    return {
        "id": "disk.saturated", "subject": "loop1", "severity": "warning", "summary": "It is slow.",
        "evidence": "busy 100%", "culprits": [{"pid": pid, "name": "dd"} for pid in culprits],
        "victims": [{"pid": pid, "name": "service"} for pid in victims], **changes,
    }


@pytest.mark.parametrize("findings, outcome", [
    ([finding(CULPRIT)], Outcome.RIGHT),
    ([finding(CHILD, id="disk.new_kind", severity="critical")], Outcome.RIGHT),
    ([finding(CHILD, STARTER)], Outcome.RIGHT),
    ([finding(STAND_IN, CULPRIT)], Outcome.RIGHT),
    ([finding(BYSTANDER, subject="loop0", severity="note"), finding(CULPRIT)], Outcome.RIGHT),
    ([finding(CULPRIT, BYSTANDER)], Outcome.WRONGLY_ACCUSED),
    ([finding(VICTIM)], Outcome.WRONGLY_ACCUSED),
    ([finding(STARTER, CULPRIT)], Outcome.WRONGLY_ACCUSED),
    ([finding(CULPRIT), finding(BYSTANDER, id="cpu.saturated")], Outcome.WRONGLY_ACCUSED),
    ([finding()], Outcome.NOBODY_NAMED),
    ([finding(STAND_IN)], Outcome.NOBODY_NAMED),
    ([finding(victims=[VICTIM, CULPRIT])], Outcome.NOBODY_NAMED),
    ([], Outcome.SILENT),
    ([finding(CULPRIT, severity="note")], Outcome.SILENT),
    ([finding(CULPRIT, subject="loop0")], Outcome.SILENT),
    ([finding(CULPRIT, id="cpu.saturated")], Outcome.SILENT),
])
def test_an_incident_with_a_culprit(findings, outcome):
    assert judge(DISK).outcome(findings) is outcome


@pytest.mark.parametrize("culprits, found, outcome", [
    ([], finding(victims=[VICTIM]), Outcome.RIGHT),
    ([], finding(victims=[BYSTANDER]), Outcome.NOBODY_NAMED),
    ([], finding(VICTIM), Outcome.WRONGLY_ACCUSED),
    ([VICTIM], finding(VICTIM), Outcome.RIGHT),
    ([VICTIM], finding(victims=[VICTIM]), Outcome.RIGHT),
])
def test_an_incident_where_no_other_process_is_at_fault(culprits, found, outcome):
    assert judge(Truth(("disk.",), culprits, [VICTIM])).outcome([found]) is outcome


def test_a_note_that_is_the_answer_can_accuse():
    noted = judge(Truth(("disk.",), [CULPRIT], severities=("note",)))
    assert noted.outcome([finding(CULPRIT, severity="note")]) is Outcome.RIGHT
    assert noted.outcome([finding(BYSTANDER, severity="note")]) is Outcome.WRONGLY_ACCUSED


def test_any_warning_in_a_control_is_a_false_alarm():
    assert judge(None).outcome([finding(BYSTANDER, severity="note")]) is Outcome.CALM
    assert judge(None).outcome([finding()]) is Outcome.FALSE_ALARM


def proof(reading):
    queue = Proof(Gauge("queue", lambda: reading, is_counter=False), least=4)
    queue.begin()
    queue.end()
    return queue


def test_the_report_explains_failures_and_leaves_out_what_did_not_happen(capsys):
    report = Report(is_verbose=False)
    report.score("first", judge(DISK), [[finding(CULPRIT)], [finding(VICTIM)]], [proof(4)])
    report.score("second", judge(DISK), [[], []], [proof(3)])
    report.score("third", judge(None), [[], [finding()]], [])
    report.finish()
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line]
    assert lines == [
        "root unprivileged",
        "first right wrongly accused",
        "unprivileged: warning disk.saturated: It is slow.",
        f"dd ({VICTIM}) is innocent",
        "root: does not mention export.csv",
        "second silent silent (not scored)",
        "queue: 3 (at least 4)",
        "third calm false alarm",
        "unprivileged: warning disk.saturated: It is slow.",
        "Of 1 incidents root unprivileged",
        "right 1 0", "wrongly accused 0 1", "nobody named 0 0", "silent 0 0",
        "Of 1 controls root unprivileged",
        "calm 1 0", "false alarm 0 1",
        "Not scored: second",
    ]
