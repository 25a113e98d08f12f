"""Every version of Python and Ruby that usetop knows, and some that it does not, from conda-forge.
"""

import subprocess

import pytest

from support import interpreters, probes
from support.conda import installed
from support.interpreters import FIXTURES, Interpreter

PYTHONS = [f"python=3.{minor}" for minor in range(9, 15)]
RUBIES = [f"ruby=3.{minor}" for minor in range(1, 5)]


def interpreter_of(package, *options):
    name = "ruby" if package.startswith("ruby") else "python"
    return Interpreter(installed(package) / "bin" / name, *options)


class TestKnownVersions(interpreters.Checks):
    @pytest.fixture(params=PYTHONS + RUBIES)
    def interpreter(self, request):
        return interpreter_of(request.param)


@pytest.mark.parametrize("package", PYTHONS)
def test_offsets_of_python(package, tmp_path):
    include = installed(package) / "include" / package.replace("=", "")
    interpreters.assert_python_offsets(tmp_path, include)


@pytest.mark.parametrize("package", RUBIES)
def test_offsets_of_ruby(package, tmp_path):
    prefix = installed(package)
    header = next(prefix.glob("include/*/*/rb_mjit_min_header-*.h"), tmp_path / "structs.h")
    if not header.exists():
        command = [prefix / "bin/ruby", "--rjit-disable", FIXTURES / "ruby_offsets.rb"]
        header.write_bytes(subprocess.check_output(command))
    flags = [f'-DRUBY_HEADER="{header}"', f"-DMINOR={package[-1]}"]
    assert interpreters.compile_and_run(tmp_path, "ruby_offsets.c", *flags) == "checked\n"


@pytest.mark.parametrize("package, named", [
    ("python=3.8", "Python 3.8 or older"),
    ("python=3.15", "Python 3.15"),
    ("python-freethreading=3.14", "Free-threaded Python 3.14"),
    ("ruby=4.0", "Ruby 4.0"),
])
def test_unknown_versions(usetop, package, named):
    interpreters.assert_native_frames_and_a_note(probes.require(usetop), interpreter_of(package),
                                                 named)


def test_stripped_ruby_with_its_compiler(usetop, tmp_path):
    """Nothing then says where the VM is, and no native frame leads out of the generated code."""
    probes.require_bpf(probes.require(usetop))
    library = installed("ruby=3.4") / "lib/libruby.so.3.4"
    probes.run_tool("strip", "-o", tmp_path / library.name, library)
    ruby = interpreter_of("ruby=3.4", "--yjit", "--yjit-call-threshold=1")
    preloaded = ["env", f"LD_PRELOAD={tmp_path / library.name}", *ruby.scene("shares", 1)]
    result = probes.result_of(usetop, "profile", "-F", 4999, "--", *preloaded)
    interpreters.assert_known_shares(result, ruby)
    assert result["profile"]["cut_stacks"] < result["profile"]["samples"] / 20
