"""The recorder's systemd unit."""

import re
import shutil
import subprocess

import pytest

from support import users
from support.paths import TOP

UNIT = (TOP / "packaging/systemd/usetop-record.service.in").read_text()


def setting(name):
    return re.search(rf"^{name}=(.*)", UNIT, re.MULTILINE)[1]


@pytest.mark.needs_command("systemd-analyze")
def test_systemd_has_no_complaint(usetop, tmp_path):
    path = tmp_path / "usetop-record.service"
    path.write_text(UNIT.replace("@bindir@", str(usetop.binary.parent)))
    verify = subprocess.run(["systemd-analyze", "verify", "--man=no", path], capture_output=True)
    assert verify.returncode == 0
    assert path.name.encode() not in verify.stderr


@pytest.mark.needs_root
@pytest.mark.needs_command("systemd-sysusers")
def test_sysusers_creates_its_user_after_a_default_install(tmp_path):
    (tmp_path / "etc").mkdir()
    (folder := tmp_path / "usr/local/lib/sysusers.d").mkdir(parents=True)
    shutil.copy(TOP / "packaging/systemd/usetop.conf", folder)
    subprocess.run(["systemd-sysusers", f"--root={tmp_path}"], check=True, capture_output=True)
    assert (tmp_path / "etc/passwd").read_text().startswith(f"{setting('User')}:")


@pytest.mark.needs_root
@pytest.mark.needs_command("setpriv")
def test_its_capabilities_see_all_that_root_does(usetop, unprivileged_usetop, public_path):
    names = setting("AmbientCapabilities").lower().replace("cap_", "+").replace(" ", ",")
    as_service = ["setpriv", f"--reuid={users.NOBODY}", f"--regid={users.NOBODY}", "--clear-groups",
                  "--no-new-privs", f"--inh-caps={names}", f"--ambient-caps={names}"]
    if subprocess.run([*as_service, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs every capability of the unit")
    record = ["record", "-d", "0.1", "-n", "1"]
    subprocess.run([*as_service, unprivileged_usetop.binary, *record, public_path], check=True)
    usetop.run(*record, public_path / "root.rec")

    def advice(path):
        collectors = usetop.sample("--replay", path, "--tables", "collector")["collector"]
        return {row["name"]: row["advice"] for row in collectors}

    assert advice(public_path) == advice(public_path / "root.rec")
