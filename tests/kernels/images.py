"""Debian's kernels, and the initial RAM disks that they boot into."""

import lzma
import re
import shutil
import tempfile
import zlib
from pathlib import Path

from kernels.packages import Apt, output_of
from support import paths
from support.uncached import libraries_of

# Each series, its release of Debian, and the meta-package that depends on its newest kernel.
SERIES = {
    "5.10": ("bullseye", "linux-image-amd64"),
    "6.1": ("bookworm", "linux-image-amd64"),
    "6.12": ("bookworm", "linux-image-6.12-amd64"),
}
MODULES = """virtio_pci virtio_blk sd_mod scsi_debug dm-delay crc32c_generic ext4 tcp_diag
    udp_diag loop raid1 dm-multipath dm-round-robin floppy ecb xts dm-crypt xfs btrfs
    raid0 veth nfsd nfsv4 sch_netem""".split()
TEST_PROGRAMS = ["workload", "toucher", "shares", "marked", "leaking"]
TOOLS = ["busybox", "dmsetup", "mke2fs", "mkfs.xfs", "mkfs.btrfs", "iperf3", "ruby", "tc"]
CACHE = paths.BUILD / "kernels"


def newest_package(apt, series):
    dependencies = apt.dependencies(SERIES[series][1])
    found = re.search(rf"linux-image-{re.escape(series)}\.\d\S*", dependencies)
    assert found, f"apt offers no Linux {series}: this needs the package lists of Debian 12"
    return found[0]


def in_load_order(names, files, ordered):
    """Adds each module's bytes to `ordered`, after those of the modules that it needs."""
    for name in names:
        if name in files and name not in ordered:  # Others are built in.
            packed = files[name].read_bytes()
            module = lzma.decompress(packed) if files[name].suffix == ".xz" else packed
            needs = re.search(rb"\0depends=([^\0]*)", module)[1].decode().split(",")
            in_load_order(needs, files, ordered)
            ordered[name] = module
    return ordered


def unpack(apt, package, folder):
    """Keeps only vmlinuz, and the modules under names that sort in the order of loading."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        scratch = Path(scratch)
        apt.extract(package, scratch / "all")
        files = {path.name.split(".")[0]: path for path in scratch.glob("all/**/*.ko*")}
        (scratch / "kept/modules").mkdir(parents=True)
        for number, (name, module) in enumerate(in_load_order(MODULES, files, {}).items()):
            (scratch / f"kept/modules/{number:02}-{name}.ko").write_bytes(module)
        next(scratch.glob("all/boot/vmlinuz-*")).rename(scratch / "kept/vmlinuz")
        (scratch / "kept").rename(folder)


def kernel_folder(series):
    CACHE.mkdir(exist_ok=True)
    apt = Apt(SERIES[series][0], CACHE)
    package = newest_package(apt, series)
    folder = CACHE / f"{package}-{zlib.crc32(str(MODULES).encode()):08x}"
    if not folder.exists():
        unpack(apt, package, folder)
    return folder


def copy_with_libraries(program, root):
    shutil.copy(program, root / "bin")
    for library in libraries_of(program):
        copy = root / library.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)


def write_ram_disk(kernel, folder):
    """Returns the path of a cpio archive with usetop, the loads and that kernel's modules."""
    root = folder / "root"
    shutil.copytree(kernel / "modules", root / "modules")
    (root / "bin").mkdir()
    for program in (paths.usetop_binary(), *map(paths.load_program, TEST_PROGRAMS),
                    *map(paths.find_command, TOOLS)):
        copy_with_libraries(program, root)
    shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
    (root / "init").chmod(0o755)
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    archive = folder / "root.cpio"
    output_of("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive,
              input=names, cwd=root)
    return archive
