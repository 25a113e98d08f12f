"""What is written from the declarations: the field list, the manual and the completions."""

import shlex
import subprocess

import pytest

from support.paths import TOP

MANUAL = TOP / "man/usetop.1"


def test_fields_gives_unit_meaning_and_source(usetop):
    fields = usetop.json("fields", "--format", "json")
    assert all(each["unit"] and each["meaning"] and each["source"] for each in fields)
    (busy,) = [each for each in fields if (each["table"], each["name"]) == ("cpu", "busy_pct")]
    assert (busy["unit"], busy["source"], busy["role"]) == ("percent", "/proc/stat", "utilization")
    lines = [line for line in usetop.text("fields").splitlines() if line.startswith("  ")]
    assert [line.split()[0] for line in lines] == [each["name"] for each in fields]


def test_fields_of_chosen_tables(usetop):
    fields = usetop.json("fields", "--format=json", "disk,net", "cpu")
    assert {each["table"] for each in fields} == {"cpu", "disk", "net"}


def test_the_manual_is_current(usetop):
    is_current = usetop.text("manual", MANUAL) == MANUAL.read_text()
    assert is_current, "run `make -C build manual`"


@pytest.mark.needs_command("groff")
def test_the_manual_is_valid_roff(usetop):
    page = usetop.text("manual", MANUAL)
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    result = subprocess.run(command, input=page, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert "--sysroot DIR" in result.stdout and "read_await_seconds" in result.stdout


@pytest.mark.needs_command("mandoc")
def test_mandoc_has_no_remark_on_the_manual(usetop):
    page = usetop.text("manual", MANUAL)
    result = subprocess.run(["mandoc", "-Tlint"], input=page, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.needs_command("bash")
@pytest.mark.parametrize(
    "words, offered",
    [
        (["fie"], ["fields"]),
        (["--sysr"], ["--sysroot"]),
        (["-b", "--screen", "me"], ["memory"]),
        (["--format", "=", "js"], ["json"]),
        (["--tables", "cpu,dis"], ["cpu,disk"]),
        (["--fields", "pid,disk.queue"], ["pid,disk.queue_length"]),
        (["-o", "-virt"], ["-virt_bytes"]),
        (["-u", "roo"], ["root"]),
        (["fields", "mem"], ["memory"]),
        (["fields", "--s"], []),
        (["completions", ""], ["bash", "zsh"]),
    ],
)
def test_bash_completes(usetop, words, offered):
    script = f"""{usetop.text("completions", "bash")}
        COMP_WORDS=(usetop {shlex.join(words)}) COMP_CWORD={len(words)}
        _usetop
        echo "${{COMPREPLY[@]}}"
    """
    result = subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True)
    assert (result.stdout.split(), result.stderr) == (offered, "")


@pytest.mark.needs_command("zsh")
def test_zsh_completes_through_the_installed_file(usetop, terminal, tmp_path):
    (tmp_path / "_usetop").write_text((TOP / "packaging/completions/zsh/_usetop").read_text())
    (tmp_path / ".zshrc").write_text(
        f"path=({usetop.binary.parent} $path) fpath=({tmp_path} $fpath) PS1='ready '\n"
        "bindkey -e; autoload compinit; compinit -u -D\n"
    )
    shell = terminal("zsh", "-d", env={"ZDOTDIR": tmp_path})
    shell.wait_for("ready")
    for typed, completed in [
        ("--screen me", "--screen memory"),
        ("--tables cpu,dis", "--tables cpu,disk"),
        ("-o virt", "-o virt_bytes"),
        ("fie", "fields"),
        ("fields mem", "fields memory"),
    ]:
        shell.press("C-u")
        shell.type(f"usetop {typed}")
        shell.press("Tab")
        shell.wait_for(f"ready usetop {completed}")
