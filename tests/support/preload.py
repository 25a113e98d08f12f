"""Making this kernel seem like another to one command."""

import subprocess
from pathlib import Path

SHIMS = Path(__file__).with_name("shims")


def preloading(name, folder):
    """The words that run a command with shims/NAME.c, which is built in the folder."""
    library = folder / f"{name}.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, SHIMS / f"{name}.c"],
                   check=True)
    return ["env", f"LD_PRELOAD={library}"]
