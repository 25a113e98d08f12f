"""The nfs table, in each form."""

import pytest

from support.fake_machine import FakeMachine
from support.fake_nfs import FakeNfs
from support.samples import only_row


@pytest.fixture
def nfs(machine):
    return FakeNfs(machine)


def table(usetop, nfs):
    return usetop.sample("--tables", "nfs", *nfs.sysroots())["nfs"]


def test_the_figures_of_a_mount(usetop, nfs):
    mount = nfs.mount().serve("READ", 100, rtt_ms=4, queue_ms=1, size=4096)
    mount.serve("WRITE", 50, rtt_ms=10, queue_ms=5, size=8192).serve("GETATTR", 50, rtt_ms=2)
    mount.operations["WRITE"].grow(transmissions=53, timeouts=1)
    mount.operations["GETATTR"].grow(errors=7)
    (row,) = table(usetop, nfs)
    expected = dict(
        mount="/data", server="filer", export="/vol", version="4.1", operations_per_s=200,
        rtt_seconds=0.005, queue_seconds=0.00175, await_seconds=0.00675, queue_length=1.35,
        retransmits_per_s=3, timeouts_per_s=1, errors_per_s=7, read_bytes_per_s=409_600,
        write_bytes_per_s=409_600, reads_per_s=100, writes_per_s=50, getattrs_per_s=50,
        read_rtt_seconds=0.004, write_rtt_seconds=0.01, silent_seconds=None, seen_by_pid=None)
    assert {name: row[name] for name in expected} == expected


def test_an_idle_mount_has_no_round_trip(usetop, nfs):
    nfs.mount()
    (row,) = table(usetop, nfs)
    assert (row["operations_per_s"], row["rtt_seconds"]) == (0, None)


@pytest.mark.parametrize("source, server, export", [
    ("[2001:db8::1]:/a:b", "2001:db8::1", "/a:b"), (":/volume", "192.0.2.9", "/volume"),
    ("filer:/two\\040words", "filer", "/two words"),
])
def test_servers_names(usetop, nfs, source, server, export):
    nfs.mount(source, "/my\\040data")
    (row,) = table(usetop, nfs)
    assert (row["mount"], row["server"], row["export"]) == ("/my data", server, export)


def test_a_filesystem_counts_once_and_a_container_s_has_a_process(usetop, nfs):
    nfs.machine.add_process(300, "app")
    nfs.mount().serve("READ", 10, 1).points.insert(0, "/srv/bound/again")
    nfs.mount("other:/x", "/inside", pid=300).serve("READ", 20, 1)
    assert [(row["mount"], row["operations_per_s"], row["seen_by_pid"])
            for row in table(usetop, nfs)] == [("/data", 10, None), ("/inside", 20, 300)]


def test_a_mount_that_is_made_anew_has_no_rates(usetop, nfs):
    operations = nfs.mount().operations["READ"]
    operations["operations"] = 2**64 - 5
    nfs.sysroots(0)
    operations["operations"] = 3
    assert table(usetop, nfs)[0]["operations_per_s"] is None


def test_an_old_kernel_over_udp_and_lines_that_are_cut(usetop, machine):
    machine.files["proc/self/mountstats"] = (
        "device\ndevice old:/v mounted on /v with fstype nfs statvers=1.1\n\txprt:\tudp 1 2 3 4\n"
        "\tbytes:\t1 2\n\tper-op statistics\n\tREAD: 1 1 0 9 9 0 2 2\n\tWRITE: 5\n"
        "device nfsd mounted on /proc/fs/nfsd with fstype nfsd\n"
        "device cut:/w mounted on /w with fstype nfs")
    sample = usetop.sample("--tables", "nfs", *machine.sysroots())
    old, cut = (only_row(sample, "nfs", server=server) for server in ("old", "cut"))
    assert old["operations_per_s"] == 0 and old["errors_per_s"] is old["read_bytes_per_s"] is None
    assert cut["operations_per_s"] is None and len(sample["nfs"]) == 2


def test_the_disk_screen_has_it_only_where_there_is_a_mount(usetop, nfs):
    screen = ("-b", "--screen", "disk")
    assert "\nnfs" not in usetop.text(*screen, *nfs.machine.sysroots())
    nfs.mount()
    assert "filer" in usetop.text(*screen, *nfs.sysroots())


def test_it_is_recorded_compared_and_exported(usetop, tmp_path):
    for name, rtt_ms in ("calm", 1), ("slow", 90):
        nfs = FakeNfs(FakeMachine(tmp_path / f"{name}-roots"))
        nfs.mount().serve("READ", 10, rtt_ms)
        roots = nfs.sysroots(3)
        usetop.run("record", *roots, tmp_path / name)
    sar = ("--format", "sar", "--tables", "nfs")
    lines = usetop.text(*sar, "--replay", tmp_path / "slow").splitlines()
    assert lines[1:] == usetop.text(*sar, *roots).splitlines()[1:] and "90ms" in lines[-1]
    assert "/data: round trip" in usetop.text("compare", tmp_path / "calm", tmp_path / "slow")
    metrics = usetop.text("-b", "--format", "openmetrics", "--tables", "nfs", *roots)
    assert 'usetop_nfs_operations_total{mount="/data",server="filer",export="/vol"} 30' in metrics
