"""Loads that starve whatever shares their cgroup. Each is that cgroup's settings and a command."""

from support import paths
from support.cgroups import memory_limit

LIFE_SECONDS = 120
SPINNERS = 100


def spinners(_):
    """They have half a CPU among them."""
    quota = ("cpu", {"cpu.cfs_quota_us": 50_000}, {"cpu.max": "50000 100000"})
    script = f"for _ in $(seq {SPINNERS}); do while :; do :; done & done; wait"
    return quota, ["timeout", LIFE_SECONDS, "sh", "-c", script]


def thrashers(folder, limit_mib=48):
    """Two go round and round a mapped file that is many times the limit."""
    file_mib = 20 * limit_mib
    with (folder / "holes").open("wb") as file:
        file.truncate(file_mib << 20)
    toucher = [paths.load_program("toucher"), file_mib, file.name]
    return memory_limit(limit_mib), ["sh", "-c", '"$@" & exec "$@"', "sh", *toucher]
