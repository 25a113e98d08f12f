"""build-aux/install-packages, with a table of its own and mocks of all that would change things."""

import signal
import subprocess

import pytest

from support.paths import SEARCH_PATH, TOP
from support.processes import environment

FORBIDDEN = 101
KILLED = -signal.SIGKILL
SWITCH_OFF = ["systemctl -q disable --now db", "systemctl -q disable --now db-rotate.timer"]
# As Debian's scripts do before they start a service.
ASK_POLICY = 'policy-rc.d db start; echo "policy $?" >>log'
HELD = f"policy {FORBIDDEN}"
CONFIGURED = "configured"
MOCKS = {
    "systemctl": """case $1 in
        list-unit-files) grep -xF -e "$3" -e "$4" units ;;
        *) echo "systemctl $*" >>log ;;
    esac""",
    "dpkg": f"if [ -e unpacked ]; then rm unpacked; {ASK_POLICY}; echo {CONFIGURED} >>log; fi",
    "dpkg-query": "ls db",
    "invoke-rc.d": 'echo "invoke-rc.d $*" >>log',
    "update-rc.d": 'echo "update-rc.d $*" >>log',
    "id": "echo 0",
}


@pytest.fixture
def install(tmp_path):
    """install(SHELL) is the status and what was logged, where SHELL stands for installing."""
    script = (TOP / "build-aux/install-packages").read_text()
    for path, stand_in in {
        "/run/systemd/system": "",
        "/usr/sbin/policy-rc.d": "policy-rc.d",
        "/var/lib/usetop-pending-services": "pending",
        "/etc/init.d": "init.d",
    }.items():
        assert path in script
        script = script.replace(path, str(tmp_path / stand_in))
    (tmp_path / "install-packages").write_text(script)
    (tmp_path / "init.d").mkdir()
    (tmp_path / "packages").write_text(
        f"check file:{tmp_path}/tool tool -\n"
        f"check file:{tmp_path}/db* db - db db-rotate.timer\n"
        "check command:sh present - present\n"
    )

    def run(installing, packages="tool db", finishes=True, **other_mocks):
        apt_get = f'case "$*" in *recommends" {packages}") {ASK_POLICY}; {installing} ;; esac'
        mocks = {**MOCKS, "apt-get": apt_get, **other_mocks}
        for name, body in mocks.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "log").write_text("")
        env = environment({"PATH": f"{tmp_path}:{SEARCH_PATH}"})
        command = ["sh", tmp_path / "install-packages", "check"]
        with open(tmp_path / "said", "w") as said:
            status = subprocess.run(command, env=env, cwd=tmp_path, stderr=said).returncode
        assert (tmp_path / "policy-rc.d").exists() == ("policy-rc.d" in mocks or not finishes)
        assert (tmp_path / "pending").exists() != finishes
        return status, (tmp_path / "log").read_text().splitlines()

    return run


def test_a_new_server_is_kept_off_and_an_old_one_left_alone(install):
    assert install("touch tool db") == (0, [HELD, *SWITCH_OFF])
    assert install("false") == (0, [])


@pytest.mark.parametrize(
    "file, text", [("units", "db.service"), ("units", "db-rotate.timer"), ("init.d/db", "")]
)
def test_a_package_is_left_out_if_its_service_is_the_users_own(install, tmp_path, file, text):
    (tmp_path / file).write_text(text)
    assert install("touch tool", packages="tool") == (0, [HELD])
    assert install("false") == (0, [])
    assert "Not installing db," in (tmp_path / "said").read_text()


def test_a_package_that_left_only_its_service_has_failed(install):
    assert install("touch tool init.d/db")[0] == 1


def test_a_failure_leaves_no_policy(install):
    assert install("false") == (1, [HELD])


@pytest.mark.parametrize("name", ["HUP", "TERM"])
def test_an_interruption_configures_the_server_before_switching_it_off(install, name):
    outcome = install(f"touch db unpacked; kill -{name} $PPID")
    assert outcome == (1, [HELD, HELD, CONFIGURED, *SWITCH_OFF])


@pytest.mark.parametrize("mocks", [{}, {"policy-rc.d": f"exit {FORBIDDEN}"}])
def test_the_next_run_finishes_for_one_that_was_killed(install, mocks):
    killed = "touch tool db unpacked; kill -KILL $PPID"
    assert install(killed, finishes=False, **mocks) == (KILLED, [HELD])
    assert install("false", **mocks) == (0, [HELD, CONFIGURED, *SWITCH_OFF])


def test_a_server_stays_pending_until_it_is_configured(install, tmp_path):
    install("touch tool db unpacked", finishes=False, dpkg="exit 1")
    assert "switch off: db db-rotate.timer" in (tmp_path / "said").read_text()
    assert install("false") == (0, [HELD, CONFIGURED, *SWITCH_OFF])


def test_a_service_that_the_user_made_since_a_killed_run_is_left_alone(install, tmp_path):
    install("touch tool; kill -KILL $PPID", finishes=False)
    (tmp_path / "units").write_text("db.service")
    assert install("false") == (0, [])


def test_an_unfinished_run_does_not_fail_a_user_who_needs_nothing(install):
    install("touch tool db; kill -KILL $PPID", finishes=False)
    assert install("false", finishes=False, id="echo 1000", sudo="exit 1") == (0, [])


@pytest.mark.parametrize(
    "question, answer",
    [
        ("other start 5", 0),
        ("other (start) 5", FORBIDDEN),
        ("--quiet other (restart) 5", FORBIDDEN),
        ("db start 5", FORBIDDEN),
        ("db.service start", FORBIDDEN),
    ],
)
def test_a_policy_left_behind_holds_back_only_what_is_pending_or_disabled(
    install, tmp_path, question, answer
):
    install("kill -KILL $PPID", finishes=False)
    command = [tmp_path / "policy-rc.d", *question.split()]
    assert subprocess.run(command, env=environment()).returncode == answer


def test_the_machines_own_policy_is_left_alone(install):
    outcome = install("touch tool db", **{"policy-rc.d": "exit 104"})
    assert outcome == (0, ["policy 104", *SWITCH_OFF])


def test_a_refusal_of_sudo_is_not_asked_again(install):
    assert install("true", id="echo 1000", sudo="echo asked >>log; exit 1") == (1, ["asked"])


@pytest.mark.parametrize(
    "manager, names", [("apt-get", "one second"), ("dnf", "one-devel two"), ("apk", "one-dev two")]
)
def test_a_name_that_does_not_exist_costs_no_other_package(install, tmp_path, manager, names):
    (tmp_path / "packages").write_text(
        f"check file:{tmp_path}/one.installed one one-devel apk:one-dev\n"
        f"check file:{tmp_path}/never absent absent\n"
        f"check file:{tmp_path}/*[do].installed absent|second|third two\n"
    )
    # Like the real ones, it installs all or nothing.
    mock = """for word; do case $word in absent | update) exit 1 ;; esac; done
    touch "${word%%-*}.installed"; echo "$word" >>log"""
    script = tmp_path / "install-packages"
    assert "in apk dnf apt-get;" in script.read_text()
    script.write_text(script.read_text().replace("in apk dnf apt-get;", f"in {manager};"))
    assert install("", **{manager: mock}) == (1, names.split())
    assert (tmp_path / "said").read_text().endswith("could not be installed: absent\n")


@pytest.mark.parametrize("pattern", ["lib3*/deep/file", "*file"])
def test_a_file_is_found_by_a_pattern(install, tmp_path, pattern):
    (tmp_path / "packages").write_text(f"check file:{tmp_path}/{pattern} tool -\n")
    assert install("mkdir -p lib3.1/deep; touch lib3.1/deep/file", packages="tool") == (0, [HELD])
