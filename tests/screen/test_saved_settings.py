"""The dashboard reads its settings, and writes them on request."""

import re

import pytest

from support.fake_server import populate


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config/usetop/usetop.ini"


@pytest.fixture
def start(terminal, usetop, machine, path):
    sysroots = populate(machine).sysroots()

    def open_dashboard(*options):
        command = usetop.command(*sysroots, *options)
        dashboard = terminal(*command, env={"XDG_CONFIG_HOME": path.parent.parent})
        dashboard.wait_for("hoarder")
        return dashboard

    return open_dashboard


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def save(dashboard, *keys):
    dashboard.press(*keys, "W")
    dashboard.wait_for("Settings saved")


def test_it_writes_only_on_request(start, path):
    dashboard = start()
    dashboard.press("M", "z", "q")
    dashboard.wait_for_exit()
    assert not path.parent.parent.exists()
    save(start(), "M", "z", "c", "d", "2.5", "Enter")
    assert path.read_text() == ("[dashboard]\ntheme = dark\ninterval = 2.5\ncommand_line = no\n\n"
                                "[overview]\nsort = res_bytes\n")
    start().wait_for(re.compile("NAME .*RES▼"))


def test_saving_keeps_what_check_is_told(start, path):
    alerts = "[check]\nignore = fs.full,\n  fs.*:/mnt\nwarning = nice > 1\nwarning = nice < 0\n"
    write(path, alerts)
    save(start(), "z")
    assert path.read_text() == alerts + "\n[dashboard]\ntheme = dark\n"


def test_columns_apply_and_the_command_line_wins(start, path):
    write(path, "screen = memory\n[cpu]\ncolumns = name, ppid, pid\nsort = ppid\n")
    start().wait_for("available")
    start("--screen", "cpu", "-o", "pid").wait_for(re.compile(r"COMMAND +PPID +PID▲"))


def test_saving_keeps_the_rest_and_the_link(start, path, tmp_path):
    text = ("\ufeff# 設定\r\n[Dashboard]\r\n  Theme = light ; mine\r\nfuture = 1\r\n"
            "[later]\r\nx\r\n[overview]\r\ncolumns = pid,\r\n  name")
    real = tmp_path / "dotfiles/usetop.ini"
    write(real, text)
    real.chmod(0o640)
    path.parent.mkdir(parents=True)
    path.symlink_to("../../dotfiles/usetop.ini")
    save(start(), "z", "N")
    expected = text.replace("light", "colour-blind") + "\r\nsort = pid\r\n"
    assert real.read_bytes().decode() == expected
    assert path.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert list(real.parent.iterdir()) == [real]


def test_a_bad_line_is_named(start, path):
    write(path, "\ninterval = soon\ncommand_line = yes\n")
    dashboard = start()
    dashboard.wait_for("COMMAND")
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0
    dashboard.wait_until(lambda text: "usetop.ini:2: interval" in text.replace("\n", ""))


def test_a_file_that_is_not_understood_is_not_replaced(start, path):
    write(path, "t\0h\0")
    dashboard = start()
    dashboard.press("W")
    dashboard.wait_for("Not saved")
    assert path.read_bytes() == b"t\0h\0"
