"""The kernel's NFS client and server, over a loopback link that can be slowed or cut."""

import re
import sys

import pytest

from kernels import images
from kernels.packages import OWN_RELEASE, Apt, output_of
from support.samples import only_row

SERVER = "127.0.0.1"
MOUNT = f"mount -t nfs4 -o vers=4.1,addr={SERVER},nosharecache,noac {SERVER}:/"
FOREVER = 2**31 - 1
# What mountd would answer: for any port, with root as root, as the root of all exports.
EXPORTS = {
    "auth.unix.ip": f"nfsd {SERVER} {FOREVER} all",
    "auth.unix.gid": f"0 {FOREVER} 0",
    "nfsd.export": f"all /export {FOREVER} {0x2402} 65534 65534 0",
    "nfsd.fh": f"all 1 \\x00000000 {FOREVER} /export",
}
# Under emulation, even a healthy server can be slow by the usual threshold.
SLOW_SECONDS = 0.3
WRITER = "dd if=/dev/zero of={}/log bs=512 oflag=direct"


@pytest.fixture(scope="module")
def server(booted):
    booted.run("ip link set lo up && mkdir -p /export /nfs /var/lib/nfs/v4recovery && "
               "mount -t tmpfs export /export && mount -t nfsd nfsd /proc/fs/nfsd")
    # Older versions need rpcbind, and not every kernel has them.
    booted.attempt("for version in 2 3; do echo -$version >/proc/fs/nfsd/versions; done")
    for file, value in ("portlist", "tcp 2049"), ("threads", 2), ("v4_end_grace", "Y"):
        booted.run(f"echo {value} >/proc/fs/nfsd/{file}")
    for cache, entry in EXPORTS.items():
        booted.run(f"echo '{entry}' >/proc/net/rpc/{cache}/channel")
    booted.run(f"printf '[thresholds]\\nnfs_await_seconds = {SLOW_SECONDS}\\n' >/tmp/nfs.ini")
    yield
    booted.run("echo 0 >/proc/fs/nfsd/threads")


@pytest.fixture
def mounted(guest, server):
    guest.run(f"{MOUNT} /nfs", undo="until umount /nfs; do sleep 0.1; done")


def impair(guest, how):
    """Returns what ends it, which those who wait need before they can end."""
    guest.run(f"/bin/tc qdisc add dev lo root netem {how}")
    return lambda: guest.run("/bin/tc qdisc delete dev lo root")


def check(guest):
    """The findings about storage and tasks. Those about the link tell of netem's queue."""
    report = guest.usetop("check", "-t", 4, "--settings", "/tmp/nfs.ini", "--tables", "finding")
    print([each["summary"] for each in report["finding"]])
    return [each for each in report["finding"]
            if each["id"].startswith(("nfs.", "fs.", "disk.", "task.", "wait."))]


def assert_only(findings, wanted, victims):
    assert {(each["id"], each["subject"]) for each in findings} == {(wanted, SERVER)}
    assert not any(each["culprits"] for each in findings)
    assert {victim["pid"] for each in findings for victim in each["victims"]} == victims


def wait_until_blocked(guest, *pids):
    for pid in pids:
        guest.until(lambda: ") D " in guest.run(f"cat /proc/{pid}/stat"), f"{pid} to block")


def nfsiostat(mountstats, folder):
    """Its figures since the mount, by operation. It runs here, on a copy of the guest's file."""
    package = images.CACHE / "nfs-common"
    if not package.exists():
        Apt(OWN_RELEASE, images.CACHE).extract("nfs-common", package)
    script = (package / "usr/sbin/nfsiostat").read_text()
    (folder / "mountstats").write_text(mountstats)
    text = output_of(sys.executable, "-", input=script.replace("/proc/self", str(folder)))
    return {name: [float(word) for word in line.split() if "%" not in word]
            for name, line in re.findall(r"^(read|write):.*\n(.*)", text, re.MULTILINE)}


def test_the_counts_are_those_of_nfsiostat(guest, mounted, tmp_path):
    guest.run("dd if=/dev/zero of=/nfs/data bs=8k count=30 oflag=direct && "
              "dd if=/nfs/data of=/dev/null bs=24k count=10 iflag=direct && sleep 1")
    metrics = guest.run("usetop -b -n 1 -d 0.1 --format openmetrics --tables nfs")
    totals = {name: float(value) for name, value in
              re.findall(r'^usetop_nfs_(\w+)_total{mount="/nfs".*} (\S+)', metrics, re.MULTILINE)}
    assert totals["read_bytes"] == totals["written_bytes"] == 240 << 10
    mountstats = guest.run("cat /proc/self/mountstats")
    age_seconds = int(re.search(r"\bage:\s+(\d+)", mountstats)[1])
    peer = nfsiostat(mountstats, tmp_path)
    for name, count in ("read", 10), ("write", 30):
        per_second, _, _, _, rtt_ms, *_ = peer[name]
        assert totals[f"{name}s"] == round(per_second * age_seconds) == count
        assert 1000 * totals[f"{name}_rtt_seconds"] / count == pytest.approx(rtt_ms, abs=0.001)


def test_a_busy_server_and_then_a_slow_one(guest, mounted):
    writer = guest.start(WRITER.format("/nfs"))
    assert check(guest) == []
    mend = impair(guest, f"delay {SLOW_SECONDS}s")
    try:
        guest.run("sleep 1")
        assert_only(check(guest), "nfs.slow", {writer})
    finally:
        mend()


def test_a_server_that_is_gone_for_the_host_and_for_a_container(guest, mounted):
    guest.run("mkdir -p /inside && rm -f /export/log")
    inside = guest.start(f"unshare -m sh -c '{MOUNT} /inside && exec {WRITER.format('/inside')}'")
    guest.run("until test -s /export/log; do sleep 0.1; done")
    mend = impair(guest, "loss 100%")
    try:
        lister = guest.start("sh -c 'cd / && exec ls nfs/folder'")
        wait_until_blocked(guest, inside, lister)
        assert_only(check(guest), "nfs.unreachable", {inside, lister})
        sample = guest.sample("--tables", "nfs")
        assert only_row(sample, "nfs", mount="/inside")["seen_by_pid"] == inside
        chain = guest.usetop("why", "-t", 0.5, "-p", lister)["chain"]
        assert chain[-1]["object"] == f"/nfs/folder on NFS server {SERVER}"
    finally:
        mend()
