"""Who fills a filesystem or a cgroup's memory, each beside a larger or busier innocent."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from faults.lab import Lab
from support.processes import read_line
from support.samples import only_row
from support.watch import Watch

HOARDERS = Path(__file__).with_name("hoarders.py")

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("unshare", "nsenter", "setpriv")]


@dataclass
class Incident:
    id: str
    subject: str
    culprits: list
    words: str
    victims: tuple = ()


def start(lab, name, load, *arguments, **options):
    return lab.start(name, load, *arguments, loads=HOARDERS, **options)


def full_of_a_deleted_file(lab, load="hold_deleted"):
    mount = lab.tmpfs("size=32m")
    holder = start(lab, "holder", load, mount / "old.log", 31)
    logger = start(lab, "logger", "keep_writing", mount / "new.log", 20)
    words = f"31 MiB is in the deleted file {mount}/old.log."
    return Incident("fs.full", str(mount), [holder], words, (logger,))


def full_of_a_mapped_file(lab):
    return full_of_a_deleted_file(lab, "map_deleted")


def full_of_closed_files(lab):
    mount = lab.tmpfs("size=32m")
    start(lab, "bystander", "leave_files", mount, 11, 2)
    database = start(lab, "database", "hold_open", mount / "data", 9)
    logger = start(lab, "logger", "keep_writing", mount / "log", 20)
    return Incident("fs.full", str(mount), [], f"in 13 files in {mount}/.", (database, logger))


def filled_by_a_growing_file(lab):
    mount = lab.tmpfs("size=96m")
    start(lab, "database", "hold_open", mount / "data", 73)
    writer = start(lab, "writer", "keep_writing", mount / "log", 500)
    return Incident("fs.full", str(mount), [writer], f"goes into {mount}/log.")


def filled_by_passing_files(lab):
    mount = lab.tmpfs("size=96m")
    start(lab, "database", "hold_open", mount / "data", 73)
    start(lab, "cache", "keep_making_files", mount, 16, 100, 1)
    writer = start(lab, "spooler", "keep_making_files", mount, 50, 10)
    return Incident("fs.full", str(mount), [writer], "goes into")


def without_inodes_beside_a_logger(lab):
    mount = lab.tmpfs("size=32m,nr_inodes=100")
    database = start(lab, "database", "hold_open", mount / "data", 1)
    lab.here.run("sh", "-c", f"cd {mount}; seq 97 | xargs touch")
    return Incident("fs.inodes", str(mount), [], "running out of inodes", (database,))


def crowded_cgroup(lab, words, load, *arguments, is_known=True):
    """The bystander is the largest process by far."""
    cgroup = lab.memory_cgroup(96)
    start(lab, "bystander", "stay_large", 20, cgroup=cgroup)
    hoarder = start(lab, "hoarder", load, *arguments, cgroup=cgroup)
    return Incident("memory.low", cgroup.name, [hoarder] * is_known, words)


def cgroup_with_an_open_file(lab):
    path = lab.tmpfs("size=1g") / "cache"
    return crowded_cgroup(lab, f"59 MiB is in {path}.", "hold_open", path, 59)


def cgroup_with_closed_files(lab):
    mount = lab.tmpfs("size=1g")
    return crowded_cgroup(lab, "is tmpfs", "leave_files", mount, 59, 1, is_known=False)


def cgroup_with_a_memfd(lab):
    return crowded_cgroup(lab, "59 MiB is in the memfd pool.", "map_memfd", 59)


def cgroup_with_a_shared_mapping(lab):
    return crowded_cgroup(lab, "59 MiB is in a shared anonymous mapping.", "map_shared", 59)


INCIDENTS = [
    full_of_a_deleted_file, full_of_a_mapped_file, full_of_closed_files, cgroup_with_an_open_file,
    cgroup_with_closed_files, cgroup_with_a_memfd, cgroup_with_a_shared_mapping,
    filled_by_a_growing_file, without_inodes_beside_a_logger,
]


def has_fanotify(usetop):
    sample = usetop.sample("-d", 0.05, "--tables", "file_writer,collector")
    return "fanotify" not in (only_row(sample, "collector", name="contents")["reason"] or "")


def healthy_twins(lab):
    """Their subjects."""
    mount, cgroup = lab.tmpfs("size=1g"), lab.memory_cgroup(96)
    start(lab, "holder", "hold_deleted", mount / "old.log", 24, cgroup=cgroup)
    start(lab, "logger", "keep_writing", mount / "new.log", 20, cgroup=cgroup)
    start(lab, "cache", "keep_making_files", mount, 64, 40, 2, cgroup=cgroup)
    return str(mount), cgroup.name


def findings(lab, usetop, *arguments):
    command = lab.here.command(*usetop.command("check", "--format", "json", *arguments))
    return json.loads(subprocess.run(command, capture_output=True, timeout=60).stdout)["finding"]


def about(found, subject, wanted=None):
    return [each for each in found if each["subject"].endswith(subject)
            and wanted in (None, each["id"])]


def pids(parties):
    return [party["pid"] for party in parties]


def check_all(found, incidents, twins, is_root):
    for name, incident in incidents.items():
        told = about(found, incident.subject, incident.id)
        assert told, name
        for finding in told:
            print(name, finding["basis"], finding["summary"], finding["evidence"])
            assert set(pids(finding["culprits"])) <= set(incident.culprits), (name, finding)
        if is_root:
            assert pids(told[0]["culprits"]) == incident.culprits, (name, told)
            assert incident.words in told[0]["summary"], (name, told)
            assert set(incident.victims) <= set(pids(told[0]["victims"])), (name, told)
    assert [about(found, subject) for subject in twins] == [[], []]


@pytest.mark.needs_quiet
def test_the_cause_is_named_live_and_in_a_replay(usetop, unprivileged_usetop, public_path):
    with Lab(public_path, random.Random(1)) as lab:
        twins = healthy_twins(lab)
        chosen = INCIDENTS + [filled_by_passing_files] * has_fanotify(usetop)
        incidents = {incident.__name__: incident(lab) for incident in chosen}
        recording = public_path / "space.rec"
        with ThreadPoolExecutor() as pool:
            checks = [pool.submit(findings, lab, user, "-t", 3)
                      for user in (usetop, unprivileged_usetop)]
            lab.here.run(*usetop.command("record", "-d", 0.5, "-n", 7, recording))
        check_all(checks[0].result(), incidents, twins, is_root=True)
        check_all(checks[1].result(), incidents, twins, is_root=False)
        check_all(findings(lab, usetop, "--replay", recording), incidents, twins, is_root=True)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, random.Random(1)) as entered:
        yield entered


def watch(usetop, processes, lab, tables):
    return Watch(processes, lab.here.command(*usetop.command("--tables", tables)), seconds=0.1)


def test_files_in_a_container_s_own_tmpfs_are_found(usetop, processes, lab, tmp_path):
    script = 'mount -t tmpfs own "$0"; head -c 2M /dev/zero >"$0/blob"; echo; exec sleep 60'
    processes.start("unshare", "--mount", "sh", "-ec", script, tmp_path).stdout.readline()
    watch(usetop, processes, lab, "large_file").row(
        "large_file", path=f"{tmp_path}/blob", size_bytes=2 << 20, in_memory=True, mount=None)


def test_a_container_s_unattached_segment_keeps_its_creator(usetop, processes):
    maker = processes.start("unshare", "--ipc", sys.executable, "-S", HOARDERS, "maker",
                            "leave_segment", 2)
    assert read_line(maker) == "ready"
    Watch(processes, usetop.command("--tables", "large_file"), seconds=0.1).row(
        "large_file", creator_pid=maker.pid, size_bytes=2 << 20, files=1, in_memory=True)


def test_a_leak_of_half_closed_connections(usetop, processes, lab, tmp_path):
    settings = tmp_path / "settings"
    settings.write_text("[thresholds]\ngrowth_seconds = 1\nrecent_seconds = 1\n")
    leaker = start(lab, "leaker", "leak_connections", 20, 1024)
    command = usetop.command("--tables", "finding", "--settings", settings)
    found = Watch(processes, lab.here.command(*command), seconds=0.2).row(
        "finding", lambda row: "CLOSE_WAIT" in row["summary"] and row["severity"] == "warning",
        id="limit.growth", subject=f"leaker ({leaker}) descriptors")
    assert pids(found["culprits"]) == [leaker]
