"""`usetop check -t 3` on real faults, as root and as nobody at the same time.

USETOP_SEED picks other sizes and intensities.
"""

import os
import random

import pytest

from faults import faults
from faults.diagnosis import UsetopInLab, diagnose_at_once, troubles_of_the_host
from faults.lab import Lab
from support.samples import rows
from support.watch import Watch

SEED = os.environ.get("USETOP_SEED", "1")
TOOLS = "unshare nsenter setpriv ip tc nft losetup mkfs.ext4 fsfreeze".split()

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command(*TOOLS),
              pytest.mark.needs_quiet, pytest.mark.usefixtures("neighbours")]


@pytest.fixture(scope="module")
def host_troubles(usetop):
    return troubles_of_the_host(usetop)


@pytest.fixture
def lab(request, public_path, host_troubles):
    with Lab(public_path, random.Random(f"{SEED} {request.node.name}")) as entered:
        yield entered


@pytest.fixture
def diagnose(lab, usetop, unprivileged_usetop, host_troubles):
    """diagnose() gives the findings as root, and those as nobody."""
    return lambda: diagnose_at_once(lab, (usetop, unprivileged_usetop), host_troubles)


def told(findings):
    lines = (f"{each['severity']} {each['id']}: {each['summary']} {each['evidence']}"
             for each in findings)
    return "\n".join(lines) or "no findings"


def assert_is(finding, expected, is_root, findings):
    assert finding["id"] == expected.id, told(findings)
    assert finding["severity"] in expected.severities, told(findings)
    assert expected.subject in finding["subject"], told(findings)
    culprits = [culprit["pid"] for culprit in finding["culprits"]]
    if expected.are_victims:
        assert culprits == [], f"it blames a victim:\n{told(findings)}"
        culprits = [victim["pid"] for victim in finding["victims"]]
    if expected.culprit_needs_root and not is_root:
        assert culprits == [], f"it blames the innocent:\n{told(findings)}"
    else:
        assert culprits and culprits[0] in expected.culprits, told(findings)


# It comes first, before any fault has left dirty pages or orphans behind.
def test_the_neighbours_alone_raise_nothing(diagnose):
    assert diagnose() == [[], []]


@pytest.mark.parametrize(
    "fault",
    [*faults.FAULTS, *faults.SCRIPTED_FAULTS, faults.io_limit],
    ids=lambda fault: fault.__name__,
)
def test_the_fault_comes_first_with_its_culprit(lab, diagnose, fault):
    expected = fault(lab)
    for is_root, findings in zip((True, False), diagnose()):
        print(told(findings))
        assert findings
        assert_is(findings[0], expected, is_root, findings)


@pytest.mark.parametrize(
    "pair",
    [
        (faults.cpu_quota, faults.slow_udp_reader),
        (faults.full_filesystem, faults.pinned_to_one_cpu),
    ],
    ids=lambda pair: "+".join(fault.__name__ for fault in pair),
)
def test_two_faults_at_once_come_first(lab, diagnose, pair):
    expected = sorted((fault(lab) for fault in pair), key=lambda each: each.id)
    for is_root, findings in zip((True, False), diagnose()):
        assert len(findings) >= 2, told(findings)
        for finding, each in zip(sorted(findings[:2], key=lambda found: found["id"]), expected):
            assert_is(finding, each, is_root, findings)


@pytest.mark.parametrize("load", faults.HEALTHY_LOADS, ids=lambda load: load.__name__)
def test_a_healthy_machine_gets_no_warning(lab, diagnose, load):
    load(lab)
    for findings in diagnose():
        assert {finding["severity"] for finding in findings} <= {"note"}, told(findings)


def test_a_lasting_warning_keeps_its_culprit_without_reading_owners_each_time(
    lab, usetop, processes, tmp_path
):
    expected = faults.full_filesystem(lab)
    settings = tmp_path / "settings"
    settings.write_text("[thresholds]\nsearch_seconds = 0.5\nhold_seconds = 0.3\n")
    watch = ("--settings", settings, "--tables", "finding,collector")
    watching = Watch(processes, UsetopInLab(usetop, lab).command(*watch), seconds=0.1)
    watching.row("finding", lambda finding: finding["culprits"], subject=expected.subject)
    for _ in range(5):
        watching.row("collector", name="open_files", cost_seconds=0)
        (finding,) = rows(watching.seen[-1], "finding", subject=expected.subject)
        assert [culprit["pid"] for culprit in finding["culprits"]] == expected.culprits
