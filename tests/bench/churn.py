"""Processes, interfaces and cgroups that come and go, each under a name that was never used.

Run it in a network namespace of its own. Its arguments are the seconds to go on for, and a cgroup
to make others in.
"""

import collections
import itertools
import subprocess
import sys
import time
from pathlib import Path

ALIVE = 8  # Generations at a time.
PAUSE_SECONDS = 0.05
LIVE_IN_CGROUP = 'echo $$ >"$0/cgroup.procs"; /bin/true; exec sleep 30'


def begin(number, parent):
    cgroup = parent / f"churn{number}"
    cgroup.mkdir()
    pair = [f"near{number}", "up", "type", "veth", "peer", "name", f"far{number}"]
    subprocess.run(["ip", "link", "add", *pair], check=True)
    return number, cgroup, [subprocess.Popen(["sh", "-c", LIVE_IN_CGROUP, cgroup]) for _ in "abc"]


def end(number, cgroup, processes):
    for process in processes:
        process.kill()
        process.wait()
    subprocess.run(["ip", "link", "delete", f"near{number}"], check=True)
    cgroup.rmdir()


def main(seconds, parent):
    deadline = time.monotonic() + seconds
    alive = collections.deque()
    print("ready", flush=True)
    for number in itertools.count():
        if time.monotonic() > deadline:
            break
        alive.append(begin(number, parent))
        if len(alive) > ALIVE:
            end(*alive.popleft())
        time.sleep(PAUSE_SECONDS)
    while alive:
        end(*alive.popleft())
    print(number, flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]), Path(sys.argv[2]))
