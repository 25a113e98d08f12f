"""Wherever a name comes from, it stays text in every format."""

import csv
import html
import io
import re
import unicodedata

import pytest

from support import metrics, strict_json
from support.fake_machine import FakeMachine
from support.hostile import AS_DATA, ON_A_TERMINAL, hostile_sysroots

# The names that each table has.
TABLES = {
    "system": "host", "process": "task command cgroup", "thread": "task", "disk": "volume",
    "net": "net", "irq": "irq", "cgroup": "cgroup", "filesystem": "mount device",
    "kernel_message": "message", "sensor": "sensor", "finding": "task mount cgroup net",
    "step": "message task net",
}
SCREENS = {
    "overview": "host task", "cpu": "task", "memory": "task", "disk": "volume mount",
    "network": "net", "60s": "message", "irq": "irq", "threads": "task", "cgroups": "cgroup",
}
IN_A_CHECK = "task mount device cgroup net message"
REPLACED = re.sub("[\x1b\x9b\u202e]", "\ufffd", AS_DATA)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return hostile_sysroots(FakeMachine(tmp_path_factory.mktemp("roots")))


def assert_no_controls(output):
    assert {each for each in output if unicodedata.category(each) in ("Cc", "Cf")} <= {"\n"}


def assert_names(text, places, tail):
    assert [place for place in places.split() if f"={place}{tail}" not in text] == []


def assert_plain(output, places):
    assert_no_controls(output)
    assert_names(output, places, ON_A_TERMINAL)


def strings_in(value):
    if isinstance(value, (dict, list)):
        return "\n".join(map(strings_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def assert_json(output, places):
    assert_no_controls(output)
    assert_names(strings_in(strict_json.parse_lines(output)), places, AS_DATA)


def assert_csv(output, places):
    assert_no_controls(output)
    lines = list(csv.reader(io.StringIO(output, newline=""), strict=True))
    assert len({len(line) for line in lines}) == 1
    assert not [cell for line in lines for cell in line if cell.startswith("=")]
    assert_names(strings_in(lines), places, REPLACED)


def assert_html(output, places):
    assert "<i>" not in output
    assert_plain(html.unescape(output), places)


CHECKS = {"text": assert_plain, "sar": assert_plain, "json": assert_json, "csv": assert_csv,
          "html": assert_html}


@pytest.mark.parametrize("output_format", ["text", "sar", "json", "csv"])
def test_every_table(usetop, roots, output_format):
    for table, places in TABLES.items():
        fields = ("--fields", "name,command,cgroup") if table == "process" else ()
        output = usetop.text("-b", "--format", output_format, "--tables", table, *fields, *roots)
        CHECKS[output_format](output, places)


def test_every_screen_as_text(usetop, roots):
    for screen, places in SCREENS.items():
        assert_plain(usetop.text("-b", "--screen", screen, *roots), places)


def test_openmetrics(usetop, roots):
    output = usetop.text("-b", "--format", "openmetrics", "--tables", ",".join(TABLES), *roots)
    assert_no_controls(output)
    series = "\n".join(metrics.parse(output.split("# EOF\n")[-2]))
    places = "host task volume net irq cgroup mount device message sensor"
    assert_names(re.sub(r"\\(.)", r"\1", series), places, REPLACED)


def test_a_page(usetop, roots):
    assert_html(usetop.text("-b", "--format", "html", *roots), "host task mount device cgroup net")


@pytest.mark.parametrize("output_format", ["text", "json", "csv", "html"])
def test_a_check(usetop, roots, output_format):
    places = IN_A_CHECK.replace("message", "") if output_format == "csv" else IN_A_CHECK
    CHECKS[output_format](usetop.text("check", "--format", output_format, *roots, status=2), places)


def test_sar_s_titles_end_where_they_should(usetop, roots):
    """The allocator fills new memory, so that reading any of it shows."""
    output = usetop.text("-b", "--format", "sar", "--tables", "finding", *roots,
                         env={"MALLOC_PERTURB_": 1})
    assert set(re.findall(r"^TIME .* (\S+)$", output, re.M)) == {"SUMMARY"}
