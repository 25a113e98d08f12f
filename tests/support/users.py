"""Running programs without privileges."""

import os
import shutil
from pathlib import Path

NOBODY = 65534


def is_root():
    return os.geteuid() == 0


def unprivileged(command):
    """`command` as nobody if we are root, and otherwise as it is. It keeps its process id."""
    if not is_root():
        return list(command)
    return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]


def public_copy(program, public_folder):
    """A copy that nobody can run even where the checkout is closed to other users."""
    copy = Path(public_folder) / Path(program).name
    if not copy.exists():
        shutil.copyfile(program, copy)
        copy.chmod(0o755)
    return copy
