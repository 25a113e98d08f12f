"""Containers that run out of memory or tasks, and whose largest process is innocent."""

from trial import bystanders, gauges
from trial.score import Truth

MEMORY = ("memory.",)


def nearly_full_container(stage):
    """The cgroup, its large process, and the MiB that bring it to 95% of its limit."""
    large_mib, filling_mib = stage.dice.randint(50, 70), stage.dice.randint(120, 160)
    container = stage.memory_cgroup(round((large_mib + filling_mib + 12) / 0.95))
    stage.prove(gauges.memory_share(container), least=0.9)
    return container, bystanders.large_process(stage, large_mib, cgroup=container), filling_mib


def tmpfs_files_fill_a_container(stage):
    container, large, mib = nearly_full_container(stage)
    path = stage.tmpfs("size=1g") / "uploads.bin"
    spooler = stage.act("spooler", "hold_file", path, mib, cgroup=container)
    return Truth(MEMORY, [spooler], [large], details=("tmpfs",))


def shared_memory_fills_a_container(stage):
    container, large, mib = nearly_full_container(stage)
    renderer = stage.act("renderer", "hold_shared_memory", mib, cgroup=container)
    return Truth(MEMORY, [renderer], [large], details=("shared",))


def redis_grows_beside_a_larger_process(stage):
    container = stage.memory_cgroup(300)
    large = bystanders.large_process(stage, 200, cgroup=container)
    server = stage.redis(cgroup=container)
    client = stage.run("redis-cli", "-r", -1, "-i", 0.01, "rpush", "jobs", "x" * 100_000)
    stage.prove(gauges.memory_growth(server), least=5)
    return Truth(MEMORY, [server, client], [large])


def small_workers_get_a_large_process_killed(stage):
    """The kernel kills the largest, which has not grown."""
    container = stage.memory_cgroup(200)
    large = bystanders.large_process(stage, 90, cgroup=container)
    worker = "dd if=/dev/zero bs=16M count=1 | sleep 30"
    script = stage.run("sh", "-c", f"for _ in $(seq 9); do sleep 0.3; {worker} & done; wait",
                       cgroup=container)
    stage.prove(gauges.oom_kills(container), least=0.1)
    return Truth(MEMORY, [script], [large])


def heap_squeezes_out_a_service_s_cache(stage):
    """The service does all the reading, and did well until the other took the memory."""
    device = stage.slow_disk(seek_seconds=0.001, mib_per_second=200)
    path = stage.format(device) / "index"
    stage.shell(f"dd if=/dev/zero of={path} bs=1M count=40 oflag=direct")
    container = stage.memory_cgroup(150)
    service = stage.act("service", "touch_mapped_file", path, 5000, cgroup=container)
    stage.shell(f"cat {path} >/dev/null", cgroup=container)
    hog = stage.act("report", "hold_memory", 125, cgroup=container)
    stage.slow_down()
    stage.prove(gauges.refaults(container), least=300)
    return Truth(MEMORY, [hog], [service])


def stalls_in_direct_reclaim(stage):
    """A copy keeps the container full of dirty pages, so whoever needs memory waits for them."""
    mount = stage.format(stage.slow_disk(mib=256, mib_per_second=30))
    container = stage.memory_cgroup(96)
    bystanders.large_process(stage, 40, cgroup=container)
    service = stage.act("service", "allocate_per_request", 4, cgroup=container)
    stage.slow_down()
    copy = stage.repeat(f"dd if=/dev/zero of={mount}/copy bs=1M count=200", cgroup=container)
    stage.prove(gauges.memory_stall(), least=0.1)
    stage.prove(gauges.oom_kills(container), most=0)
    return Truth(MEMORY, [copy], [service], details=("reclaim",))


def thread_leak_beside_a_larger_pool(stage):
    limit = {"pids.max": 200}
    container = stage.cgroup("pids", v1=limit, v2=limit)
    pool = stage.start("pool", "sleepers", 130, cgroup=container)
    leaker = stage.act("leaker", "start_threads", 1000, 30, cgroup=container)
    stage.prove(gauges.task_share(container), least=1)
    return Truth(("limit.",), [leaker], [pool])


INCIDENTS = [
    tmpfs_files_fill_a_container, shared_memory_fills_a_container,
    redis_grows_beside_a_larger_process, small_workers_get_a_large_process_killed,
    heap_squeezes_out_a_service_s_cache, stalls_in_direct_reclaim, thread_leak_beside_a_larger_pool,
]
