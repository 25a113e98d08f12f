"""The fixtures and markers of every suite."""

import contextlib
import os
import signal
import tempfile
from pathlib import Path

import pytest

from support import paths, users
from support.fake_machine import FakeMachine
from support.hanging_mount import HangingMount
from support.processes import Processes
from support.terminal import Terminal
from support.usetop import Usetop

pytest.register_assert_rewrite("support.interpreters")


def pytest_configure():
    os.umask(0o022)  # What the tests write, nobody has to be able to read.
    # Under nohup or a script's &, these are ignored, and would be by all that the tests start.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_root") and not users.is_root():
        pytest.skip("needs root")
    for marker, exists in (("needs_command", paths.find_command), ("needs_path", os.path.exists)):
        for name in (name for mark in item.iter_markers(marker) for name in mark.args):
            if not exists(name):
                pytest.skip(f"needs {name}")


@contextlib.contextmanager
def _public_folder(parent=None):
    with tempfile.TemporaryDirectory(prefix="usetop-test-", dir=parent) as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def public_programs():
    with _public_folder() as folder:
        yield folder


@pytest.fixture
def public_path():
    """Like tmp_path, but nobody can read and write it too."""
    with _public_folder() as folder:
        if users.is_root():
            os.chown(folder, users.NOBODY, users.NOBODY)
        yield folder


@pytest.fixture(scope="session")
def usetop():
    """usetop, as whoever runs the tests."""
    return Usetop(paths.usetop_binary(), privileged=users.is_root())


@pytest.fixture(scope="session")
def unprivileged_usetop(public_programs):
    """usetop as nobody, or as the ordinary user who runs the tests."""
    return Usetop(users.public_copy(paths.usetop_binary(), public_programs), privileged=False)


@pytest.fixture(params=[pytest.param("root", marks=pytest.mark.needs_root), "unprivileged"])
def each_usetop(request):
    """Runs the test once as root and once without privileges."""
    return request.getfixturevalue("usetop" if request.param == "root" else "unprivileged_usetop")


@pytest.fixture(scope="session")
def program(public_programs):
    """program("NAME") is the path of tests/programs/NAME, which any user can run."""
    return lambda name: users.public_copy(paths.load_program(name), public_programs)


@pytest.fixture
def processes():
    """processes.start(*command) starts a process that ends with the test."""
    with Processes() as started:
        yield started


@pytest.fixture
def terminal():
    """terminal(*command, columns=80, rows=24, env={}) opens a Terminal that ends with the test."""
    if not paths.find_command("tmux"):
        pytest.skip("needs tmux")
    with contextlib.ExitStack() as opened:
        yield lambda *command, **options: opened.enter_context(Terminal(*command, **options))


@pytest.fixture
def make_machine():
    """make_machine(cpu_count=64) is a new FakeMachine."""
    with contextlib.ExitStack() as folders:
        yield lambda **options: FakeMachine(
            folders.enter_context(_public_folder(paths.find_roomy_tmpfs())), **options
        )


@pytest.fixture
def machine(make_machine):
    """A FakeMachine with two CPUs."""
    return make_machine()


@pytest.fixture(scope="session")
def captures():
    """The folder of /proc and /sys trees from real machines."""
    return paths.find_captures() or pytest.skip("needs captured trees: set USETOP_CAPTURES")


@pytest.fixture
def hanging_mount(processes, tmp_path):
    """A HangingMount of the folder tmp_path/served. It is aborted before the processes end."""
    if os.geteuid() != 0 or not os.path.exists("/dev/fuse"):
        pytest.skip("needs root and FUSE")
    (tmp_path / "served").mkdir()
    mount = HangingMount(processes, tmp_path / "served", tmp_path / "mount")
    yield mount
    mount.abort()
