"""Reading the settings file."""

import configparser

import pytest

from support.fake_server import populate

CLEAN = """\
[dashboard]
theme = light
interval = 0.5
hide_idle = yes
[cpu]
columns = pid, cpu_pct, name
sort = -res_bytes
[thresholds]
cpu_busy_pct = 50
memory_ample_bytes = 2G
"""


@pytest.fixture
def settings(usetop, tmp_path):
    """settings(text) gives the values in force, and the complaints."""

    def read(text, status=0):
        path = tmp_path / "usetop.ini"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        result = usetop.run("settings", "--settings", path, status=status)
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(result.stdout)
        values = {f"{name}.{key}": value for name in parser for key, value in parser[name].items()}
        return values, result.stderr.replace(f"usetop: {path}", "").splitlines()

    return read


def test_values(settings):
    defaults, _ = settings("")
    values, _ = settings(CLEAN)
    assert {key: value for key, value in values.items() if value != defaults[key]} == {
        "dashboard.theme": "light", "dashboard.interval": "0.5", "dashboard.hide_idle": "yes",
        "cpu.columns": "pid, cpu_pct, name", "cpu.sort": "-res_bytes",
        "thresholds.cpu_busy_pct": "50", "thresholds.memory_ample_bytes": "2G"}


@pytest.mark.parametrize("text", [
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.upper(),
    CLEAN.rstrip().replace(" ", "\xa0"),
    CLEAN.replace("\n", "  \n\n\t "),
    CLEAN.replace("\n", " # why\n; more\n"),
    CLEAN.replace("\n", ";why\n"),
    "#" + "long " * 100 + "\n" + CLEAN.replace(", name", "," + " " * 300 + "name"),
    CLEAN.replace(" = ", ":").replace("[cpu]", "[ CPU ]").replace("hide_idle", "Hide-Idle"),
    CLEAN.replace("light", '"light"').replace("pid, cpu_pct, name", "'PID %CPU NAME'"),
    CLEAN.replace("pid, cpu_pct, ", "pid,\n  cpu_pct, # busy\n  "),
    CLEAN.replace("0.5", "500ms").replace("= 50\n", "= 50 %\n").replace("2G", "2 GiB"),
    CLEAN.replace("0.5", "0,5").replace("yes", "On").replace("[dashboard]\n", ""),
], ids=range(13))
def test_as_people_type_it(settings, text):
    assert settings(text) == settings(CLEAN)


def test_its_own_output_reads_the_same(usetop, settings, tmp_path):
    values = settings(CLEAN)
    assert settings(usetop.text("settings", "--settings", tmp_path / "usetop.ini")) == values


def test_bad_lines_are_named_and_the_rest_applies(settings):
    bad = ("theme = purple\nwhat\n[cpu\nsort = pid\n[thresolds]\nhold_seconds = 9\n[thresholds]\n"
           "forks_per_s = 1,000\ncpu_bsy_pct = 3\ndrop_pct = 101\ntheme = dark\n[disk]\n"
           "columns = pid, nonsense\n")
    values, complaints = settings(bad + CLEAN, status=1)
    assert values == settings(CLEAN)[0]
    assert [line.split(":")[1] for line in complaints] == "1 2 3 5 8 9 10 11 13".split()
    assert "'cpu_busy_pct'" in complaints[5] and "[dashboard]" in complaints[7]


def test_files_that_cannot_be_read(usetop, tmp_path):
    (tmp_path / "wide").write_text(CLEAN, encoding="utf-16")
    (tmp_path / "huge").write_text("#\n" * 600_000)
    causes = {"wide": "UTF-8", "huge": "1 MiB", "none": "No such", "": "directory"}
    for name, cause in causes.items():
        assert cause in usetop.error("settings", "--settings", tmp_path / name)


@pytest.fixture
def home(tmp_path):
    """home(text) is an environment with that settings file."""

    def write(text):
        (tmp_path / "usetop").mkdir(exist_ok=True)
        (tmp_path / "usetop/usetop.ini").write_text(text)
        return {"XDG_CONFIG_HOME": tmp_path}

    return write


def test_display_settings_never_change_batch_mode(usetop, machine, home):
    arguments = ("-b", *populate(machine).sysroots())
    personal = home("theme = wrong\nscreen = disk\nthreads = yes\ntree = yes\nhide_idle = yes\n"
                    "[overview]\ncolumns = pid\nsort = name\n")
    result = usetop.run(*arguments, env=personal)
    assert (result.stdout, result.stderr) == (usetop.text(*arguments), "")


def test_thresholds_apply_to_check(usetop, machine, home):
    arguments = ("check", "--format", "json", *populate(machine).sysroots(samples=5))
    strict = home("[thresholds]\nmemory_available_pct = 99.9\n")
    for env, expected in ((None, False), (strict, True)):
        (report,) = usetop.json(*arguments, env=env, status=None)
        assert ("memory.low" in [finding["id"] for finding in report["finding"]]) == expected
