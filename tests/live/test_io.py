"""The io table, for known loads on loop devices of our own."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from pytest import approx

from faults.lab import Lab
from support.cgroups import joining
from support.charges import MIB, charged, seconds_in_syncs
from support.processes import read_line
from support.samples import only_row, rows
from support.waiting import wait_until
from support.watch import Watch

pytestmark = pytest.mark.needs_root

MAP_AND_DIRTY = """
import mmap, sys
with open(sys.argv[1], "w+b") as file:
    file.truncate(2 << 20)
    mmap.mmap(file.fileno(), 0).write(b"x" * (2 << 20))
"""
# The parent takes three pages of every four, and its child the other.
TAKE_TURNS = """
import os, sys
file = os.open(sys.argv[1], os.O_CREAT | os.O_WRONLY)
child = os.fork()
for page in range(1024):
    if (page % 4 == 3) == (child == 0):
        os.pwrite(file, bytes(4096), page * 4096)
if child:
    os.wait()
"""
MANY_FILES = """
import sys
for number in range(6000):
    with open(f"{sys.argv[1]}/{number}", "wb") as file:
        file.write(b"x")
"""


class Bench:
    """Runs commands in a lab while usetop watches."""

    def __init__(self, lab, processes, usetop):
        self.lab = lab
        self._processes = processes
        self._usetop = usetop
        self._watch = None

    def watch(self, *wrapper):
        command = self.lab.here.command(*wrapper, *self._usetop.command("--tables", "io"))
        self._watch = Watch(self._processes, command, seconds=0.1)

    def watcher_pid(self):
        return self._watch.process.pid

    def start(self, *command):
        return self._processes.start(*self.lab.here.command(*command))

    def run(self, *command):
        """Its pid, once it has ended."""
        process = self.start(*command)
        process.communicate()
        assert process.returncode == 0, command
        return process.pid

    def write(self, path, mib, *flags):
        return self.run(*dd("if=/dev/zero", f"of={path}", f"count={mib * 16}", *flags))

    def samples(self):
        self._watch.catch_up()
        return self._watch.seen

    def disk_of(self, mount):
        return Path(self.lab.here.run("findmnt", "-no", "SOURCE", mount)).name

    def uncached_file(self, path, mib):
        self.write(path, mib, "conv=fsync")
        self.run(*dd(f"if={path}", "iflag=nocache", "count=0"))
        return path


def dd(*operands):
    return "dd", "status=none", "bs=64k", *operands


@pytest.fixture(scope="module")
def tracing(usetop):
    sample = usetop.sample("-d", 0.01, "--tables", "io,collector")
    collector = only_row(sample, "collector", name="io")
    if collector["state"] in ("unavailable", "not permitted"):
        pytest.skip(collector["reason"])


@pytest.fixture
def bench(tracing, tmp_path, processes, usetop):
    with Lab(tmp_path, None) as lab:
        yield Bench(lab, processes, usetop)


def overlay_on(lab, mount):
    folders = {name: mount / name for name in ("lower", "upper", "work")}
    lab.here.run("mkdir", *folders.values())
    options = ",".join(f"{name}dir={path}" for name, path in folders.items())
    return lab.mount("-t", "overlay", "-o", options, "overlay")


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs", "overlay"])
def test_each_kind_of_io_goes_to_its_process_and_file(bench, kind):
    mount = bench.lab.filesystem("ext4" if kind == "overlay" else kind)
    disk = bench.disk_of(mount)
    top = overlay_on(bench.lab, mount) if kind == "overlay" else mount
    old = [bench.uncached_file(top / f"old{number}", 8) for number in range(2)]
    bench.watch()
    writers = {
        "buffered": (bench.write(top / "buffered", 3), 3),
        "direct": (bench.write(top / "direct", 1, "oflag=direct"), 1),
        "mapped": (bench.run(sys.executable, "-Sc", MAP_AND_DIRTY, top / "mapped"), 2),
    }
    readers = [bench.run(*dd(f"if={file}", "of=/dev/null", *flags))
               for file, flags in zip(old, (["iflag=direct"], []))]
    syncer = bench.run("sync", "-f", top)
    samples = bench.samples()
    for name, (pid, mib) in writers.items():
        of_file = {"disk": disk, "file": str(top / name)}
        assert charged(samples, "write_bytes", pid=pid, **of_file) == mib * MIB, name
        assert charged(samples, "write_bytes", **of_file) == mib * MIB, name
    for pid, file in zip(readers, old):
        # btrfs reads a little twice when a direct read finds its buffer unmapped.
        assert charged(samples, "read_bytes", pid=pid, disk=disk, file=str(file)) == \
            approx(8 * MIB, rel=0.05)
    assert charged(samples, "write_bytes", pid=syncer, disk=disk) < MIB / 2
    direct = {"pid": writers["direct"][0], "name": "dd", "ppid": os.getpid(), "passed_on": False}
    assert charged(samples, "requests", file=str(top / "direct"), **direct) >= 16


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_syncs_are_counted_and_timed(bench, kind):
    mount = bench.lab.filesystem(kind)
    bench.watch()
    started = time.monotonic()
    expected = {bench.write(mount / "log", 1, *flags): count for flags, count in (
        (["oflag=dsync"], 16), (["oflag=sync,direct"], 16), (["conv=fdatasync"], 1), ([], 0))}
    elapsed = time.monotonic() - started
    samples = bench.samples()
    log = {"disk": bench.disk_of(mount), "file": str(mount / "log")}
    assert {pid: charged(samples, "syncs", pid=pid, **log) for pid in expected} == expected
    assert 0 < seconds_in_syncs(samples, **log) < elapsed


def test_syncs_of_a_raw_device_are_counted_also_when_they_begin_late(bench):
    device = bench.lab.loop_device(4)
    bench.watch()
    time.sleep(0.7)
    bench.write(device, 1, "conv=fsync")  # It shows that the ends of calls have to be watched.
    bench.samples()
    pid = bench.write(device, 1, "oflag=dsync")
    assert charged(bench.samples(), "syncs", pid=pid, file=str(device)) == 16


@pytest.mark.needs_command("fio")
@pytest.mark.parametrize("engine", ["libaio", "io_uring"])
def test_asynchronous_io(bench, engine):
    mount = bench.lab.filesystem("xfs")
    data = bench.uncached_file(mount / "data", 1)
    bench.watch()
    pid = bench.run("fio", "--thread", f"--ioengine={engine}", f"--filename={data}", "--direct=1",
                    "--iodepth=8", "--name=reading", "--rw=randread",
                    "--name=writing", "--rw=randwrite", "--sync=dsync")
    samples = bench.samples()
    for field, amount in {"read_bytes": MIB, "write_bytes": MIB, "syncs": 256}.items():
        assert charged(samples, field, pid=pid, file=str(data)) == amount, field


def test_a_shared_file_is_split_by_who_dirtied_each_page(bench):
    mount = bench.lab.ext4(64)
    bench.watch()
    parent = bench.run(sys.executable, "-Sc", TAKE_TURNS, mount / "turns")
    appenders = [bench.run(*dd("if=/dev/zero", f"of={mount}/log", f"count={count}", "oflag=append",
                               "conv=notrunc")) for count in range(20, 0, -1)]
    bench.run("sync", "-f", mount)
    samples = bench.samples()
    assert charged(samples, "write_bytes", pid=parent, file=f"{mount}/turns") == 3 * MIB
    assert charged(samples, "write_bytes", ppid=parent, file=f"{mount}/turns") == MIB
    assert [charged(samples, "write_bytes", pid=pid, file=f"{mount}/log") >> 16
            for pid in appenders] == list(range(20, 0, -1))


def test_pages_that_were_dirtied_before_have_a_file_but_no_process(bench):
    mount = bench.lab.ext4(64)
    bench.write(mount / "early", 2)
    bench.watch()
    bench.run("sync", "-f", mount)
    samples = bench.samples()
    # Anybody's sync may have written some of it by then.
    early = {"file": f"{mount}/early"}
    assert charged(samples, "write_bytes", pid=None, name=None, **early) == \
        charged(samples, "write_bytes", **early)


def test_more_files_than_are_told_apart_still_add_up(bench):
    mount = bench.lab.filesystem("xfs")
    bench.watch()
    pid = bench.run(sys.executable, "-Sc", MANY_FILES, mount)
    bench.run("sync", "-f", mount)
    samples = bench.samples()
    own = {"pid": pid, "disk": bench.disk_of(mount)}
    metadata = charged(samples, "write_bytes", file=None, **own)
    assert charged(samples, "write_bytes", **own) - metadata == approx(6000 * 4096, rel=0.01)
    assert max(len(rows(sample, "io", **own)) for sample in samples) <= 514


@pytest.mark.parametrize("mode", ["--direct-io=on", "--direct-io=off"])
def test_raw_io_is_followed_through_a_loop_device(bench, mode):
    mount = bench.lab.ext4(64)
    image = bench.uncached_file(mount / "image", 16)
    device = bench.lab.attach(mode, image)
    bench.run(*dd(f"if={image}", "iflag=nocache", "count=0"))
    bench.watch()
    writers = {bench.write(device, 2, "oflag=direct"): 2,
               bench.write(device, 1, "seek=64", "conv=fsync"): 1}
    reader = bench.run(*dd(f"if={device}", "of=/dev/null", "iflag=direct", "skip=128"))
    bench.run("sync", image)
    samples = bench.samples()
    upper = {"disk": device.name, "file": str(device), "passed_on": False}
    lower = {"disk": bench.disk_of(mount), "file": str(image), "passed_on": True}
    for where in upper, lower:
        for pid, mib in writers.items():
            assert charged(samples, "write_bytes", pid=pid, **where) == mib * MIB, where
        assert charged(samples, "read_bytes", pid=reader, **where) == 8 * MIB, where


def test_a_partition_s_users_are_those_of_its_disk(bench):
    device = bench.lab.attach("--partscan", bench.uncached_file(bench.lab.new_path("image"), 4))
    bench.lab.here.run("addpart", device, 1, 2048, 4096, needs="partitions")
    bench.watch()
    pid = bench.write(f"{device}p1", 1, "oflag=direct", "conv=nocreat")
    assert charged(bench.samples(), "write_bytes", pid=pid, disk=device.name, file=f"{device}p1",
                   partition=f"{device.name}p1") == MIB


def test_requests_that_a_limit_holds_back_keep_their_process(bench):
    mount = bench.lab.ext4(64)
    disk = bench.disk_of(mount)
    old = bench.uncached_file(mount / "old", 1)
    number = Path(f"/sys/block/{disk}/dev").read_text().strip()
    limit = 5 * MIB
    v1 = {f"blkio.throttle.{way}_bps_device": f"{number} {limit}" for way in ("read", "write")}
    cgroup = bench.lab.cgroup("io", v1, {"io.max": f"{number} rbps={limit} wbps={limit}"})
    bench.watch()
    loads = [("write_bytes", mount / "new", ["if=/dev/zero", f"of={mount}/new", "oflag=direct"]),
             ("read_bytes", old, [f"if={old}", "of=/dev/null", "iflag=direct"]),
             ("read_bytes", old, [f"if={old}", "of=/dev/null"]),
             ("read_bytes", f"/dev/{disk}", [f"if=/dev/{disk}", "of=/dev/null", "iflag=direct"])]
    pids = [bench.run(*joining(cgroup, dd(*operands, "count=16"))) for _, _, operands in loads]
    samples = bench.samples()
    for pid, (field, file, operands) in zip(pids, loads):
        assert charged(samples, field, pid=pid, disk=disk, file=str(file)) == MIB, operands


def test_deleted_deep_and_foreign_files_have_their_paths(bench):
    mount = bench.lab.ext4(64)
    deep = mount.joinpath(*["a b\n" * 50] * 15, "file")
    bench.run("mkdir", "-p", deep.parent)
    device, point = bench.lab.loop_device(16), bench.lab.new_path("foreign")
    bench.run("mkfs.ext4", "-q", device)
    point.mkdir()
    bench.watch()
    write = " ".join(dd("if=/dev/zero", "count=16", "conv=fsync"))
    bench.run("sh", "-c", f"exec >{mount}/gone; rm {mount}/gone; exec {write}")
    bench.write(deep, 1, "conv=fsync")
    foreigner = bench.start("unshare", "--mount", "sh", "-c", f"mount {device} {point}; "
                            f"exec {sys.executable} -Sc \"$0\"", f"""
import os, time
file = os.open("{point}/inside", os.O_CREAT | os.O_WRONLY | os.O_DSYNC)
os.write(file, bytes(1 << 20))
print(flush=True)
time.sleep(60)""")
    read_line(foreigner)
    samples = bench.samples()
    foreigner.kill()
    for path in mount / "gone", deep, point / "inside":
        assert charged(samples, "write_bytes", file=str(path)) == MIB, path


def test_in_a_pid_namespace_only_its_own_processes_are_named(bench):
    mount = bench.lab.ext4(64)
    bench.watch("unshare", "--pid", "--mount-proc", "--kill-child")
    inside = bench.lab.here.run("pgrep", "-P", bench.watcher_pid())
    write = " ".join(dd("if=/dev/zero", f"of={mount}/inner", "count=16", "conv=fsync"))
    pid = int(bench.lab.here.run("nsenter", "--target", inside, "--pid",
                                 "sh", "-c", f"echo $$; exec {write}"))
    bench.write(mount / "outer", 1, "conv=fsync")
    samples = bench.samples()
    assert charged(samples, "write_bytes", pid=pid, name="dd", file=f"{mount}/inner") == MIB
    assert charged(samples, "write_bytes", pid=None, name=None, file=f"{mount}/outer") == MIB


def test_a_recording_keeps_it(bench, usetop, tmp_path):
    mount = bench.lab.ext4(64)
    path = tmp_path / "recording"
    recorder = bench.start(*usetop.command("record", "-d", 0.1, "--tables", "io", path))

    def replayed():
        return usetop.samples("--replay", path, "--tables", "io", status=None)

    wait_until(lambda: path.exists() and replayed(), "a sample")
    pid = bench.write(mount / "file", 1, "conv=fsync")
    wait_until(lambda: charged(replayed(), "syncs", pid=pid) == 1, "the sync")
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    assert charged(replayed(), "write_bytes", pid=pid, name="dd", file=f"{mount}/file") == MIB


def test_without_privileges_the_collector_says_why(unprivileged_usetop):
    sample = unprivileged_usetop.sample("-d", 0.01, "--tables", "io,collector")
    collector = only_row(sample, "collector", name="io")
    assert not sample["io"]
    assert re.search("needs root|without libbpf", collector["reason"])
