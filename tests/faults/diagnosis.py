"""`usetop check` in a lab, less what is wrong with the machine anyway."""

from concurrent.futures import ThreadPoolExecutor

from support import strict_json
from support.usetop import Usetop

SEVERITIES = ["note", "warning", "critical"]  # By exit status.
# No test brings these about, but the machine that runs them may.
BEYOND_OUR_CONTROL = {"cpu.steal", "kernel.errors"}


class UsetopInLab(Usetop):
    def __init__(self, usetop, lab):
        super().__init__(usetop.binary, usetop.privileged)
        self._namespace = lab.here

    def command(self, *arguments):
        return self._namespace.command(*super().command(*arguments))


def findings_of(usetop, seconds):
    result = usetop.run("check", "-t", seconds, "--format", "json", status=None)
    findings = strict_json.parse_lines(result.stdout)[0]["finding"]
    statuses = [SEVERITIES.index(finding["severity"]) for finding in findings]
    assert result.returncode == max(statuses, default=0), result.stderr
    return findings


def is_init_s_backlog(finding):
    """Some machines' init takes seconds to reap the orphans of an earlier test."""
    parents = [culprit["pid"] for culprit in finding["culprits"]]
    return finding["id"] == "task.zombies" and parents == [1]


def troubles_of_the_host(usetop):
    """What is wrong with the machine anyway, such as its own full disk."""
    lasting = ("fs.", "limit.", "memory.low", "task.", "tcp.connect_failed")
    found = [each for each in findings_of(usetop, 3) if not is_init_s_backlog(each)]
    return {(each["id"], each["subject"]) for each in found if each["id"].startswith(lasting)}


def diagnose_at_once(lab, users, host_troubles, seconds=3):
    """The findings of each of `users`, which are Usetops."""

    def ours(user):
        return [
            finding
            for finding in findings_of(UsetopInLab(user, lab), seconds)
            if finding["id"] not in BEYOND_OUR_CONTROL
            and (finding["id"], finding["subject"]) not in host_troubles
            and not is_init_s_backlog(finding)
            and not finding["subject"].endswith(" in the host")  # The network outside the lab.
        ]

    with ThreadPoolExecutor() as pool:
        return list(pool.map(ours, users))
