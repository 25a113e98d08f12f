"""Real programs that keep dying under a supervisor, and ends that are no trouble."""

import shutil
import socket
import subprocess
import sys

import pytest

from support import probes, strict_json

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
    "utempter": "sys.exit(2)",
}


@pytest.fixture
def supervise(usetop, processes):
    """Starts a command again whenever it ends, and gives the supervisor's pid."""
    if usetop.sample("-d", 0.05)["system"]["lost_exits"] is None:
        pytest.skip("needs exit records")
    loop = 'while :; do "$@"; sleep 0.1; done 2>/dev/null'
    return lambda *command: processes.start("sh", "-c", loop, "sh", *command).pid


def findings_of(usetop):
    result = usetop.run("check", "-t", 4, "--format", "json", status=None)
    return strict_json.parse_lines(result.stdout)[0]["finding"]


def test_only_programs_that_keep_dying_are_named(usetop, supervise, tmp_path):
    ends = {**{name: end for name, (end, _) in TROUBLES.items()}, **NORMAL}
    supervisors = {name: supervise(sys.executable, "-S", "-c", SERVICE, name, end)
                   for name, end in ends.items()}
    supervise(shutil.copy("/bin/false", tmp_path / "asking-svc"))

    found = {each["subject"]: each for each in findings_of(usetop)
             if each["id"] == "task.crashing" and each["subject"].endswith(("-svc", *NORMAL))}
    assert set(found) == set(TROUBLES)
    for name, (_, words) in TROUBLES.items():
        assert words in found[name]["summary"]
        assert f"started by sh ({supervisors[name]})" in found[name]["summary"]
        side = "victims" if name == "killed-svc" else "culprits"
        assert [party["name"] for party in found[name][side]] == [name]


@pytest.fixture
def full_mount(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "full", tmp_path]).returncode != 0:
        pytest.skip("needs to mount")
    try:
        (tmp_path / "ballast").write_bytes(bytes(64 << 20))
        yield tmp_path
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_one_that_dies_of_a_peer_or_a_full_disk_is_a_victim(usetop, full_mount, supervise):
    probes.require(usetop, "waits")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, end in {
            "client-svc": f"import socket; socket.create_connection({closed.getsockname()})",
            "writer-svc": f"open('{full_mount}/log', 'wb', 0).write(b'x')",
            "config-svc": "sys.exit(78)",
        }.items():
            supervise(sys.executable, "-S", "-c", SERVICE, name, end)
        findings = findings_of(usetop)
    deaths = {each["subject"]: each for each in findings if each["id"] == "task.crashing"}
    for name, cause in {"client-svc": "tcp.connect_failed", "writer-svc": "fs.full"}.items():
        assert (deaths[name]["cause"], deaths[name]["culprits"]) == (cause, [])
        assert [party["name"] for party in deaths[name]["victims"]] == [name]
        assert [each["id"] for each in findings].index(cause) < findings.index(deaths[name])
    assert [party["name"] for party in deaths["config-svc"]["culprits"]] == ["config-svc"]
