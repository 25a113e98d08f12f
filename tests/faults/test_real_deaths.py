"""Real programs that keep dying under a supervisor, and ends that are no trouble."""

import shutil
import sys

import pytest

from support import strict_json

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_quiet]

SERVICE = """
import ctypes, os, resource, signal, sys, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with open("/proc/self/comm", "w") as name:
    name.write(sys.argv[1])
time.sleep(0.05)
exec(sys.argv[2])
"""

TROUBLES = {
    "segv-svc": ("ctypes.string_at(0)", "keeps crashing with SIGSEGV"),
    "abort-svc": ("os.abort()", "keeps crashing with SIGABRT"),
    "config-svc": ("sys.exit(78)", "keeps failing with status 78"),
    "killed-svc": ("os.kill(os.getpid(), 9)", "keeps being killed by SIGKILL"),
}
NORMAL = {
    "worker-svc": "sys.exit(0)",
    "recycled-svc": "os.kill(os.getpid(), signal.SIGTERM)",
}


def test_only_programs_that_keep_dying_are_named(usetop, processes, tmp_path):
    if usetop.sample("-d", 0.05)["system"]["lost_exits"] is None:
        pytest.skip("needs exit records")

    def supervise(*command):
        loop = 'while :; do "$@"; sleep 0.1; done 2>/dev/null'
        return processes.start("sh", "-c", loop, "sh", *command).pid

    ends = {**{name: end for name, (end, _) in TROUBLES.items()}, **NORMAL}
    supervisors = {name: supervise(sys.executable, "-S", "-c", SERVICE, name, end)
                   for name, end in ends.items()}
    supervise(shutil.copy("/bin/false", tmp_path / "asking-svc"))

    result = usetop.run("check", "-t", 4, "--format", "json", status=None)
    found = {each["subject"]: each for each in strict_json.parse_lines(result.stdout)[0]["finding"]
             if each["id"] == "task.crashing" and each["subject"].endswith("-svc")}
    assert set(found) == set(TROUBLES)
    for name, (_, words) in TROUBLES.items():
        assert words in found[name]["summary"]
        assert f"started by sh ({supervisors[name]})" in found[name]["summary"]
        side = "victims" if name == "killed-svc" else "culprits"
        assert [party["name"] for party in found[name][side]] == [name]
