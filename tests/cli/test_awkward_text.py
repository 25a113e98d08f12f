"""Names and commands that come from outside stay text in every format."""

import csv
import io
import subprocess
import unicodedata

import pytest

HOSTILE = "a\x1b[2J\x9b31m\u202e\x07\r\x7fz"


def with_command(machine, command):
    machine.add_process(50, "odd", command=[command])
    return ["-p", 50, *machine.sysroots()]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def columns_of(text):
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.combining(each) > 0 for each in text)


@pytest.mark.parametrize("output_format", ["text", "json", "csv"])
def test_no_format_passes_a_control_to_the_terminal(usetop, machine, output_format):
    machine.files["proc/sys/kernel/hostname"] = HOSTILE + "\n"
    text = usetop.text("-c", "--format", output_format, *with_command(machine, HOSTILE))
    assert "[2J" in text
    assert {each for each in text if unicodedata.category(each) in ("Cc", "Cf")} == {"\n"}


def test_a_newline_in_a_name_starts_no_line_of_text(usetop, machine):
    machine.add_process(50, "a) R 1\n(b")
    text = usetop.text("-p", 50, "--fields", "name,pid,state", *machine.sysroots())
    assert "\na) R 1?(b   50  S\n" in text


@pytest.mark.parametrize("lang", ["C.UTF-8", "C"])
@pytest.mark.parametrize("command", [HOSTILE, 'say "a\\b", then\tc', "数据库 é 🙂", "a\u2028b"])
def test_json_keeps_valid_text_exactly(usetop, machine, command, lang):
    sample = usetop.sample(*with_command(machine, command), env={"LANG": lang})
    assert sample["process"][0]["command"] == command


@pytest.mark.parametrize(
    "invalid", [b"\xff", b"\x80", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe6\x95"]
)
def test_invalid_utf8_is_replaced_and_nothing_else(usetop, machine, invalid):
    raw = b"a" + invalid + b'"b' + invalid
    arguments = with_command(machine, raw.decode("utf-8", "surrogateescape"))
    replaced = "\ufffd" * len(invalid)
    expected = f'a{replaced}"b{replaced}'
    assert usetop.sample(*arguments)["process"][0]["command"] == expected
    assert csv_rows(usetop.text("--format", "csv", *arguments))[0]["command"] == expected
    assert '?"b?' in usetop.text("-c", *arguments)


@pytest.mark.parametrize("name", ['a,"b"\\', "a\nb", "a;b", "数据库"])
def test_csv_keeps_text_in_one_cell(usetop, machine, name):
    machine.add_process(50, name)
    (row,) = csv_rows(usetop.text("--format", "csv", "-p", 50, *machine.sysroots()))
    assert row["name"] == name and None not in row


@pytest.mark.parametrize("name", ["=1+1", "+1", "-bash", "@SUM(A1,A2)", "\t=1", " =1"])
def test_a_spreadsheet_runs_no_name(usetop, machine, name):
    machine.add_process(50, name).main.nice = -5
    (row,) = csv_rows(usetop.text("--format", "csv", "-p", 50, *machine.sysroots()))
    assert (row["name"], row["nice"]) == ("'" + name, "-5")


@pytest.mark.parametrize("lang", ["C.UTF-8", "C"])
@pytest.mark.parametrize("width", [12, 13, 80])
def test_columns_line_up_after_wide_and_combining_characters(usetop, machine, lang, width):
    for pid, name in enumerate(["数据库服务", "e\u0301te\u0301", "plain"], start=101):
        machine.add_process(pid, name)
    text = usetop.text("--fields", "name,pid", "-w", width, *machine.sysroots(), env={"LANG": lang})
    lines = text.split("\n\n")[1].splitlines()
    assert len(lines) == 5 and len({columns_of(line) for line in lines}) == 1
    assert ("数据库" in text) == (lang != "C")
    assert columns_of(lines[0]) <= width


@pytest.mark.needs_command("localedef")
@pytest.mark.needs_path("/usr/share/i18n/locales/de_DE")
def test_a_decimal_comma_locale_changes_nothing(usetop, machine, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=german) == b"1,0"
    machine.add_process(50, "half").main.use_cpu(user_pct=12.5)
    roots = machine.sysroots(seconds=2)
    for output_format in ("json", "csv", "text"):
        assert "12.5" in usetop.text("--format", output_format, *roots, env=german)
    for output_format in ("sar", "openmetrics", "html"):
        arguments = ("-b", "--format", output_format, *roots)
        assert usetop.text(*arguments, env=german) == usetop.text(*arguments, env={"LANG": "C"})


@pytest.mark.parametrize("width", [1, 20, 80])
def test_a_seven_digit_pid_is_never_cut(usetop, machine, width):
    machine.add_process(4194303, "last").main.use_cpu(user_pct=50)
    assert "\n4194303   50.0" in usetop.text(
        "--fields", "pid,cpu_pct,name", "-w", width, *machine.sysroots()
    )


def test_a_huge_command_is_cut_only_at_an_edge(usetop, machine):
    arguments = ["--fields", "pid,command", *with_command(machine, "x" * (1 << 20))]
    assert " 50  " + "x" * 74 + "+\n" in usetop.text("-w", 80, *arguments)
    assert 4000 < usetop.text(*arguments).count("x") < 5000


def test_a_pipe_gets_every_text_whole(usetop, machine):
    machine.add_process(50, "kworker/u16:3-events_unbound", command=["y" * 300])
    assert "kworker/u16:3-events_unbound  " + "y" * 300 in usetop.text("-Hc", *machine.sysroots())
