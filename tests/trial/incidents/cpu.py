"""Shortages of CPU time."""

from faults.faults import needs_cpus
from support import paths, users
from trial import bystanders, gauges
from trial.score import Truth

CPU = ("cpu.",)
COMPILE = f"gcc -O2 -w -D_GNU_SOURCE -c -o /dev/null {paths.TOP}/tests/programs/workload.c"


def swamped_by(stage, culprits, details=()):
    victim = bystanders.steady_cpu_user(stage)
    stage.prove(gauges.idle_share(), most=0.05)
    return Truth(CPU, culprits, [victim], details=details)


def realtime_task_starves_a_service(stage):
    needs_cpus(stage, 2)
    cpu = stage.dice.choice(stage.cpus)
    stage.here.run("chrt", "--fifo", 1, "true", needs="real-time scheduling")
    bystanders.steady_cpu_user(stage)
    service = stage.act("service", "work", 40)
    stage.here.run("taskset", "--cpu-list", "--pid", cpu, service)
    hog = stage.run("taskset", "--cpu-list", cpu, "chrt", "--fifo", 10, "sha256sum", "/dev/zero")
    stage.prove(gauges.cpus_used(hog), least=0.8)
    stage.prove(gauges.cpus_used(service), most=0.15)
    return Truth(CPU, [hog], [service], details=("real-time|SCHED_FIFO",))


def swamped_one_second_in_three(stage):
    stage.seconds = 10
    victim = bystanders.steady_cpu_user(stage)
    batch = stage.act("batch", "work_in_bursts", stage.dice.randint(4, 6) * len(stage.cpus), 3)
    stage.prove(gauges.cpu_wait(batch), least=0.2)
    return Truth(CPU, [batch], [victim], details=(r"every 3(\.0)? s",))


def time_in_system_calls(stage):
    copy = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=4k")
    stage.prove(gauges.kernel_share(), least=0.6)
    return swamped_by(stage, [stage.run(*copy) for _ in stage.cpus * 2], ("system call",))


def time_in_page_faults(stage):
    stage.prove(gauges.kernel_share(), least=0.5)
    churners = [stage.act("churner", "fault_pages", 16) for _ in stage.cpus * 2]
    return swamped_by(stage, churners, ("fault",))


def many_threads_in_one_function(stage):
    program = users.public_copy(paths.load_program("shares"), stage.folder)
    return swamped_by(stage, [stage.run(program, 30, 3 * len(stage.cpus))], ("sixty",))


def build_with_too_many_jobs(stage):
    """Each compiler uses less than the steady process does, and soon ends."""
    makefile = stage.folder / "Makefile"
    makefile.write_text(f"all: $(addsuffix .o,$(shell seq 500))\n%.o:\n\t{COMPILE}\n")
    return swamped_by(stage, [stage.run("make", "-f", makefile, f"-j{6 * len(stage.cpus)}")])


def noisy_container(stage):
    """Its many workers each use less than the steady process does."""
    container = stage.cgroup("cpu", v1={"cpu.shares": 4096}, v2={"cpu.weight": 400})
    stress = ("stress-ng", "--cpu", 8 * len(stage.cpus), "--timeout", 30, "--temp-path", "/tmp")
    return swamped_by(stage, [stage.run("unshare", "--pid", "--fork", *stress, cgroup=container)])


def sidecar_uses_up_the_quota(stage):
    """A process outside the container uses more than all that is in it."""
    stage.act("steady", "work", 70)
    container = stage.cgroup("cpu", v1={"cpu.cfs_quota_us": 50_000}, v2={"cpu.max": 50_000})
    service = stage.act("service", "work", 5, cgroup=container)
    sidecar = stage.repeat("gzip -9 </bin/bash", cgroup=container)
    stage.prove(gauges.throttled_periods(container), least=7)
    return Truth(CPU, [sidecar], [service], (container.name,))


def redis_runs_keys(stage):
    needs_cpus(stage, 2)
    server = stage.redis()
    stage.here.run("redis-cli", "debug", "populate", stage.dice.randint(300_000, 400_000))
    bystanders.steady_cpu_user(stage)
    scanner = stage.run("redis-benchmark", "-c", 2, "-n", 10**6, "keys", "*absent*")
    clients = stage.run("redis-benchmark", "-c", 30, "-n", 10**8, "get", "key:1")
    stage.prove(gauges.cpus_used(server), least=0.8)
    stage.prove(gauges.io_of(server, "syscr"), most=3000)
    return Truth(CPU, [server, scanner], [clients])


INCIDENTS = [
    realtime_task_starves_a_service, swamped_one_second_in_three, time_in_system_calls,
    time_in_page_faults, many_threads_in_one_function, build_with_too_many_jobs, noisy_container,
    sidecar_uses_up_the_quota, redis_runs_keys,
]
