"""NVIDIA's GPUs, through a stand-in for their library."""

import ctypes
import os
import subprocess
import sys
import time

import pytest

from support import strict_json
from support.preload import SHIMS

GIB = 1 << 30
HEALTHY = dict(busy_pct=87, total_bytes=80 * GIB, used_bytes=20 * GIB, celsius=61,
               milliwatts=350_000, megahertz=1800, max_megahertz=2000, throttle_reasons=4,
               corrected=3, uncorrected=0, process_bytes=19 * GIB, process_pct=80)


class StandIn:
    def __init__(self, usetop, folder, *flags):
        self.library = folder / "libnvidia-ml.so.1"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", *flags, "-o", self.library,
                        SHIMS / "nvml.c"], check=True)
        ctypes.CDLL(self.library)  # Whoever uses a GPU has its driver mapped.
        self._usetop = usetop
        self._folder = folder
        self.set(pid=os.getpid(), **HEALTHY)

    def set(self, **figures):
        for name, number in figures.items():
            (self._folder / "next").write_text(str(number))
            (self._folder / "next").rename(self._folder / name)

    def watch(self, *wrapper):
        """Yields samples for as long as they are taken."""
        command = [*wrapper, "env", f"LD_LIBRARY_PATH={self._folder}",
                   f"STAND_IN_GPU={self._folder}",
                   *self._usetop.command("-b", "-d", "0.3", "-n", "200", "--format", "json")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
            try:
                for line in running.stdout:
                    yield strict_json.parse_lines(line)[0]
            finally:
                running.kill()


def first(samples, condition):
    return next(sample for sample in samples if condition(sample))


def gpu_findings(sample):
    return [each for each in sample["finding"] if each["id"].startswith("gpu.")]


def own_row(sample):
    return next(row for row in sample["process"] if row["pid"] == os.getpid())


def has_rates(sample):
    return own_row(sample)["gpu_pct"] is not None


@pytest.fixture
def gpu(usetop, tmp_path):
    return StandIn(usetop, tmp_path)


@pytest.mark.parametrize("flags", [[], ["-DOLD_CALLS"]], ids=["new calls", "old calls"])
def test_the_figures_of_a_healthy_gpu(usetop, tmp_path, flags):
    sample = first(StandIn(usetop, tmp_path, *flags).watch(), has_rates)
    expected = dict(name="nvidia0", model="Stand-in 1000", busy_pct=pytest.approx(87, abs=0.01),
                    memory_used_bytes=20 * GIB, memory_total_bytes=80 * GIB, power_watts=350,
                    temperature_celsius=61, throttle="power", errors=0, power_limit_watts=None)
    assert {name: sample["gpu"][0][name] for name in expected} == expected
    assert own_row(sample)["gpu_pct"] == pytest.approx(80, abs=0.01)
    assert own_row(sample)["gpu_memory_bytes"] == 19 * GIB
    assert [each["memory_bytes"] for each in sample["gpu_user"]] == [19 * GIB, None]
    assert gpu_findings(sample) == []


@pytest.mark.parametrize("change, id, severity, words", [
    (dict(throttle_reasons=0x48, megahertz=700), "gpu.throttled", "warning", "by heat"),
    (dict(megahertz=700), "gpu.throttled", "warning", "by its power cap"),
    (dict(xid=79), "gpu.errors", "critical", "Xid 79: it has fallen off the bus"),
    (dict(next_xid=45, xid=48), "gpu.errors", "critical", "Xid 48"),
    (dict(uncorrected=1), "gpu.errors", "critical", "could not correct"),
    (dict(lost=1), "gpu.errors", "critical", "is lost"),
])
def test_a_gpu_in_trouble_accuses_nobody(gpu, change, id, severity, words):
    samples = gpu.watch()
    first(samples, has_rates)
    gpu.set(**change)
    (finding,) = gpu_findings(first(samples, gpu_findings))
    assert (finding["id"], finding["severity"], finding["subject"]) == (id, severity, "nvidia0")
    assert words in finding["summary"] and finding["culprits"] == []


def test_a_driver_that_hangs_holds_up_no_sample(gpu):
    samples = gpu.watch()
    first(samples, has_rates)
    gpu.set(hangs=1)
    start = time.monotonic()
    sample = first(samples, gpu_findings)
    assert "has not answered" in gpu_findings(sample)[0]["summary"]
    assert sample["gpu"][0]["busy_pct"] is None and time.monotonic() - start > 4
    gpu.set(hangs=0)
    first(samples, lambda each: each["gpu"][0]["busy_pct"] is not None)


def test_a_library_that_does_not_match_its_driver_is_a_blind_spot(gpu):
    gpu.set(start_error=18)
    first(gpu.watch(), lambda sample: sample["gpu"] == [] and any(
        "does not match" in (each["reason"] or "") for each in sample["collector"]))


def test_a_gpu_that_waits_for_one_cpu(gpu, processes):
    job = processes.start(sys.executable, "-c",
                          "import ctypes, sys; ctypes.CDLL(sys.argv[1])\nwhile True: pass",
                          gpu.library)
    gpu.set(pid=job.pid, busy_pct=12, process_pct=12)
    (finding,) = gpu_findings(first(gpu.watch(), gpu_findings))
    assert (finding["id"], finding["basis"]) == ("gpu.starved", "inferred")
    assert job.pid in [each["pid"] for each in finding["culprits"] + finding["victims"]]


@pytest.mark.needs_root
@pytest.mark.needs_command("unshare")
def test_the_host_s_pid_names_nobody_in_a_container(gpu):
    container = ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$@"; :', "sh"]
    if subprocess.run([*container, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs pid and mount namespaces")
    gpu.set(pid=1, used_bytes=79 * GIB, process_bytes=78 * GIB)
    sample = first(gpu.watch(*container), gpu_findings)
    assert [(each["id"], each["culprits"]) for each in gpu_findings(sample)] == [
        ("gpu.memory_full", [])]
    assert {row["gpu_memory_bytes"] for row in sample["process"]} == {None}
