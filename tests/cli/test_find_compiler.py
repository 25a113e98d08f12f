"""Which compiler the build takes, among stand-ins that claim a version."""

import subprocess

import pytest

from support.paths import TOP, find_command
from support.processes import environment

pytestmark = pytest.mark.needs_command("gcc")


def gcc(version):
    return f"-D__GNUC__={version}"


def clang(version, posing_as=4):
    return f"-D__clang__ -D__clang_major__={version} {gcc(posing_as)}"


def write_compiler(path, macros):
    path.write_text(f'#!/bin/sh\nexec {find_command("gcc")} -U__GNUC__ {macros} "$@"\n')
    path.chmod(0o755)


@pytest.mark.parametrize("installed, chosen", [
    ({"gcc": gcc(16), "clang-22": clang(22)}, "gcc"),
    ({"gcc": gcc(17)}, "gcc"),
    ({"gcc": gcc(15), "gcc-16": gcc(16)}, "gcc-16"),
    ({"gcc": gcc(12), "clang": clang(14), "clang-22": clang(22)}, "clang-22"),
    ({"clang": clang(23)}, "clang"),
    ({"gcc": gcc(15), "clang": clang(21, posing_as=16)}, None),
    ({}, None),
])
def test_the_first_that_is_new_enough_is_chosen(tmp_path, installed, chosen):
    for name, macros in installed.items():
        write_compiler(tmp_path / name, macros)
    result = subprocess.run([TOP / "build-aux/find-compiler"], env={"PATH": tmp_path},
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout) == ((0, f"{chosen}\n") if chosen else (1, ""))


def test_configure_refuses_an_old_compiler_that_was_asked_for(tmp_path):
    old = tmp_path / "old-gcc"
    write_compiler(old, gcc(15))
    # A source folder that was configured in place would be refused first.
    sources = tmp_path / "sources"
    sources.mkdir()
    for name in ("configure", "build-aux"):
        (sources / name).symlink_to(TOP / name)
    result = subprocess.run([sources / "configure", f"CC={old}"], cwd=tmp_path, env=environment(),
                            capture_output=True, text=True)
    assert result.returncode == 1
    assert f"needs GCC 16 or Clang 22, or a later one, but {old} is" in result.stderr
