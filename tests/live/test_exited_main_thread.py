"""/proc/PID shows little of a process whose main thread has exited, although it lives on."""

import os
import subprocess
from pathlib import Path

import pytest

from support import probes, strict_json, why
from support.processes import read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_command("gcc")

# Holds a deleted file, a lock and a listener, and leaves its standard input unread.
HOLDER = r"""#include <fcntl.h>
    #include <netinet/in.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <sys/file.h>
    #include <unistd.h>
    void *survivor(void *unused) { sleep(60); return unused; }
    int main(int count, char **arguments) {
        if (open(arguments[1], O_CREAT | O_WRONLY, 0600) < 0 || unlink(arguments[1]) != 0) return 1;
        if (flock(open(arguments[2], O_CREAT | O_RDONLY, 0600), LOCK_EX)) return 1;
        struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
        const int listener = socket(AF_INET, SOCK_STREAM, 0);
        if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1)) return 1;
        pthread_t other;
        pthread_create(&other, 0, survivor, 0);
        puts("ready"); fflush(stdout);
        pthread_exit(0);
    }"""


@pytest.fixture
def holder(processes, tmp_path):
    process = processes.start(probes.build(tmp_path / "holder", HOLDER), tmp_path / "deleted",
                              tmp_path / "lock", stdin=subprocess.PIPE)
    assert read_line(process) == "ready"
    status = Path(f"/proc/{process.pid}/status")
    wait_until(lambda: "zombie" in status.read_text(), "the main thread to exit")
    return process


def rows_of(usetop, process, table, *arguments):
    rows = usetop.sample("-d", 0.1, "--all", "--tables", table, *arguments)[table]
    return [row for row in rows if row["pid"] == process.pid]


def test_its_row_has_its_command_descriptors_and_cgroup(usetop, holder, tmp_path):
    (row,) = rows_of(usetop, holder, "process")
    (own,) = usetop.sample("-d", 0.1, "--tables", "process", "-p", os.getpid())["process"]
    assert row["command"] == f"{tmp_path}/holder {tmp_path}/deleted {tmp_path}/lock"
    assert row["open_files"] == 6
    assert row["cgroup"] == own["cgroup"]


def test_its_deleted_file_and_its_socket_are_found(usetop, holder, tmp_path):
    assert f"{tmp_path}/deleted" in [row["path"] for row in rows_of(usetop, holder, "open_file")]
    assert len(rows_of(usetop, holder, "socket")) == 1


def test_it_can_be_inspected(usetop, holder):
    (detail,) = rows_of(usetop, holder, "detail", "-p", holder.pid)
    assert detail["pss_bytes"] > 0
    assert len(rows_of(usetop, holder, "descriptor", "-p", holder.pid)) == 6


def test_a_wait_for_its_lock_leads_to_it(usetop, holder, processes, tmp_path):
    waiter = processes.start("flock", tmp_path / "lock", "true")
    result = why.ask_until(usetop, waiter.pid, ["file_lock", "sleep"], seconds=0.1)
    assert why.pids(result) == [waiter.pid, holder.pid]


def test_collectors_that_share_its_list_of_descriptors_each_find_theirs(usetop, holder, tmp_path):
    sample = usetop.sample("-d", 0.1, "--all", "--tables", "limit,open_file,socket")
    held = {table: [row for row in sample[table] if row["pid"] == holder.pid]
            for table in ("open_file", "socket")}
    assert f"{tmp_path}/deleted" in [row["path"] for row in held["open_file"]]
    assert len(held["socket"]) == 1


@pytest.mark.needs_root
@pytest.mark.needs_quiet
def test_it_is_blamed_for_a_pipe_that_it_leaves_unread(usetop, holder, processes):
    processes.start("yes", stdout=holder.stdin)
    result = usetop.run("check", "-t", 4, "--format", "json", status=None)
    culprits = [party["pid"] for found in strict_json.parse_lines(result.stdout)[0]["finding"]
                if found["id"] == "wait.reader" for party in found["culprits"]]
    assert holder.pid in culprits
