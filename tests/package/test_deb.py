"""The Debian package that `./build.sh deb` has built."""

import re

import pytest

from support.installed import expected_modes, modes_of_files, output_of
from support.paths import BUILD


@pytest.fixture(scope="module")
def package():
    (path,) = BUILD.glob("deb/usetop_*.deb")
    return path


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    output_of("dpkg-deb", "--extract", package, folder)
    return folder


def test_lintian_has_no_error_or_warning():
    (changes,) = BUILD.glob("deb/usetop_*.changes")
    output_of("lintian", "--allow-root", "--fail-on", "error,warning", changes)


def test_it_holds_exactly_these_files(root):
    expected = expected_modes(
        "lib/systemd/system/usetop-record.service", "share/man/man1/usetop.1.gz",
        "share/zsh/vendor-completions/_usetop", "share/doc/usetop/copyright",
        "share/doc/usetop/changelog.gz")
    found = {name.removeprefix("usr/"): mode for name, mode in modes_of_files(root).items()}
    assert found == expected


def test_its_version_is_the_programs(package, root):
    version = output_of("dpkg-deb", "--field", package, "Version").strip()
    assert output_of(root / "usr/bin/usetop", "--version").split()[:2] == ["usetop", version]


def test_it_needs_libraries_only_and_has_the_optional_ones(package):
    depends = output_of("dpkg-deb", "--field", package, "Depends").split(", ")
    assert all(name.startswith("lib") for name in depends)
    assert all(any(name.startswith(wanted) for name in depends) for wanted in ("libbpf", "libdw"))


@pytest.mark.parametrize("pattern", [
    pytest.param(r"\(FLAGS_1\).* PIE", id="position-independent"),
    pytest.param(r"GNU_RELRO", id="read-only relocations"),
    pytest.param(r"\(FLAGS_1\).* NOW", id="bound at once"),
    pytest.param(r"GNU_STACK.* RW ", id="no executable stack"),
    pytest.param(r"__stack_chk_fail", id="stack protector"),
    pytest.param(r"__v?snprintf_chk", id="fortified"),
])
def test_the_program_is_hardened(root, pattern):
    headers = output_of("readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms",
                        root / "usr/bin/usetop")
    assert re.search(pattern, headers)
