"""Looking at what has been installed into a folder."""

import subprocess

from support.paths import TOP
from support.processes import environment, words


def output_of(*command, **options):
    result = subprocess.run(words(command), env=environment(), capture_output=True, text=True,
                            **options)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout


def modes_of_files(folder):
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return {str(path.relative_to(folder)): path.stat().st_mode & 0o7777 for path in files}


def expected_modes(*other_files):
    """Of the files below the prefix that every installation has, and those others."""
    pages = [page.relative_to(TOP) for page in TOP.glob("docs/**/*") if page.is_file()]
    manual = ["README.md", "NEWS.md", "examples/usetop-alerts.yml", *pages]
    data = ["lib/sysusers.d/usetop.conf", "share/bash-completion/completions/usetop",
            *(f"share/doc/usetop/{name}" for name in manual), *other_files]
    return {"bin/usetop": 0o755, **dict.fromkeys(data, 0o644)}
