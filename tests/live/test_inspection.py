"""The tables of the processes that -p names."""

import os
import resource
import shutil
import subprocess

import pytest

from support.subject import start_subject

MIB = 1 << 20
TABLES = ("--tables", "detail,rlimit,descriptor")


def inspect(usetop, pid):
    return usetop.samples("-d", 0.2, "-n", 3, "-p", pid, *TABLES)[-1]


def test_memory_limits_and_descriptors(usetop, processes, tmp_path):
    subject = start_subject(processes, tmp_path)
    sample = inspect(usetop, subject.pid)
    (detail,) = sample["detail"]
    for field in ("pss_bytes", "private_bytes", "anonymous_bytes", "peak_res_bytes"):
        assert 32 * MIB < detail[field] < 64 * MIB, field
    count = len(os.listdir(f"/proc/{subject.pid}/fd"))
    assert detail["descriptors"] == len(sample["descriptor"]) == count
    (files,) = [row for row in sample["rlimit"] if row["name"] == "open files"]
    assert (files["used"], files["soft_limit"]) == (count, 1000)
    assert files["used_pct"] == pytest.approx(count / 10)
    listed = {(row["type"], row["mode"], row["target"]) for row in sample["descriptor"]}
    assert ("file", "w", f"{tmp_path}/記録.log") in listed
    assert ("unix", "rw", f"{tmp_path}/door") in listed
    assert ("tcp", "rw", f"127.0.0.1:{subject.port} (listening)") in listed
    assert any(target.endswith(f" -> 127.0.0.1:{subject.port}") for _, _, target in listed)


@pytest.mark.needs_root
@pytest.mark.needs_path("/proc/self/stack")
def test_the_kernel_stack(usetop, processes):
    (detail,) = inspect(usetop, processes.start("sleep", 60).pid)["detail"]
    assert any("nanosleep" in function for function in detail["kernel_stack"].split())


@pytest.mark.needs_root
def test_what_is_not_permitted_says_so(unprivileged_usetop, processes, tmp_path):
    sample = inspect(unprivileged_usetop, start_subject(processes, tmp_path).pid)
    (detail,) = sample["detail"]
    assert detail["mappings_problem"] == detail["files_problem"] == "not permitted"
    assert (detail["pss_bytes"], detail["kernel_stack"], sample["descriptor"]) == (None, None, [])
    assert detail["anonymous_bytes"] > 32 * MIB


@pytest.mark.needs_root
@pytest.mark.needs_command("setcap")
def test_file_capabilities_open_nothing(usetop, processes, public_path, tmp_path):
    capable = type(usetop)(shutil.copy(usetop.binary, public_path), privileged=False)
    capabilities = "cap_sys_ptrace,cap_dac_read_search+ep"
    if subprocess.run(["setcap", capabilities, capable.binary]).returncode:
        pytest.skip("needs file capabilities")
    sample = inspect(capable, start_subject(processes, tmp_path).pid)
    assert (sample["detail"][0]["pss_bytes"], sample["descriptor"]) == (None, [])


def test_many_descriptors_are_counted_but_not_all_listed(usetop, processes, tmp_path):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 11000:
        pytest.skip("needs 11,000 descriptors")
    subject = start_subject(processes, tmp_path, descriptors=10000, limit=11000)
    sample = usetop.samples("-d", 0.3, "-n", 4, "-p", subject.pid, *TABLES)[-1]
    assert sample["detail"][0]["descriptors"] == len(os.listdir(f"/proc/{subject.pid}/fd"))
    assert len(sample["descriptor"]) == 4096


def test_they_need_a_pid(usetop):
    assert "needs -p" in usetop.error("-b", "--tables", "rlimit")
    assert "cannot be recorded" in usetop.error("record", "--tables", "detail", "/dev/null")
