"""A program whose pages belong to the memory cgroup that runs it, which can then reclaim them."""

import os
import re
import shutil
import subprocess
import tempfile


def libraries_of(program):
    needed = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return re.findall(r"(/\S+) \(0x", needed)


def uncached_copy(program, parent):
    """Copies it and its libraries past the page cache, and returns the command that runs that."""
    folder = tempfile.mkdtemp(dir=parent)
    os.chmod(folder, 0o755)
    copies = [shutil.copy(path, folder) for path in (program, *libraries_of(program))]
    for copy in copies:
        with open(copy, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return ["env", f"LD_LIBRARY_PATH={folder}", copies[0]]
