"""build-aux/install-packages, with a table of its own and mocks of all that would change things."""

import subprocess

import pytest

from support.paths import SEARCH_PATH, TOP
from support.processes import environment

FORBIDDEN = 101
SWITCH_OFF = ["systemctl -q disable --now db", "systemctl -q disable --now db-rotate.timer"]
# As Debian's scripts do before they start a service.
ASK_POLICY = 'policy-rc.d db start; echo "policy $?" >>log'
HELD = f"policy {FORBIDDEN}"


@pytest.fixture
def install(tmp_path):
    """install(SHELL) is the status and what was logged, where SHELL stands for installing."""
    script = (TOP / "build-aux/install-packages").read_text()
    script = script.replace("/run/systemd/system", str(tmp_path))
    script = script.replace("/usr/sbin/policy-rc.d", f"{tmp_path}/policy-rc.d")
    (tmp_path / "install-packages").write_text(script)
    (tmp_path / "packages").write_text(
        f"check file:{tmp_path}/tool tool -\n"
        f"check file:{tmp_path}/*db db - db db-rotate.timer\n"
        "check command:sh present - present\n"
    )

    def run(installing, **other_mocks):
        mocks = {
            "systemctl": 'echo "systemctl $*" >>log',
            "apt-get": f'case "$*" in *install*" tool db") {ASK_POLICY}; {installing} ;; esac',
            "id": "echo 0",
            **other_mocks,
        }
        for name, body in mocks.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "log").write_text("")
        env = environment({"PATH": f"{tmp_path}:{SEARCH_PATH}"})
        command = ["sh", tmp_path / "install-packages", "check"]
        status = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True).returncode
        assert (tmp_path / "policy-rc.d").exists() == ("policy-rc.d" in mocks)
        return status, (tmp_path / "log").read_text().splitlines()

    return run


def test_a_new_server_is_kept_off_and_an_old_one_left_alone(install):
    assert install("touch tool db") == (0, [HELD, *SWITCH_OFF])
    assert install("false") == (0, [])


def test_a_failure_leaves_no_policy(install):
    assert install("false") == (1, [HELD])


def test_an_interruption_leaves_the_server_off(install):
    assert install("touch db; kill $PPID") == (1, [HELD, *SWITCH_OFF])


def test_the_policy_holds_back_nobody_else(install):
    assert install(f"unset USETOP_INSTALLS; {ASK_POLICY}") == (1, [HELD, "policy 0"])


def test_the_machines_own_policy_is_left_alone(install):
    outcome = install("touch tool db", **{"policy-rc.d": "exit 104"})
    assert outcome == (0, ["policy 104", *SWITCH_OFF])


def test_a_refusal_of_sudo_is_not_asked_again(install):
    assert install("true", id="echo 1000", sudo="echo asked >>log; exit 1") == (1, ["asked"])
