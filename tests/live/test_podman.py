"""Real containers, watched from their host and from a privileged container beside them."""

import shutil
import tempfile
from pathlib import Path

import pytest

from support import paths, strict_json
from support.charges import MIB, charged
from support.fake_containers import SECRET, docker_config, id_of
from support.podman import HOST_NAME, HOST_USER, PodmanHost
from support.processes import Processes, read_line
from support.samples import only_row, rows
from support.watch import Watch

pytestmark = pytest.mark.needs_root


@pytest.fixture(scope="module")
def host():
    """It runs `web`, in the pod `shop`, as a user whom only the host knows."""
    for command in ("podman", "runc", "busybox", "mkfs.ext4"):
        if not paths.find_command(command):
            pytest.skip(f"needs {command}")
    with (tempfile.TemporaryDirectory(prefix="usetop-test-") as folder, Processes() as processes,
          PodmanHost(processes, Path(folder)) as started):
        started.start(paths.usetop_binary())
        started.run(*started.podman("pod", "create", "--infra=false", "--name", "shop"))
        started.run(*started.container(
            "--detach", "--name", "web", "--pod", "shop", "--env", f"PASSWORD={SECRET}",
            "--user", HOST_USER[0], "--pids-limit", 50, command=["sleep", 100]))
        yield started


def watch(host, processes, usetop, tables):
    return Watch(processes, host.command(*usetop.command("--tables", tables)), seconds=0.1)


def test_names_from_the_host(host, processes, usetop):
    watching = watch(host, processes, usetop, "process,cgroup")
    process = watching.row("process", container="web")
    cgroup = watching.row("cgroup", container="web")
    assert (process["name"], process["pod"]) == ("sleep", "shop")
    assert (cgroup["name"], cgroup["path"], cgroup["pids_max"]) == (
        "shop/web", process["cgroup"], 50)
    assert only_row(watching.seen[-1], "process", pid=process["ppid"])["container"] is None
    assert SECRET not in str(watching.seen)


def test_another_user_gets_the_name_from_conmon(host, processes, unprivileged_usetop):
    assert watch(host, processes, unprivileged_usetop, "process").row("process", container="web")


def test_files_have_the_paths_that_the_container_sees(host, processes, usetop):
    volume = host.disk / "volume"
    host.run("mkdir", volume)
    watching = watch(host, processes, usetop, "io,process,collector")
    if only_row(watching.first, "collector", name="io")["state"] != "ok":
        pytest.skip("needs BPF")
    writes = "; ".join(f"dd if=/dev/zero of={path} bs=1M count=1 conv=fsync"
                       for path in ("/in-root", "/data/in-volume"))
    host.run(*host.container("--detach", "--name", "writer", "--volume", f"{volume}:/data",
                             command=["sh", "-c", f"{writes}; sleep 100; true"]))
    host.run("dd", "if=/dev/zero", f"of={volume}/of-host", "bs=1M", "count=1", "conv=fsync")
    for path in ("/in-root", "/data/in-volume", f"{volume}/of-host"):
        watching.until(lambda _: charged(watching.seen, "write_bytes", file=path) >= MIB)


def test_a_large_file_names_its_container(host, processes, usetop):
    host.run(*host.container("--detach", "--name", "hoarder", command=[
        "sh", "-c", "dd if=/dev/zero of=/dev/shm/hoard bs=1M count=2; sleep 100; true"]))
    watching = watch(host, processes, usetop, "large_file,process")
    file = watching.row("large_file", path="/dev/shm/hoard", container="hoarder")
    assert file["host_path"].endswith("/shm/hoard")


def sample_inside(host, *options):
    command = ["usetop", "-b", "-n", 1, "-d", 0.1, "--format", "json", "--tables",
               "system,process,cgroup,filesystem,net", "--all"]
    (sample,) = strict_json.parse_lines(
        host.run(*host.container("--rm", *options, command=command)) + "\n")
    return sample


@pytest.mark.parametrize("cgroup_namespace", ["private", "host"])
def test_a_privileged_container_shows_the_host(host, cgroup_namespace):
    sample = sample_inside(host, "--privileged", "--pid", "host", "--cgroupns", cgroup_namespace)
    process = only_row(sample, "process", container="web")
    assert (process["user"], process["pod"]) == (HOST_USER[1], "shop")
    assert only_row(sample, "cgroup", path=process["cgroup"])["pids_max"] == 50
    assert process["cgroup"].startswith(host.cgroup)
    assert sample["system"]["hostname"] == HOST_NAME
    assert rows(sample, "filesystem", mount=str(host.disk))
    assert rows(sample, "net", name="host-only")


@pytest.mark.parametrize("options", [("--privileged",), ("--pid", "host"),
                                     ("--privileged", "--pid", "container:web", "--pod", "shop")],
                         ids=" ".join)
def test_any_other_container_shows_itself(host, options):
    sample = sample_inside(host, "--hostname", "inside", *options)
    assert sample["system"]["hostname"] == "inside"
    assert not rows(sample, "filesystem", mount=str(host.disk))


def test_a_hung_mount_holds_up_no_sample(processes, usetop, hanging_mount, tmp_path):
    """A shim's bundle lies there, and its child is the container."""
    container_id = id_of(str(tmp_path))
    bundle = tmp_path / "served/moby" / container_id
    store = tmp_path / "containers" / container_id
    for folder in (bundle, store):
        folder.mkdir(parents=True)
    (bundle / "config.json").write_text(f'{{"mounts":[{{"source":"{store}/hostname"}}]}}')
    (store / "config.v2.json").write_text(docker_config("web"))
    shim = shutil.copy("/bin/sh", tmp_path / "containerd-shim")
    script = f"cd {hanging_mount.path}/moby/{container_id}; unshare -m sh -c 'echo $$; sleep 60'; :"
    pid = int(read_line(processes.start(*hanging_mount.inside, shim, "-c", script,
                                        "-id", container_id)))
    hanging_mount.hang("reads nothing")
    watching = Watch(processes, usetop.command("-p", pid), seconds=0.05)
    assert {watching.row("process", pid=pid)["container"] for _ in range(3)} == {container_id[:12]}
    hanging_mount.resume()
    watching.row("process", pid=pid, container="web")


def test_under_lxcfs_only_the_uptime_is_the_container_s(processes, usetop, tmp_path):
    (tmp_path / "uptime").write_text("3.00 1.00\n")
    script = f'mount --bind {tmp_path}/uptime /proc/uptime && exec "$@"'
    sleeper = processes.start("sleep", 60)
    watching = Watch(processes, ["unshare", "--mount", "sh", "-c", script, "sh", *usetop.command(
        "--tables", "system,process", "-p", sleeper.pid)], seconds=0.05)
    first, second = watching.first, watching.next()
    assert 3 < first["system"]["uptime_seconds"] < second["system"]["uptime_seconds"] < 60
    assert 0 < only_row(second, "process", pid=sleeper.pid)["age_seconds"] < 60
