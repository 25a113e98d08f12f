"""Containers on a fake machine, with the files that their runtimes write."""

import hashlib
import json

MIB = 1 << 20
SECRET = "hunter2-do-not-tell"
POD_UID = "11111111-2222-3333-4444-555555555555"
TASKS = "io.containerd.runtime.v2.task"


def id_of(word):
    return hashlib.sha256(word.encode()).hexdigest()


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def docker_config(name, **labels):
    """Objects within it have a Name too, and the secret stands before and after the true one."""
    config = {"Env": [f"PASSWORD={SECRET}", 'TRAP="},"Name":"/wrong'], "Labels": labels}
    return compact({"State": {"Name": SECRET}, "Config": config, "Name": f"/{name}",
                    "MountPoints": {"/data": {"Name": SECRET}}})


def bundle(annotations=None, mounts=()):
    return json.dumps({
        "process": {"env": [f"PASSWORD={SECRET}"]}, "hostname": SECRET,
        "mounts": [{"source": source} for source in ("proc", *mounts)],
        "annotations": {"token": SECRET, **(annotations or {})},
    }, indent=1)


def containerd_bundle(container, pod, namespace="default"):
    names = {"container-name": container, "sandbox-name": pod, "sandbox-namespace": namespace}
    return bundle({f"io.kubernetes.cri.{key}": name for key, name in names.items() if name})


def kubelet_labels(container, pod):
    return {"io.kubernetes.container.name": container, "io.kubernetes.pod.name": pod,
            "io.kubernetes.pod.namespace": "default"}


def storage_list(**ids_by_name):
    return compact([{"id": each, "names": [name], "metadata": compact({"name": SECRET})}
                    for name, each in ids_by_name.items()])


def pod_slice(uid=POD_UID):
    return f"/kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice"


class FakeHost:
    """Adds cgroups to a machine, and keeps their counters going."""

    def __init__(self, machine):
        self.machine = machine
        self.files = machine.files
        self.files["proc/self/mountinfo"] = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
        self._loads = {}

    def run(self, pid, name, cgroup, cpu_pct=0, throttled_pct=0, mib=10, **attributes):
        process = self.machine.add_process(pid, name, cgroup=cgroup, res_bytes=mib * MIB,
                                           **attributes)
        process.main.use_cpu(user_pct=cpu_pct)
        self._loads[cgroup] = (cpu_pct, throttled_pct)
        self.set(cgroup, cgroup_procs=pid, pids_current=1, memory_current=mib * MIB,
                 memory_stat="inactive_file 0", memory_events="oom_kill 0")
        return process

    def set(self, cgroup, **files):
        for name, value in files.items():
            self.files[f"sys/fs/cgroup{cgroup}/{name.replace('_', '.', 1)}"] = f"{value}\n"

    def docker(self, pid, program, name, **load):
        """Its cgroup."""
        cgroup = f"/system.slice/docker-{id_of(name)}.scope"
        self.files[f"var/lib/docker/containers/{id_of(name)}/config.v2.json"] = docker_config(name)
        self.run(pid, program, cgroup, **load)
        return cgroup

    def kubernetes(self, pid, program, name, pod, namespace="default", **load):
        container_id = id_of(f"{namespace}/{pod}/{name}")
        cgroup = f"{pod_slice(id_of(namespace + pod)[:32])}/cri-containerd-{container_id}.scope"
        self.files[f"run/containerd/{TASKS}/k8s.io/{container_id}/config.json"] = (
            containerd_bundle(name, pod, namespace))
        self.run(pid, program, cgroup, **load)
        return cgroup

    def snapshot(self, seconds=1):
        self.machine.advance(seconds)
        now = round(self.machine.uptime_seconds)
        for cgroup, (cpu_pct, throttled_pct) in self._loads.items():
            self.set(cgroup, cpu_stat=f"usage_usec {now * cpu_pct * 10_000}\n"
                     f"nr_periods {now * 100}\nnr_throttled {now * throttled_pct}\n"
                     f"throttled_usec {now * throttled_pct * 10_000}")
        return self.machine.snapshot()

    def sysroots(self, samples=1):
        return [word for _ in range(samples + 1) for word in ("--sysroot", self.snapshot())]


def populate_containers(machine):
    """A throttled container, one near its memory limit, a pod with a quota, and two services."""
    host = FakeHost(machine)
    web = host.docker(200, "nginx", "web", cpu_pct=50, throttled_pct=80, mib=64)
    host.set(web, cpu_max="50000 100000", memory_max=256 * MIB)
    host.set(host.docker(300, "postgres", "db", cpu_pct=12, mib=460), memory_max=512 * MIB)
    api = host.kubernetes(400, "java", "api", "shop-5d8f7", cpu_pct=30, mib=300)
    host.set(api.rpartition("/")[0], cpu_max="100000 100000")
    host.run(500, "sshd", "/system.slice/ssh.service", cpu_pct=1)
    host.run(600, "cron", "/system.slice/cron.service")
    return host
