"""The names of containers and pods, from the files of each runtime on a fake machine."""

import os

import pytest

from support import metrics
from support.fake_containers import (
    POD_UID, SECRET, TASKS, FakeHost, bundle, compact, containerd_bundle, docker_config, id_of,
    kubelet_labels, pod_slice, populate_containers, storage_list)
from support.fake_machine import sysroot_arguments
from support.recordings import unpacked
from support.samples import only_row

ID = id_of("container")
POD_ID = id_of("pod")
SCOPE = f"/system.slice/docker-{ID}.scope"
CONFIG = f"var/lib/docker/containers/{ID}/config.v2.json"
STORAGE = "var/lib/containers/storage"
USER = "/user.slice/user-1000.slice/user@1000.service/user.slice"
PODMAN_POD = {
    f"{STORAGE}/overlay-containers/containers.json": storage_list(other=POD_ID[::-1], web=ID),
    f"{STORAGE}/overlay-containers/{ID}/userdata/config.json":
        bundle({"io.kubernetes.cri-o.SandboxID": POD_ID}),
}
DATABASE = "\0\1".join([
    "", compact({"spec": {"env": SECRET}, "id": ID, "name": "web", "pod": POD_ID}),
    compact({"id": POD_ID, "name": "shop", "labels": {"token": SECRET}})])


@pytest.fixture
def host(machine):
    return FakeHost(machine)


def names_in(sample, cgroup):
    """What a process, its thread and its cgroup agree on."""
    (names,) = {(row["container"], row["pod"]) for row in (
        only_row(sample, "process", pid=200), only_row(sample, "thread", tid=200),
        only_row(sample, "cgroup", path=cgroup))}
    return names


def samples(usetop, *roots):
    return usetop.samples("--tables", "process,thread,cgroup", *sysroot_arguments(*roots))


def sample_of(usetop, host):
    (sample,) = samples(usetop, host.snapshot(), host.snapshot())
    assert SECRET not in str(sample)
    return sample


RUNTIMES = {
    "docker": (SCOPE, {CONFIG: docker_config("web")}, "web", None),
    "docker, cgroupfs": (f"/docker/{ID}", {CONFIG: docker_config("web")}, "web", None),
    "docker, own parent": (f"/jobs/{ID}/init", {CONFIG: docker_config("web")}, "web", None),
    "docker, data-root": (SCOPE, {
        "etc/docker/daemon.json": '{\n  "debug" : true,\n  "data-root" : "\\/srv/d"\n}',
        f"srv/d/containers/{ID}/config.v2.json": docker_config("web")}, "web", None),
    "docker, labels of an image": (
        SCOPE, {CONFIG: docker_config("web", **kubelet_labels("a", "b"))}, "web", None),
    "docker under the kubelet": (f"/kubepods/burstable/pod{POD_UID}/{ID}", {
        CONFIG: docker_config("k8s_web_shop", **kubelet_labels("web", "shop"))}, "web", "shop"),
    "podman": (f"/machine.slice/libpod-{ID}.scope/container", PODMAN_POD, "web", None),
    "podman's pod, BoltDB": (f"/libpod_parent/{POD_ID}/libpod-{ID}", {
        **PODMAN_POD, f"{STORAGE}/libpod/bolt_state.db": DATABASE}, "web", "shop"),
    "podman's pod, SQLite": (
        f"/machine.slice/machine-libpod_pod_{POD_ID}.slice/libpod-{ID}.scope",
        {**PODMAN_POD, f"{STORAGE}/db.sql": DATABASE}, "web", "shop"),
    "containerd": (f"{pod_slice()}/cri-containerd-{ID}.scope", {
        f"run/containerd/{TASKS}/k8s.io/{ID}/config.json": containerd_bundle("web", "shop")},
        "web", "shop"),
    "k3s, sandbox": (f"/kubepods/pod{POD_UID}/{ID}", {
        f"run/k3s/containerd/{TASKS}/k8s.io/{ID}/config.json": containerd_bundle(None, "shop")},
        "POD", "shop"),
    "nerdctl": (f"/system.slice/nerdctl-{ID}.scope", {
        f"run/containerd/{TASKS}/default/{ID}/config.json": bundle({"nerdctl/name": "web"})},
        "web", None),
    "cri-o": (f"{pod_slice()}/crio-{ID}.scope", {
        f"run/containers/storage/overlay-containers/{ID}/userdata/config.json":
            bundle(kubelet_labels("web", "shop"))}, "web", "shop"),
    "lxc": ("/lxc.payload.web/system.slice/cron.service", {}, "web", None),
    "lxc 3": ("/lxc/web", {}, "web", None),
    "nspawn": (r"/machine.slice/machine-my\x2dweb.scope/payload", {}, "my-web", None),
    "nspawn's service": ("/machine.slice/systemd-nspawn@web.service/payload", {}, "web", None),
    "docker in lxc": (f"/lxc.payload.box{SCOPE}", {CONFIG: docker_config("web")}, "web", None),
    "no files": (f"{pod_slice()}/crio-{ID}.scope", {}, ID[:12], POD_UID[:8]),
    "conmon": (f"/machine.slice/libpod-conmon-{ID}.scope", PODMAN_POD, None, None),
    "virtual machine": (r"/machine.slice/machine-qemu\x2d1\x2dweb.scope", {}, None, None),
    "a layer's mount": (f"/system.slice/var-lib-docker-overlay2-{ID}-merged.mount", {}, None, None),
    "a health check": (f"/system.slice/{ID}-5d2f8c1a.service", PODMAN_POD, None, None),
    "docker's daemon": ("/system.slice/docker.service", {}, None, None),
}


@pytest.mark.parametrize("cgroup, files, container, pod", RUNTIMES.values(), ids=RUNTIMES)
def test_each_runtime(usetop, host, cgroup, files, container, pod):
    host.files.update(files)
    host.run(200, "server", cgroup)
    assert names_in(sample_of(usetop, host), cgroup) == (container, pod)


def test_cgroup_v1(usetop, machine):
    machine.add_process(200, "server")
    machine.files.update({
        "proc/self/mountinfo": "30 1 0:26 / /sys/fs/cgroup/pids rw - cgroup cgroup rw,pids\n",
        "proc/200/cgroup": f"4:pids:/docker/{ID}\n1:name=systemd:/docker/{ID}\n0::/\n",
        f"sys/fs/cgroup/pids/docker/{ID}/pids.current": "1\n", CONFIG: docker_config("web")})
    (sample,) = samples(usetop, machine.snapshot(), machine.snapshot())
    assert names_in(sample, f"/docker/{ID}") == ("web", None)


@pytest.mark.parametrize("kind, name", [("container", "a very long name"), ("vm", None)])
def test_machined_knows_better_than_the_unit(usetop, host, kind, name):
    host.machine.links["run/systemd/machines/unit:machine-a.scope"] = "a very long name"
    host.files["run/systemd/machines/a very long name"] = f"NAME=a\nCLASS={kind}\n"
    host.run(200, "server", "/machine.slice/machine-a.scope")
    assert names_in(sample_of(usetop, host), "/machine.slice/machine-a.scope") == (name, None)


def add_shim(host, container_id, bundle_folder):
    host.machine.add_process(100, "containerd-shim", command=["shim", "-id", container_id])
    host.machine.links["proc/100/cwd"] = bundle_folder


def test_rootless_docker_is_found_through_its_shim_and_that_one_s_links(usetop, host):
    folder = f"/run/user/1000/docker/{TASKS}/moby/{ID}"
    add_shim(host, ID, folder)
    host.machine.links["proc/100/root/home"] = "/var/home"
    host.files.update({
        f"proc/100/root{folder}/config.json":
            bundle(mounts=[f"/home/ann/docker/containers/{ID}/hostname"]),
        f"proc/100/root/var/home/ann/docker/containers/{ID}/config.v2.json": docker_config("web")})
    host.run(200, "server", f"{USER}/docker-{ID}.scope", ppid=100)
    assert names_in(sample_of(usetop, host), f"{USER}/docker-{ID}.scope") == ("web", None)


def test_a_word_can_be_containerd_s_id(usetop, host):
    add_shim(host, "web", f"/run/containerd/{TASKS}/default/web")
    host.run(200, "server", "/default/web", ppid=100)
    assert names_in(sample_of(usetop, host), "/default/web") == ("web", None)


@pytest.mark.parametrize("files, given, expected", [
    ({"home/ann/s/vfs-containers/containers.json": storage_list(new=ID)}, "old", ("new", None)),
    ({}, "web", ("web", None)),
    ({}, f"k8s_web_shop_default_{POD_UID}_0", ("web", "shop")),
], ids=["its files", "podman's argument", "cri-o's argument"])
def test_conmon_tells_of_a_container_without_a_cgroup(usetop, host, files, given, expected):
    host.files.update(files)
    host.run(100, "conmon", USER, command=[
        "conmon", "-c", ID, "-b", f"/home/ann/s/vfs-containers/{ID}/userdata", "-n", given])
    host.run(150, "init", USER, ppid=100)
    host.run(200, "server", USER, ppid=150)
    sample = sample_of(usetop, host)
    process = only_row(sample, "process", pid=200)
    assert (process["container"], process["pod"]) == expected
    assert only_row(sample, "process", pid=100)["container"] is None
    assert only_row(sample, "cgroup", path=USER)["container"] is None


def make_huge(path):
    with open(path, "wb") as file:
        file.truncate(1 << 40)


def writing(text):
    return lambda path: path.write_text(text)


DAMAGE = {
    "empty": writing(""),
    "cut off": writing(docker_config("web").partition('web"')[0]),
    "deep": writing('{"a":' * 100_000),
    "not text": writing('{"Name":["/web"]}'),
    "no name": writing('{"Name":"/"}'),
    "long": writing(docker_config("w" * 5000)),
    "bad escape": writing('{"Name":"/w\\u0000b\\'),
    "huge": make_huge,
    "fifo": os.mkfifo,
    "folder": os.mkdir,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "loop": lambda path: path.symlink_to(path),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_bad_file_leaves_the_short_id(usetop, host, damage):
    host.run(200, "server", SCOPE)
    roots = [host.snapshot(), host.snapshot()]
    for root in roots:
        (root / CONFIG).parent.mkdir(parents=True)
        damage(root / CONFIG)
    (sample,) = samples(usetop, *roots)
    assert names_in(sample, SCOPE) == (ID[:12], None)


def test_a_name_comes_late_changes_and_outlasts_its_file(usetop, host):
    host.run(200, "server", SCOPE)
    roots = [host.snapshot(), host.snapshot()]
    for config in (docker_config("web"), docker_config("renamed"), None):
        host.files[CONFIG] = config
        roots.append(host.snapshot(6))
    roots += [host.snapshot(61) for _ in range(4)]
    names = [names_in(sample, SCOPE)[0] for sample in samples(usetop, *roots)]
    assert names == [ID[:12], "web", *["renamed"] * 6]


def test_a_pod_s_cgroup_takes_its_name_from_a_container(usetop, host):
    container = host.kubernetes(200, "java", "api", "shop", "sales")
    sample = sample_of(usetop, host)
    pod = only_row(sample, "cgroup", path=container.rpartition("/")[0])
    assert (pod["name"], pod["kind"], pod["pod_namespace"]) == ("shop", "pod", "sales")
    assert only_row(sample, "cgroup", kind="container")["name"] == "shop/api"


def test_filters_find_containers(usetop, machine):
    roots = populate_containers(machine).sysroots()
    for condition, pid in {"container == db": 300, "pod ~ ^shop": 400, "web": 200}.items():
        assert [row["pid"] for row in usetop.sample("--filter", condition, *roots)["process"]] == [
            pid]


def test_groups_keep_namesakes_apart(usetop, host):
    host.kubernetes(200, "java", "api", "shop", "sales", cpu_pct=10)
    host.kubernetes(300, "envoy", "proxy", "shop", "sales", cpu_pct=5)
    host.kubernetes(400, "java", "api", "shop", "tests", cpu_pct=1)
    roots = host.sysroots()
    expected = {
        "container": [("api", "sales", 10), ("proxy", "sales", 5), ("api", "tests", 1)],
        "pod": [("shop", "sales", 15), ("shop", "tests", 1)],
    }
    for field, groups in expected.items():
        rows = usetop.sample("--group-by", field, *roots)["process"]
        assert [(row[field], row["pod_namespace"], row["cpu_pct"])
                for row in rows if row[field]] == groups
        page = usetop.text("-b", "--format", "openmetrics", "--group-by", field, *roots)
        assert any('pod="shop",pod_namespace="tests"' in each for each in metrics.values(page))


def test_text_has_the_column_only_where_there_are_containers(usetop, machine):
    assert "CONTAINER" not in usetop.text("-b", *machine.sysroots())
    lines = usetop.text("-b", *populate_containers(machine).sysroots()).splitlines()
    assert any(line.split()[:4] == ["400", "0", "shop-5d8f7", "api"] for line in lines)


def test_a_finding_names_the_container(usetop, machine):
    roots = populate_containers(machine).sysroots(samples=4)
    finding = only_row(usetop.samples("--tables", "finding", *roots)[-1], "finding",
                       id="cpu.throttled")
    path = f"/system.slice/docker-{id_of('web')}.scope"
    assert (finding["subject"], finding["cgroup"]) == ("web", path)
    assert finding["summary"].count("container web") == 1
    assert [(each["pid"], each["container"]) for each in finding["culprits"]] == [(200, "web")]
    report = usetop.text("check", *roots, status=1)
    assert "container web" in report and id_of("web")[:12] not in report
    for subject in ("web", path):
        assert "throttles" not in usetop.text(
            "check", "--ignore", f"cpu.throttled:{subject}", *roots, status=None)


def test_a_culprit_is_told_with_its_container(usetop, host):
    host.kubernetes(200, "java", "api", "shop", cpu_pct=100)
    host.machine.cpus[0].grow(user=100)
    findings = usetop.samples("--tables", "finding", *host.sysroots(samples=5))[-1]["finding"]
    assert any("java (200) in container shop/api" in each["summary"] for each in findings)


def test_recordings_and_outputs_have_names_and_no_secret(usetop, machine, tmp_path):
    recording = tmp_path / "recording"
    usetop.run("record", *populate_containers(machine).sysroots(samples=2), recording)
    tables = "process,thread,cgroup,finding,collector"
    outputs = {name: usetop.text("-b", "--replay", recording, "--format", name, "--tables", tables)
               for name in ("text", "json", "openmetrics")}
    outputs["html"] = usetop.text("-b", "--replay", recording, "--format", "html")
    assert all(SECRET not in output for output in outputs.values())
    assert '"container":"api"' in outputs["json"]
    series = metrics.parse(outputs["openmetrics"])
    assert 'usetop_process_res_bytes{pid="200",name="nginx",container="web"}' in series
    assert any(each.startswith("usetop_cgroup_cpu_time") and 'container="db"' in each
               for each in series)
    content = unpacked(recording.read_bytes())
    assert b"shop-5d8f7" in content and SECRET.encode() not in content


def test_under_lxcfs_only_the_uptime_is_the_container_s(usetop, machine):
    machine.files["proc/self/mountinfo"] = (
        "30 1 0:50 /proc/uptime /proc/uptime rw - fuse.lxcfs lxcfs rw\n")
    machine.add_process(1, "init", start_ticks=90_000 * 100)
    machine.add_process(200, "server", start_ticks=90_400 * 100).main.use_cpu(user_pct=40)
    machine.uptime_seconds = 999
    sample = usetop.sample("--tables", "system,process", *machine.sysroots())
    process = only_row(sample, "process", pid=200)
    assert sample["system"]["uptime_seconds"] == 1000
    assert (process["age_seconds"], process["cpu_pct"]) == (600, 40)
