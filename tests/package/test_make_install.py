"""`make install` and `make uninstall`, with DESTDIR."""

import pytest

from support.installed import expected_modes, modes_of_files, output_of
from support.paths import BUILD

UNIT = "lib/systemd/system/usetop-record.service"


def make(target, destination):
    output_of("make", "-C", BUILD, target, f"DESTDIR={destination}", "prefix=/opt/tools",
              umask=0o077)


@pytest.fixture
def destination(tmp_path):
    make("install", tmp_path / "a stage")
    return tmp_path / "a stage"


def test_it_installs_exactly_these_files(destination):
    expected = expected_modes(UNIT, "share/man/man1/usetop.1", "share/zsh/site-functions/_usetop")
    assert modes_of_files(destination) == {f"opt/tools/{name}": expected[name] for name in expected}


def test_the_unit_names_the_program_without_destdir(destination):
    unit = (destination / "opt/tools" / UNIT).read_text()
    assert "\nExecStart=/opt/tools/bin/usetop record" in unit


def test_uninstalling_leaves_only_shared_folders(destination):
    for _ in range(2):
        make("uninstall", destination)
        assert modes_of_files(destination) == {}
        assert list(destination.rglob("*usetop*")) == []


def test_uninstalling_spares_a_file_of_the_user(destination):
    notes = "opt/tools/share/doc/usetop/examples/mine.yml"
    (destination / notes).touch()
    make("uninstall", destination)
    assert list(modes_of_files(destination)) == [notes]
