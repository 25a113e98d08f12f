"""Innocent processes that a guess from volume would accuse. Each returns its pid."""

from trial import gauges

WIDE = ("198.51.100.1", "198.51.100.2")


def steady_cpu_user(stage, **options):
    pid = stage.act("steady", "work", stage.dice.randint(20, 30), **options)
    stage.prove(gauges.cpus_used(pid), least=0.1)
    return pid


def large_process(stage, mib=300, **options):
    return stage.act("large", "hold_memory", mib, **options)


def big_writer(stage):
    """It writes 40 MiB/s to a disk that does not mind."""
    device = stage.quick_disk(32)
    stage.prove(gauges.disk_traffic(device), least=30)
    return stage.start("big-writer", "write_directly", device, 32, 1, 1024, 40)


def big_reader(stage):
    device = stage.quick_disk(32)
    stage.prove(gauges.disk_traffic(device), least=25)
    return stage.fio(device, "rw=read", "bs=1m", "direct=1", "rate=40m")


def big_talker(stage, *options):
    """It sends 100 Mbit/s, or receives them with --reverse, on a link that does not mind."""
    there = stage.link("wide", WIDE)
    for namespace, link in ((stage.here, "wide"), (there, "far")):
        namespace.run("ip", "link", "set", link, "gso_max_segs", 64)
    # Its peer is no stand-in for the scoring, since it has no part in the incident either.
    stage.serve(5201, "iperf3", "--server", namespace=there)
    stage.prove(gauges.link_traffic(stage.here, "wide"), least=60)
    return stage.run("iperf3", "--client", WIDE[1], "--time", 30, "--bitrate", "100M", *options)


def many_threads(stage):
    return stage.start("pool", "sleepers", 300)


def many_descriptors(stage):
    """It has more than a culprit, but is far from its own limit."""
    return stage.run("bash", "-c", "ulimit -n 4096; for _ in {1..1500}; do exec {fd}</dev/null; "
                     "done; exec sleep 40")


def tidy_parent(stage):
    """It starts more children than a culprit, and reaps them."""
    return stage.start("tidy-parent", "fork_storm", 100)
