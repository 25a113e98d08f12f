"""Programs from conda-forge. They are installed once, in build/runtimes or in $USETOP_RUNTIMES."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import paths


def installed(package):
    folder = Path(os.environ.get("USETOP_RUNTIMES", paths.BUILD / "runtimes"))
    prefix = folder / package.replace("=", "")
    if not (prefix / "conda-meta").exists():
        micromamba = shutil.which("micromamba") or pytest.skip("needs micromamba")
        subprocess.run([micromamba, "create", "-qy", "-p", prefix, "-c", "conda-forge", package],
                       check=True)
    return prefix
