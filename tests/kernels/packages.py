"""Debian's packages, unpacked and never installed, from the mirrors that apt uses here."""

import subprocess
import tempfile
from pathlib import Path

OWN_RELEASE = "bookworm"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def sources_for(release):
    """Lines for sources.list: the machine's own main and security mirrors, for another release."""
    targets = output_of("apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)")
    mirrors = dict(line.split() for line in targets.splitlines() if len(line.split()) == 2)
    assert OWN_RELEASE in mirrors, "this needs the package lists of Debian 12"
    parts = [part for part in ("", "-security") if OWN_RELEASE + part in mirrors]
    return "".join(f"deb [check-valid-until=no] {mirrors[OWN_RELEASE + part]} "
                   f"{release}{part} main\n" for part in parts)


class Apt:
    """Another release than the machine's gets package lists of its own, in a folder of `cache`."""

    def __init__(self, release, cache):
        self._options = ["-o", "Acquire::Retries=3"]
        if release != OWN_RELEASE:
            self._read_lists(release, cache / release)

    def _read_lists(self, release, folder):
        for name in "lists/partial", "parts":
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text(sources_for(release))
        for setting in (f"Etc::SourceList={folder}/sources.list", f"State::Lists={folder}/lists",
                        f"Etc::SourceParts={folder}/parts", f"Cache={folder}",
                        "State::Status=/dev/null"):
            self._options += ["-o", f"Dir::{setting}"]
        # Where this fails, an earlier run's lists serve, and without any the next step says so.
        subprocess.run(["apt-get", *self._options, "update"], stdout=subprocess.DEVNULL)

    def dependencies(self, package):
        return output_of("apt-cache", *self._options, "depends", package)

    def extract(self, package, folder):
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            output_of("apt-get", *self._options, "download", package, cwd=scratch)
            output_of("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), folder)
