"""The static program, copied into roots that hold nothing else or another system's C library."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import paths, probes
from support.processes import words
from support.usetop import Usetop
from support.waiting import wait_until

pytestmark = pytest.mark.needs_root

MOST_BYTES = 6 << 20
LOCAL_UID = 54320
REMOTE_UID = 54321  # as in directory.c
OLD_GLIBC = paths.TOP / "build/sysroots/glibc-2.28/x86_64-conda-linux-gnu/sysroot"
ENTER = """root=$1; shift
for folder in proc sys dev; do mount --rbind /$folder "$root/$folder" || exit; done
exec chroot "$root" /usetop "$@"
"""


class Rooted(Usetop):
    """usetop in a root of its own, which has the kernel's filesystems and what is put there."""

    def __init__(self, root):
        super().__init__(root / "usetop", privileged=True)
        self.root = root
        for folder in ("proc", "sys", "dev"):
            (root / folder).mkdir()
        shutil.copy(paths.usetop_binary(), self.binary)

    def command(self, *arguments):
        return words(["unshare", "--mount", "sh", "-c", ENTER, "sh", self.root, *arguments])

    def place(self, path):
        place = self.root / str(path).lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


@pytest.fixture
def rooted(tmp_path):
    return Rooted(tmp_path)


def test_it_is_small(usetop):
    assert usetop.binary.stat().st_size <= MOST_BYTES


def test_bpf_reads_the_tasks_in_an_empty_root(rooted):
    if not os.path.exists("/sys/kernel/btf/vmlinux"):
        pytest.skip("needs a kernel with BTF")
    sample = rooted.sample("--task-reader", "bpf", "-p", os.getpid(), "-d", 0.1)
    assert [(row["pid"], row["user"]) for row in sample["process"]] == [(os.getpid(), "0")]


def test_a_profile_names_functions_in_an_empty_root(usetop, rooted, processes, program):
    probes.require(usetop)
    target = processes.start(program("shares"), 60)
    assert probes.share(probes.result_of(rooted, "profile", "-p", target.pid, "-t", 1), "main") > 50


@pytest.mark.parametrize("name", ["tmux-256color", "xterm-256color", "xterm-kitty"])
def test_the_dashboard_has_utf8_and_colours_in_an_empty_root(rooted, terminal, processes, name):
    wide = rooted.place("漢字é")
    wide.symlink_to(shutil.which("sleep"))
    sleeper = processes.start(wide, 60)
    command = rooted.command("-p", sleeper.pid)
    dashboard = terminal(*command, env={"TERM": name, "LANG": "de_DE.UTF-8"})
    dashboard.wait_for(re.compile("·(.|\n)*漢字é"))
    assert any((cell.foreground or 0) >= 16 for line in dashboard.cells() for cell in line)
    dashboard.press("q")
    assert dashboard.wait_for_exit() == 0


def test_the_type_that_it_suggests_works_in_an_empty_root(rooted, terminal):
    script = '"$@"; read -r line'
    shell = terminal("sh", "-c", script, "sh", *rooted.command(), env={"TERM": "nonesuch"})
    advice = re.compile(r"try TERM=([\w-]+),")
    suggested = advice.search(shell.wait_for(advice))[1]
    terminal(*rooted.command(), env={"TERM": suggested}).wait_for("UTILIZATION")


def test_a_locale_that_needs_the_machines_libraries_is_not_loaded(usetop, machine, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-15", tmp_path / "de"], check=True)
    machine.add_process(50, "aé")
    assert "a??" in usetop.text("-b", *machine.sysroots(), env={"LOCPATH": tmp_path, "LANG": "de"})


def install_this_glibc(rooted):
    needs = subprocess.check_output(["ldd", "/usr/bin/getent"], text=True)
    libraries = [Path(path) for path in re.findall(r"(/\S+) \(", needs)]
    folder = next(path.parent for path in libraries if path.name == "libc.so.6")
    for path in ["/usr/bin/getent", *libraries, *folder.glob("libnss_compat.so.*")]:
        shutil.copy(path, rooted.place(path))
    return folder


def install_old_glibc(rooted):
    if not OLD_GLIBC.exists():
        pytest.skip("needs the sysroot that `tests/cross/libc.sh glibc-2.28` makes")
    shutil.copytree(OLD_GLIBC / "lib64", rooted.place("/lib64"), ignore=lambda _, names: [
        name for name in names if not re.match(r"ld-|libc\.so\.|libnss_.*\.so\.", name)])
    shutil.copy(OLD_GLIBC / "usr/bin/getent", rooted.place("/usr/bin/getent"))
    return Path("/lib64")


def install_musl(rooted):
    loader = next(Path("/lib").glob("ld-musl-*"), None) or pytest.skip("needs musl")
    shutil.copy(loader, rooted.place(loader))
    return loader.parent


def start_as(processes, uid):
    process = processes.start("setpriv", f"--reuid={uid}", "sleep", 60)
    wait_until(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "sleep\n", "its exec")
    return process


def prepare_users(rooted, sources):
    rooted.place("/etc/passwd").write_text(f"local:x:{LOCAL_UID}:1::/:/bin/sh\n+::::::\n")
    rooted.place("/etc/nsswitch.conf").write_text(f"passwd: {sources}\n")


@pytest.mark.parametrize("sources", ["compat", "sss files", "files systemd"])
@pytest.mark.parametrize("install", [install_this_glibc, install_old_glibc, install_musl])
def test_no_name_service_crashes_it(rooted, processes, install, sources):
    install(rooted)
    prepare_users(rooted, sources)
    local = start_as(processes, LOCAL_UID)
    start_as(processes, REMOTE_UID)
    assert local.pid in [row["pid"] for row in rooted.sample("-u", "local", "-d", 0.1)["process"]]
    assert "'local'" in rooted.error("-b", "-u", "locale")


@pytest.mark.parametrize("install", [install_this_glibc, install_old_glibc])
def test_users_of_files_and_of_a_directory_get_their_names(rooted, processes, terminal, install):
    module = rooted.place(install(rooted) / "libnss_sss.so.2")
    source = Path(__file__).with_name("directory.c")
    subprocess.run(["gcc", "-std=gnu2x", "-shared", "-fPIC", "-o", module, source], check=True)
    prepare_users(rooted, "files sss")
    local, remote = start_as(processes, LOCAL_UID), start_as(processes, REMOTE_UID)
    assert remote.pid in [row["pid"] for row in rooted.sample("-u", "remote", "-d", 0.1)["process"]]
    dashboard = terminal(*rooted.command("-p", f"{local.pid},{remote.pid}"))
    dashboard.wait_for(re.compile(rf"{local.pid} .* local "))
    dashboard.wait_for(re.compile(rf"{remote.pid} .* remote "))
