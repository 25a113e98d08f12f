"""Debian's kernels, and the initial RAM disks that they boot into."""

import lzma
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from support import paths
from support.uncached import libraries_of

# Each series, and the meta-package that depends on its newest kernel.
SERIES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
MODULES = """virtio_pci virtio_blk sd_mod scsi_debug dm-delay crc32c_generic ext4 tcp_diag
    udp_diag loop raid1 dm-multipath dm-round-robin floppy ecb xts dm-crypt xfs btrfs
    raid0 veth""".split()
TEST_PROGRAMS = ["workload", "toucher", "shares", "marked"]
TOOLS = ["busybox", "dmsetup", "mke2fs", "mkfs.xfs", "mkfs.btrfs", "iperf3"]
CACHE = paths.BUILD / "kernels"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def newest_package(series):
    dependencies = output_of("apt-cache", "depends", SERIES[series])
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


def unpack(package, folder):
    """Keeps only vmlinuz, and the modules under names that sort in the order of loading."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        scratch = Path(scratch)
        output_of("apt-get", "-o", "Acquire::Retries=3", "download", package, cwd=scratch)
        output_of("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "all")
        files = {path.name.split(".")[0]: path for path in scratch.glob("all/**/*.ko*")}
        (scratch / "kept/modules").mkdir(parents=True)
        for number, (name, module) in enumerate(in_load_order(MODULES, files, {}).items()):
            (scratch / f"kept/modules/{number:02}-{name}.ko").write_bytes(module)
        next(scratch.glob("all/boot/vmlinuz-*")).rename(scratch / "kept/vmlinuz")
        (scratch / "kept").rename(folder)


def kernel_folder(series):
    package = newest_package(series)
    folder = CACHE / f"{package}-{zlib.crc32(str(MODULES).encode()):08x}"
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        unpack(package, folder)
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
