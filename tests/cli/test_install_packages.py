"""build-aux/install-packages, with a table of its own and mocks of all that would change things."""

import subprocess

import pytest

from support.paths import SEARCH_PATH, TOP
from support.processes import environment

HOLD, RELEASE = "systemctl -q mask --runtime db", "systemctl -q unmask --runtime db"
INSTALL = "apt-get install -qq -y --no-install-recommends tool db"
SWITCH_OFF = ["invoke-rc.d db stop", "update-rc.d db disable"]
SERVERS = ["postgresql", "prometheus", "prometheus-node-exporter", "atop"]


@pytest.fixture
def install(tmp_path):
    """install(SHELL) is the status and the commands run, where SHELL stands for installing."""
    script = (TOP / "build-aux/install-packages").read_text()
    (tmp_path / "install-packages").write_text(script.replace("/run/systemd/system", str(tmp_path)))
    (tmp_path / "packages").write_text(
        f"check file:{tmp_path}/tool tool -\n"
        f"check server:file:{tmp_path}/*db db -\n"
        "check server:command:sh present -\n"
    )

    def run(installing):
        log = 'echo "${0##*/} $*" >>log'
        mocks = dict.fromkeys(["systemctl", "invoke-rc.d", "update-rc.d"], log)
        mocks["apt-get"] = f'{log}; if [ "$1" = install ]; then {installing}; fi'
        mocks["id"] = "echo 0"
        for name, body in mocks.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "log").write_text("")
        env = environment({"PATH": f"{tmp_path}:{SEARCH_PATH}"})
        command = ["sh", tmp_path / "install-packages", "check"]
        status = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True).returncode
        return status, (tmp_path / "log").read_text().splitlines()[1:]

    return run


def test_a_new_server_is_kept_off_and_an_old_one_left_alone(install):
    assert install("touch tool db") == (0, [HOLD, INSTALL, RELEASE, *SWITCH_OFF])
    assert install("false") == (0, [])


def test_a_failure_leaves_no_mask(install):
    assert install("false") == (1, [HOLD, INSTALL, RELEASE])


def test_an_interruption_leaves_the_server_off(install):
    assert install("touch db; kill $PPID") == (1, [HOLD, INSTALL, RELEASE, *SWITCH_OFF])


@pytest.mark.parametrize("package", SERVERS)
def test_packages_with_a_service_are_marked(package):
    rows = [line.split() for line in (TOP / "build-aux/packages").read_text().splitlines()]
    assert {row[1].split(":")[0] for row in rows if row[2:3] == [package]} == {"server"}
