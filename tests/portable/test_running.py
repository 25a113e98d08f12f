"""Each main job once, on the running kernel, for a build with another C library or other libraries.

What is asserted holds however busy the machine is.
"""

import os
import pwd
import re
import shutil

from support import probes


def test_batch_mode_finds_a_process_and_its_user(usetop):
    user = pwd.getpwuid(os.geteuid()).pw_name
    sample = usetop.sample("-p", os.getpid(), "-u", user, "-d", 0.1)
    assert [row["pid"] for row in sample["process"]] == [os.getpid()]
    assert len(sample["cpu"]) == os.cpu_count()


def test_check_reports_on_the_machine(usetop):
    result = usetop.run("check", "-t", 1, status=None)
    assert result.returncode in (0, 1, 2)
    assert re.search(r"memory +free .* available \d", result.stdout)


def test_a_folder_of_recordings_replays(usetop, tmp_path):
    usetop.run("record", "-n", 3, "-d", 0.1, tmp_path)
    assert len(usetop.samples("--replay", tmp_path)) == 3


def test_bytes_beyond_ascii_are_replaced_in_the_c_locale(usetop, machine):
    machine.add_process(50, "aé")
    assert "a??" in usetop.text("-b", *machine.sysroots(), env={"LANG": "C"})


def test_the_dashboard_draws_wide_characters(usetop, terminal, processes, tmp_path):
    (tmp_path / "漢字é").symlink_to(shutil.which("sleep"))
    sleeper = processes.start(tmp_path / "漢字é", 60)
    dashboard = terminal(*usetop.command("-p", sleeper.pid))
    dashboard.wait_for(re.compile("UTILIZATION(.|\n)*漢字é"))
    dashboard.press("2")
    dashboard.wait_for("BUSY%")
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0


def test_a_profile_unwinds_a_stack(usetop, program):
    result = probes.result_of(probes.require(usetop), "profile", "--", program("shares"), 0.5)
    assert probes.share(result, "sixty") > 0 and probes.share(result, "main") > 50
