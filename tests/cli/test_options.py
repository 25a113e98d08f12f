"""The command line: help, version, and one line for each mistake."""

import re

import pytest


@pytest.mark.parametrize(
    "arguments, named, nearest",
    [
        (["--fromat", "json"], "--fromat", "--format"),
        (["--tabels=cpu"], "--tabels", "--tables"),
        (["-B"], "-B", "-b"),
        (["-format", "json"], "-format", "--format"),
        (["feilds"], "feilds", "fields"),
        (["help"], "help", "--help"),
        (["--format", "jsno"], "jsno", "json"),
        (["--screen", "net"], "net", "network"),
        (["--tables", "cpu,disks"], "disks", "disk"),
        (["--fields", "pid,cpu_pc"], "cpu_pc", "cpu_pct"),
        (["--tables", "disk", "--fields", "bussy_pct"], "bussy_pct", "busy_pct"),
        (["--fields", "dsk.name"], "dsk", "disk"),
        (["-o", "res_byte"], "res_byte", "res_bytes"),
        (["-o", "queue_length"], "queue_length", "disk.queue_length"),
        (["-o", "disk.queue_lenght"], "disk.queue_lenght", "disk.queue_length"),
        (["-u", "rooot"], "rooot", "root"),
        (["--task-reader", "bfp"], "bfp", "bpf"),
        (["fields", "memry"], "memry", "memory"),
        (["completions", "bsh"], "bsh", "bash"),
    ],
)
def test_a_wrong_name_gets_the_nearest_valid_one(usetop, arguments, named, nearest):
    assert usetop.error(*arguments).endswith(f"'{named}'; the nearest is '{nearest}'")


@pytest.mark.parametrize(
    "option, value",
    [("-d", value) for value in ("0", "-1", "nan", "inf", "1e999", "1.2.3", "", "1x", "9" * 400)]
    + [("-n", value) for value in ("0", "-1", "1.5", "5x", "", "18446744073709551617")]
    + [("-p", "abc"), ("-p", "0"), ("-p", "4294967297"), ("--top", "0"), ("-w", "0")],
)
def test_a_bad_number_is_named_with_its_option(usetop, option, value):
    assert usetop.error(option, value).startswith(f"usetop: {option}: '{value[:80]}' is not a")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["-d"], "-d needs an argument: SECS"),
        (["--all=yes"], "--all takes no argument"),
        (["-Z"], "unknown option '-Z'"),
        (["1", "2", "3"], "unexpected argument '3'"),
        (["-d", "1", "fields"], "the command comes before its options"),
        (["completions"], "SHELL is missing"),
        (["--tables", ","], "no table is given"),
        (["--format", "csv", "--tables", "cpu,disk"], "csv holds one table"),
        (["--sysroot", "absent"], "absent: No such file"),
        (["--sysroot", "/", "--delay-accounting"], "for the running machine"),
        (["--sysroot", "/", "-u", "daemon"], "give the user id"),
        (["--output", "absent/file"], "absent/file: No such file"),
    ],
)
def test_other_mistakes_name_their_cause(usetop, tmp_path, arguments, cause):
    assert cause in usetop.error(*arguments, cwd=tmp_path)


def test_an_error_repeats_no_control_characters(usetop):
    assert "'?[2Jcpu?x?'" in usetop.error("--tables", "\x1b[2Jcpu\nx\u202e")


def test_a_very_long_name_still_gets_a_short_answer(usetop):
    message = usetop.error("--fields", "x" * 100_000)
    assert "the nearest is" in message and len(message) < 200


@pytest.mark.parametrize("delay", ["0.05", "0,05", ".05", "50ms", " 0.05 s"])
def test_an_interval_is_taken_as_people_type_it(usetop, delay):
    assert 0.04 < usetop.sample("-d", delay, "--tables", "cpu")["interval_seconds"] < 0.9


def test_version(usetop):
    assert re.fullmatch(r"usetop \d+\.\d+\S*\n", usetop.text("--version"))


def test_every_command_has_help_that_fits_80_columns(usetop):
    overall = usetop.text("--help")
    listing = overall.split("Commands")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert "fields" in commands
    for page in [overall, *(usetop.text(command, "-h") for command in commands)]:
        assert page.startswith("Usage: usetop ")
        assert max(map(len, page.splitlines()[1:])) <= 80
        names = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", page, re.MULTILINE)
        letters = re.findall(r"^  (-\w),", page, re.MULTILINE)
        assert len(set(names + letters)) == len(names + letters) > 0
