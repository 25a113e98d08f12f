"""The faults of the test suite, each beside a bystander."""

import functools
from pathlib import Path

from faults import faults
from support.cgroups import own_cgroup
from trial import bystanders, gauges
from trial.score import Truth


def beside(fault, bystander, gauge, **bounds):
    """`gauge(stage, expected)` gives what proves it."""

    @functools.wraps(fault)
    def incident(stage):
        bystander(stage)
        expected = fault(stage)
        stage.prove(gauge(stage, expected), **bounds)
        role = "victims" if expected.are_victims else "culprits"
        return Truth((expected.id,), subjects=(expected.subject,), severities=expected.severities,
                     **{role: expected.culprits})

    return incident


def of_process(gauge, *arguments):
    return lambda _, expected: gauge(expected.culprits[0], *arguments)


def of_cgroup(gauge, controller):
    return lambda _, expected: gauge(own_cgroup(controller)[0] / expected.subject)


def of_mount(**options):
    return lambda stage, expected: gauges.used_share(stage.here, Path(expected.subject), **options)


def of_network(counter):
    return lambda stage, _: gauges.network_counter(stage.here, counter)


INCIDENTS = [
    beside(faults.more_spinners_than_cpus, bystanders.steady_cpu_user,
           lambda *_: gauges.idle_share(), most=0.05),
    beside(faults.hot_thread, bystanders.steady_cpu_user, of_process(gauges.cpus_used), least=0.8),
    beside(faults.pinned_to_one_cpu, bystanders.steady_cpu_user, of_process(gauges.cpu_wait),
           least=0.4),
    beside(faults.cpu_quota, bystanders.steady_cpu_user, of_process(gauges.cpu_wait), least=0.4),
    beside(faults.quota_on_short_commands, bystanders.steady_cpu_user,
           of_process(gauges.cpus_used), most=0.35),
    beside(faults.fork_storm, bystanders.steady_cpu_user, lambda *_: gauges.forks(), least=500),
    beside(faults.leak, bystanders.large_process, of_process(gauges.memory_growth), least=2),
    beside(faults.oom_kills, bystanders.large_process, of_cgroup(gauges.oom_kills, "memory"),
           least=1),
    beside(faults.cache_thrashing, bystanders.big_reader, of_process(gauges.io_of, "read_bytes"),
           least=1 << 24),
    beside(faults.saturated_disk, bystanders.large_process,
           of_process(gauges.io_of, "write_bytes"), least=1 << 26),
    beside(faults.io_limit, bystanders.big_writer, of_process(gauges.io_of, "write_bytes"),
           most=10 << 20),
    beside(faults.frozen_filesystem, bystanders.big_writer, of_process(gauges.io_of, "syscw"),
           most=0),
    beside(faults.full_filesystem, bystanders.big_writer, of_mount(), least=1),
    beside(faults.no_inodes, bystanders.big_writer, of_mount(of_inodes=True), least=1),
    beside(faults.script_in_a_directory_without_inodes, bystanders.big_writer,
           of_mount(of_inodes=True), least=1),
    beside(faults.qdisc_drops, bystanders.big_talker, of_network("UdpSndbufErrors"), least=500),
    beside(faults.tcp_loss, bystanders.big_talker, of_network("TcpRetransSegs"), least=20),
    beside(faults.listen_overflow, bystanders.big_talker, of_network("TcpExtListenOverflows"),
           least=10),
    beside(faults.slow_udp_reader, bystanders.big_talker, of_network("UdpRcvbufErrors"), least=500),
    beside(faults.zombies, bystanders.tidy_parent, of_process(gauges.zombies), least=30),
    beside(faults.out_of_descriptors, bystanders.many_descriptors,
           of_process(gauges.descriptor_share), least=1),
    beside(faults.pids_limit, bystanders.many_threads, of_cgroup(gauges.task_share, "pids"),
           least=1),
]
