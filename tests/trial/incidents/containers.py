"""Network trouble inside a container, beside a healthy one with the same addresses and ports."""

import functools

from faults import containers
from trial import gauges
from trial.score import Truth


def in_a_container(provoke, name, counter, least):
    """`counter` proves it, in the container of that name."""

    @functools.wraps(provoke)
    def incident(stage):
        host = containers.Host(stage)
        containers.healthy_twin(host)
        trouble = provoke(host)
        stage.prove(gauges.network_counter(host.containers[name].namespace, counter), least=least)
        return Truth((trouble.id,), trouble.culprits, trouble.victims, (trouble.subject,))

    incident.__name__ = f"container_{provoke.__name__}"
    return incident


INCIDENTS = [
    in_a_container(containers.flood_of_a_shaped_link, "shaped", "UdpSndbufErrors", 300),
    in_a_container(containers.server_does_not_accept, "deaf", "TcpExtListenOverflows", 10),
    in_a_container(containers.slow_udp_reader, "dawdling", "UdpRcvbufErrors", 500),
    in_a_container(containers.lossy_path, "lossy", "TcpRetransSegs", 20),
    in_a_container(containers.refused_connects, "lonely", "TcpAttemptFails", 3),
    in_a_container(containers.busy_server, "busy", "TcpInSegs", 3),
]
