"""Healthy, busy machines, on which any warning is a false alarm."""

import pytest

from faults import faults
from faults.lab import FAR
from support import paths, postgres
from trial import bystanders, gauges
from trial.incidents.cpu import COMPILE


def at_work(stage, pid, cpus):
    """It uses so much, and the machine has room for more."""
    stage.prove(gauges.cpus_used(pid), least=cpus)
    stage.prove(gauges.idle_share(), least=0.1)


def postgres_under_pgbench(stage):
    if not postgres.find_programs():
        pytest.skip("needs PostgreSQL")
    server = stage.enter_context(postgres.running())
    at_work(stage, stage.run(*server.client("pgbench", "-c", 8, "-R", 1500, "-T", 30)), 0.05)


def redis_serves_gets(stage):
    """Its one client sets the pace, so nobody queues."""
    server = stage.redis()
    stage.here.run("redis-cli", "debug", "populate", 100_000)
    stage.run("redis-benchmark", "-c", 1, "-n", 10**8, "-r", 100_000, "get", "key:__rand_int__")
    at_work(stage, server, 0.2)


def nginx_under_wrk(stage):
    there = stage.link()
    server = stage.nginx(80, {"page": 4000}, namespace=there)
    stage.run("wrk", "-t1", "-c1", "-d30", f"http://{FAR}/page")
    at_work(stage, server, 0.2)


def compile_with_one_job(stage):
    at_work(stage, stage.repeat(COMPILE), 0.6)


def tar_and_gzip(stage):
    mount = stage.format(stage.quick_disk(128))
    archive = f"tar -c {paths.TOP}/src {paths.TOP}/tests | gzip >{mount}/backup.tar.gz"
    at_work(stage, stage.repeat(archive), 0.5)


def fio_below_the_disk_s_limit(stage):
    bystanders.big_writer(stage)
    device = stage.slow_disk(seek_seconds=0.002)
    stage.slow_down()
    stage.fio(device, "rw=randrw", "direct=1", "rate_iops=70", "rate_process=poisson")
    stage.prove(gauges.disk_busy(device), least=0.2, most=0.6)


def iperf_below_the_link_s_limit(stage):
    bystanders.big_talker(stage)
    there = stage.link()
    stage.shape("near", 50)
    stage.run(*stage.iperf_server(there), "--bitrate", "25M", "--length", "8k")
    stage.prove(gauges.link_traffic(stage.here, "near"), least=20, most=35)


def sqlite_commits_to_a_quick_disk(stage):
    device = stage.quick_disk()
    database = stage.format(device) / "orders.db"
    stage.here.run("sqlite3", database, "create table orders (item)")
    stage.run("sh", "-c", f"yes 'insert into orders values (1);' | sqlite3 {database}")
    stage.prove(gauges.disk_flushes(device), least=500)


def redis_evicts_within_its_container(stage):
    """It has reached its own limit, at two thirds of the container's."""
    container = stage.memory_cgroup(100)
    server = stage.redis("--maxmemory", "60mb", "--maxmemory-policy", "allkeys-lru",
                         cgroup=container)
    stage.here.run("redis-cli", "debug", "populate", 5000, "old", 10_000)
    stage.run("redis-benchmark", "-c", 1, "-n", 10**8, "-r", 10**6, "-d", 10_000, "-t", "set")
    stage.prove(gauges.memory_share(container), least=0.5, most=0.8)
    at_work(stage, server, 0.2)


def log_is_rotated(stage):
    """It grows quickly on a small filesystem, and never comes near filling it."""
    mount = stage.format(stage.quick_disk(128))
    logger = stage.act("logger", "append", mount / "access.log", 256, 40)
    stage.repeat(f"sleep 1; cp {mount}/access.log {mount}/old.log; truncate -s0 {mount}/access.log")
    stage.prove(gauges.io_of(logger, "wchar"), least=8 << 20)
    stage.prove(gauges.used_share(stage.here, mount), most=0.5)


CONTROLS = [
    *faults.HEALTHY_LOADS, postgres_under_pgbench, redis_serves_gets, nginx_under_wrk,
    compile_with_one_job, tar_and_gzip, fio_below_the_disk_s_limit, iperf_below_the_link_s_limit,
    sqlite_commits_to_a_quick_disk, redis_evicts_within_its_container, log_is_rotated,
]
