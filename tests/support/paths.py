"""Where the things under test are."""

import os
import shutil
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("USETOP_BUILD", TOP / "build")).resolve()
SEARCH_PATH = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
TMPFS = "/dev/shm"
ROOMY_BYTES = 4 << 30


def built(relative_path):
    path = BUILD / relative_path
    if not path.exists():
        raise FileNotFoundError(f"{path} is not built: run `make check-programs` in {BUILD}")
    return path


def usetop_binary():
    return built("usetop")


def load_program(name):
    """The program built from tests/programs/NAME.c."""
    return built(f"tests/programs/{name}")


def find_command(name):
    return shutil.which(name, path=SEARCH_PATH)


def find_roomy_tmpfs():
    """Where thousands of small files cost least. A container's may be too small for them."""
    is_roomy = os.access(TMPFS, os.W_OK) and shutil.disk_usage(TMPFS).free > ROOMY_BYTES
    return TMPFS if is_roomy else None


def find_captures():
    """Trees captured on real machines: $USETOP_CAPTURES, or shared/captures beside the checkout."""
    if "USETOP_CAPTURES" in os.environ:
        return Path(os.environ["USETOP_CAPTURES"])
    checkouts = [TOP]
    if (TOP / ".git").is_file():
        # In a linked worktree this file says "gitdir: CHECKOUT/.git/worktrees/NAME".
        checkouts.append(Path((TOP / ".git").read_text().split(": ", 1)[1].split("/.git/")[0]))
    candidates = (checkout.parent / "shared/captures" for checkout in checkouts)
    return next((folder for folder in candidates if folder.is_dir()), None)
